"""Reads the database of one Antigravity conversation, whose rows are protobuf."""

from collections.abc import Iterator
from contextlib import suppress

from shadowclone.agents.antigravity.log import dated
from shadowclone.agents.parsing.fields import folder_at
from shadowclone.agents.parsing.protobuf import value_at
from shadowclone.agents.parsing.sqlite import open_database, text
from shadowclone.agents.protocols.events import Entry, Happening, Kind, Origin
from shadowclone.core.clock import checked_instant

_USER_INPUT, _COMMAND = 14, 21
_FAILED = (6, 7)
_PROMPT, _SECONDS = (19, 2), (5, 1, 1)
_WORKSPACES = ((1, 1), (7,))
# A command's row is not fetched: it holds the output, and where the command lies is not known.
_STEPS = """
SELECT step_type, status, CASE step_type WHEN ?1 THEN step_payload END FROM steps
WHERE step_type IN (?1, ?2) ORDER BY idx"""


def entries(address: str) -> Iterator[Entry | None]:
    with open_database(address) as database:
        steps, about = database.rows(_STEPS, _USER_INPUT, _COMMAND), None
        if database.columns("trajectory_metadata_blob"):
            about = database.value("SELECT data FROM trajectory_metadata_blob")
    yield Entry(origin=Origin(folder=_workspace(about or b"")))
    for step_type, status, payload in steps:
        if step_type == _COMMAND:
            outcomes = [("call", False)] if status in _FAILED else []
            yield Entry([Happening(Kind.COMMAND, None, "call")], outcomes=outcomes)
        else:
            yield _prompt(payload) if isinstance(payload, bytes) else None


def _workspace(about: bytes) -> str:
    for path in _WORKSPACES:
        with suppress(ValueError):
            if folder := folder_at(text(value_at(about, *path))):
                return folder
    return ""


def _prompt(payload: bytes) -> Entry | None:
    try:
        typed, seconds = text(value_at(payload, *_PROMPT)).strip(), value_at(payload, *_SECONDS)
    except ValueError:
        return None
    entry = dated(checked_instant(seconds * 1000) if isinstance(seconds, int) else None)
    return entry._replace(happenings=[Happening(Kind.PROMPT, typed or None)])
