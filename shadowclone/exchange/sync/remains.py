"""Says what the remotes still hold after `forget`, which never reaches beyond this machine."""

from collections.abc import Collection
from contextlib import suppress

from sqlalchemy import select

from shadowclone.core.labels import count
from shadowclone.core.workspace import Workspace
from shadowclone.exchange.sync.base import read_base
from shadowclone.models.exchange import SyncBase

_ADVICE = (
    "So does its history, and each machine that has synced. To erase them, forget or reject them "
    "on those machines too, make the remote anew, and repeat sync init."
)


def what_remotes_hold(workspace: Workspace, rule_ids: Collection[str] | None = None) -> list[str]:
    """Return a line for each remote that has had the words of these rules, or of any."""
    lines = []
    # Forgetting everything must work whatever is damaged.
    with suppress(Exception):
        if not workspace.paths.database.exists():
            return []
        with workspace.database.read() as session:
            urls = session.scalars(select(SyncBase.url)).all()
            worded = {url: read_base(session, url).worded for url in urls}
        for url, ids in worded.items():
            if rule_ids is None:
                lines += [f"{url} still holds {count(len(ids), 'rule')}. {_ADVICE}"] * bool(ids)
            elif held := sorted(ids.intersection(rule_ids)):
                some = f"{len(held):,} of those rules: {' '.join(held)}"
                lines.append(f"{url} still holds {some}. {_ADVICE}")
            elif ids:
                some = "none of those, but " * bool(rule_ids)
                lines.append(f"{url} holds {some}{count(len(ids), 'rule')} that this left alone.")
    return lines
