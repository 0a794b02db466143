"""The question in `init` that imports the rules which the user has written already."""

from shadowclone.cli.exchange import tell_imported
from shadowclone.cli.terminal import say, warn
from shadowclone.core.config.consent import AGENT_INSTRUCTIONS
from shadowclone.core.user import User
from shadowclone.core.workspace import Workspace
from shadowclone.exchange.importing.files import Finder
from shadowclone.exchange.importing.findings import read_files
from shadowclone.exchange.importing.importer import plan_import, store, was_imported

_FILES_NAMED = 3


def offer_import(workspace: Workspace, user: User) -> bool:
    """Ask once, if there is anything to import. Return whether any rule was added.

    A global file that no source covers is not opened before a yes, which then counts as naming it.
    """
    finder, consent = Finder(workspace), workspace.consent
    allowed = read_files(workspace, finder, finder.allowed(), follows=True)
    unasked = [
        each._replace(is_named=True)
        for each in finder.everywhere()
        if each.source == AGENT_INSTRUCTIONS and each.source not in consent.sources
        if not (consent.policy.forbidding_file("sources", each.source) or finder.is_excluded(each))
    ]
    planned = plan_import(workspace, allowed)
    new = (each.file for each in (*planned.active, *planned.waiting))
    unasked = [
        each for each in unasked if each.path.stat().st_size and not was_imported(workspace, each)
    ]
    files = list(dict.fromkeys(each.path for each in (*unasked, *new)))
    if not files:
        return False
    listed = ", ".join(map(workspace.paths.shorten, files[:_FILES_NAMED]))
    more = f" and {len(files) - _FILES_NAMED:,} more" * (len(files) > _FILES_NAMED)
    if not user.confirm(f"\nImport the rules in {listed}{more}?", default=not unasked):
        say("To do it later: shadowclone import")
        return False
    reading = read_files(workspace, finder, [*unasked, *allowed.files], follows=False)
    imported = store(workspace, reading)
    for problem in (*dict.fromkeys(reading.notes), *reading.failures, *allowed.failures):
        warn(str(problem))
    tell_imported(workspace, imported)
    return bool(imported.active or imported.waiting)
