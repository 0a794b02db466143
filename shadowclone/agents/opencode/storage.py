"""Reads OpenCode's older store: one JSON file for each session, message and part."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from shadowclone.agents.opencode.messages import Stored, entries_of
from shadowclone.agents.parsing.lines import decode_whole
from shadowclone.agents.parsing.survey import ChatCopy, StoreSurvey, small_file
from shadowclone.agents.protocols.events import Entry


class _Session(msgspec.Struct):
    directory: str = ""
    parent: str | None = msgspec.field(name="parentID", default=None)
    permission: msgspec.Raw = msgspec.Raw()


_SESSION = msgspec.json.Decoder(_Session)


def sessions(folder: Path, survey: StoreSurvey) -> Iterator[ChatCopy]:
    for copy in survey.files(folder, "*/*.json"):
        # A message is saved again once its parts are complete.
        if messages := survey.files(folder.parent / "message" / Path(copy.address).stem, "*.json"):
            yield copy._replace(version=messages)


def entries(address: str) -> Iterator[Entry | None]:
    path = Path(address)
    storage, session = path.parents[2], decode_whole(path, _SESSION)
    stored = (
        Stored(small_file(each), [*map(small_file, _files(storage / "part" / each.stem))], None)
        for each in _files(storage / "message" / path.stem)
    )
    permission = bytes(session.permission)
    return entries_of(path.stem, session.directory, session.parent or "", permission, stored)


def _files(folder: Path) -> list[Path]:
    """Return a folder's JSON files in order of time, which is how OpenCode's ids sort."""
    return sorted(folder.glob("*.json"))
