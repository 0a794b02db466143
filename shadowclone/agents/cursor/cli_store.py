"""Reads Cursor CLI's `store.db`: one chat, as blobs that a root blob puts in order."""

import re
from collections.abc import Iterator
from contextlib import suppress
from hashlib import md5
from pathlib import Path

import msgspec
from msgspec import Raw, Struct

from shadowclone.agents.cursor.messages import entry_of, user_text
from shadowclone.agents.parsing.fields import folder_at, instant
from shadowclone.agents.parsing.lines import CORRUPT
from shadowclone.agents.parsing.protobuf import values
from shadowclone.agents.parsing.sqlite import ForeignDatabase, open_database, text
from shadowclone.agents.parsing.survey import small_file
from shadowclone.agents.protocols.events import Entry, Origin

SIDECAR = "meta.json"

_BLOB = "SELECT data FROM blobs WHERE id = ?"
_WORKSPACE = re.compile(r"\s*<user_info>[^<]*?^Workspace Path: *([^\r\n<]+)", re.MULTILINE)


class _About(Struct, rename="camel"):
    """A chat's metadata, from the row in `meta` or from the file beside the database."""

    latest_root_blob_id: str | None = None
    created_at: float | str | None = None
    created_at_ms: float | None = None
    workspace_path: str | None = None
    cwd: str | None = None
    subagent_info: Raw = Raw(b"null")


def entries(address: str) -> Iterator[Entry]:
    path = Path(address)
    with open_database(path) as database:
        meta = _about(database.value("SELECT value FROM meta WHERE key = '0'") or b"")
        blobs = _blobs(database, meta.latest_root_blob_id or "")
    sidecar = _about(small_file(path.with_name(SIDECAR)))
    stated = [sidecar.cwd, meta.workspace_path]
    messages = []
    for blob in blobs:
        with suppress(*CORRUPT):  # The other blobs are nodes of a graph.
            messages.append(entry_of(blob))
            if b"Workspace Path:" in blob and (line := _WORKSPACE.match(user_text(blob))):
                stated.append(line[1].strip())
    folders = (folder_at(each) or each for each in stated if each)
    folder = next((each for each in folders if belongs_to(address, each)), "")
    origin = Origin(folder=folder, is_subagent=bytes(meta.subagent_info) != b"null")
    yield Entry(at=instant(meta.created_at or sidecar.created_at_ms), origin=origin)
    yield from messages


def belongs_to(address: str, folder: str) -> bool:
    """Return whether the chat at `address` can have taken place in `folder`.

    A chat is filed under the hash of its folder, unless an editor started it.
    """
    shelf = Path(address).parents[1].name
    hashed = md5(folder.encode(errors="replace"), usedforsecurity=False).hexdigest()
    return shelf in ("acp-sessions", hashed)


def _about(value: bytes) -> _About:
    try:
        is_plain = value.lstrip().startswith(b"{")
        return msgspec.json.decode(value if is_plain else bytes.fromhex(text(value)), type=_About)
    except CORRUPT:
        return _About()


def _blobs(database: ForeignDatabase, root: str) -> list[bytes]:
    """Return a chat's blobs in the order that the root lists them, or else in row order.

    A message that was sent twice is one row, so only the root shows both.
    """
    with suppress(ValueError):
        ids = values(database.value(_BLOB, root) or b"", 1)
        listed = (database.value(_BLOB, each.hex()) for each in ids if isinstance(each, bytes))
        if blobs := list(filter(None, listed)):
            return blobs
    rows = database.rows("SELECT data FROM blobs ORDER BY rowid")
    return [data for (data,) in rows if isinstance(data, bytes)]
