"""The tasks of the sync flow. Each is safe to run twice."""

from shadowclone.core.errors import UnsuccessfulError
from shadowclone.exchange.importing.importer import recognise
from shadowclone.exchange.sync.link import Link
from shadowclone.tasks.step import step


@step()
def merge_rules(link: Link) -> int:
    """Take in what other machines have changed, and return how many rules that is."""
    if count := link.merge():
        recognise(link.workspace)
    return count


@step()
def push_rules(link: Link) -> int | None:
    """Send this machine's changes and count them. None if another machine has pushed first."""
    try:
        return link.push()
    except UnsuccessfulError:
        if link.has_moved_on():
            return None
        raise
