"""Records which rules reached which agent, and when."""

import os
from collections.abc import Mapping
from contextlib import suppress

from sqlalchemy.dialects.sqlite import insert

from shadowclone.core import notes
from shadowclone.core.clock import DAY
from shadowclone.core.workspace import Workspace
from shadowclone.models.deliveries import Delivery

_SESSIONS_KEPT_DAYS = 45


def record_deliveries(workspace: Workspace, copied: Mapping[str, list[str]]) -> None:
    """Store the rules just `copied` for each agent, and what hooks have noted."""
    noted = dict(notes.read(workspace.paths, notes.DELIVERY))
    found = [(note["at"], note["agent"], note["rules"]) for note in noted.values()]
    found += [(workspace.clock(), agent, rules) for agent, rules in copied.items()]
    rows = [
        {"rule_id": rule, "agent": agent, "day": at // DAY, "at": at}
        for at, agent, rules in found
        for rule in rules
    ]
    if rows:
        with workspace.database.write() as session:
            session.connection().execute(insert(Delivery).on_conflict_do_nothing(), rows)
        _prune_sessions(workspace)
    for path in noted:
        path.unlink(missing_ok=True)


def _prune_sessions(workspace: Workspace) -> None:
    oldest = (workspace.clock() - _SESSIONS_KEPT_DAYS * DAY) / 1000
    with suppress(FileNotFoundError), os.scandir(workspace.paths.hooks / "sessions") as entries:
        for entry in entries:
            if entry.stat().st_mtime < oldest:
                os.unlink(entry)
