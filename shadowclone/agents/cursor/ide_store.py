"""Reads chats from the Cursor IDE's `state.vscdb`.

It also holds the login token, so only chats' keys are asked for.
"""

import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Raw, Struct

from shadowclone.agents.cursor.messages import SHELL_TOOLS
from shadowclone.agents.cursor.query import OPENING, is_by_cursor, user_entry
from shadowclone.agents.parsing.fields import command_in, folder_at, instant
from shadowclone.agents.parsing.lines import CORRUPT, decode_record
from shadowclone.agents.parsing.sqlite import ForeignDatabase, open_database, text
from shadowclone.agents.parsing.survey import ChatCopy
from shadowclone.agents.protocols.events import Entry, Happening, Kind, Origin

FILE = "globalStorage/state.vscdb"

_USER, _ASSISTANT = 1, 2
_VALUE = "SELECT value FROM cursorDiskKV WHERE key = ?"
# A range of keys, which the index answers: the file can pass a gigabyte.
_UNDER = "FROM cursorDiskKV WHERE key >= ?1 || ':' AND key < ?1 || ';'"
_FAILED = re.compile(rb'[{,]\s*\\?"exitCode(?:V2)?\\?"\s*:\s*-?[1-9]')


class _Tool(Struct, rename="camel"):
    name: str | None = None
    params: Raw = Raw()
    raw_args: Raw = Raw()
    status: str | None = None
    user_decision: str | None = None
    result: Raw = Raw()


class _Bubble(Struct, rename="camel"):
    """A message. Its other fields hold thinking and the contents of files."""

    bubble_id: str | None = None
    type: int | None = None
    text: str | None = None
    created_at: str | float | None = None
    is_simulated_msg: bool | None = None
    tool_former_data: _Tool | None = None


class _Uri(Struct, rename="camel"):
    scheme: str = "file"
    fs_path: str = ""


class _WorkspaceRef(Struct):
    uri: _Uri | str | None = None


class _Composer(Struct, rename="camel"):
    created_at: str | float | None = None
    last_updated_at: str | float | None = None
    full_conversation_headers_only: list[_Bubble] | None = None
    conversation: list[Raw] | None = None
    workspace_identifier: _WorkspaceRef | None = None
    subagent_info: Raw = Raw(b"null")

    @property
    def folder(self) -> str:
        uri = self.workspace_identifier and self.workspace_identifier.uri
        if isinstance(uri, _Uri):
            return uri.fs_path if uri.scheme == "file" else ""
        return folder_at(uri) if isinstance(uri, str) else ""


_COMPOSER = msgspec.json.Decoder(_Composer)
_BUBBLE = msgspec.json.Decoder(_Bubble)
_TEXT = msgspec.json.Decoder(str)


def holds(address: str) -> bool:
    """Return whether the address is that of a chat in the IDE's database."""
    return f"/{FILE}#" in address


def user_folder(address: str) -> str:
    return address.partition(f"/{FILE}#")[0]


def chats(path: Path) -> tuple[dict[str, ChatCopy], set[str], list[str]]:
    """Return the chats that are more than a draft, those that name no folder, and the subagents."""
    found: dict[str, ChatCopy] = {}
    unplaced: set[str] = set()
    with open_database(path) as database:
        if not database.columns("cursorDiskKV"):
            return found, unplaced, []
        keys = database.rows(f"SELECT key {_UNDER}", "composerData")
        for name in (text(key).partition(":")[2] for (key,) in keys):
            copy, is_placed = _copy(database, path, name)
            if copy:
                found[name] = copy
                unplaced.update([] if is_placed else [name])
        if "isSubagent" not in database.columns("composerHeaders"):
            return found, unplaced, []
        subagents = database.rows("SELECT composerId FROM composerHeaders WHERE isSubagent")
        return found, unplaced, [text(name) for (name,) in subagents]


def _copy(database: ForeignDatabase, path: Path, name: str) -> tuple[ChatCopy | None, bool]:
    value = database.value(_VALUE, f"composerData:{name}") or b"{}"
    try:
        chat = decode_record(_COMPOSER, value)
    except CORRUPT:
        return ChatCopy(f"{path}#{name}", len(value), 0), True  # Reading it reports the damage.
    if not (chat.full_conversation_headers_only or chat.conversation):
        return None, True
    # A bubble can be saved after the chat that lists it.
    bubbles = database.rows(f"SELECT count(*), total(rowid) {_UNDER}", f"bubbleId:{name}")
    at = instant(chat.last_updated_at) or instant(chat.created_at) or 0
    version = (zlib.crc32(value), bubbles)
    return ChatCopy(f"{path}#{name}", len(value), at * 10**6, version), bool(chat.folder)


def entries(address: str) -> Iterator[Entry | None]:
    folder, _, name = address.partition(f"/{FILE}#")
    with open_database(Path(folder, FILE)) as database:
        chat = decode_record(_COMPOSER, database.value(_VALUE, f"composerData:{name}") or b"{}")
        headers = chat.full_conversation_headers_only or []
        found = list(map(_entry, _bubbles(database, name, headers), headers))
        found = found or [_entry(bytes(bubble), _Bubble()) for bubble in chat.conversation or []]
    origin = Origin(folder=chat.folder, is_subagent=bytes(chat.subagent_info) != b"null")
    yield Entry(at=instant(chat.created_at), origin=origin)
    yield from found


def _bubbles(
    database: ForeignDatabase, chat: str, headers: list[_Bubble]
) -> Iterator[bytes | None]:
    """Yield each header's message, found by its key or else by the id inside it."""
    prefix = f"bubbleId:{chat}"
    keys = {text(key) for (key,) in database.rows(f"SELECT key {_UNDER}", prefix)}
    listed = [f"{prefix}:{header.bubble_id}" for header in headers]
    by_id = {}
    for key in () if keys.issuperset(listed) else sorted(keys.difference(listed)):
        with suppress(*CORRUPT):
            by_id[decode_record(_BUBBLE, database.value(_VALUE, key) or b"").bubble_id] = key
    by_id.pop(None, None)
    for key, header in zip(listed, headers, strict=True):
        yield database.value(_VALUE, key if key in keys else by_id.pop(header.bubble_id, key))


def _entry(value: bytes | None, header: _Bubble) -> Entry | None:
    if value in (None, b"null"):
        return Entry()
    try:
        bubble = decode_record(_BUBBLE, value or b"")
    except CORRUPT:
        return None
    role, said = bubble.type or header.type, (bubble.text or "").strip()
    at, entry = instant(bubble.created_at), Entry()
    if role == _ASSISTANT:
        entry = _reply(said, bubble.tool_former_data or _Tool())
    elif role == _USER and said and not bubble.is_simulated_msg:
        if OPENING in said or "<system_notification>" in said:
            entry = user_entry(said)
        elif not is_by_cursor(said):
            entry = Entry([Happening(Kind.PROMPT, said)])
    name = header.bubble_id or bubble.bubble_id
    return entry._replace(at=at, identity=f"{name} {at}" if name and at else "")


def _reply(prose: str, tool: _Tool) -> Entry:
    happenings, outcomes = [], []
    refused = tool.user_decision == "rejected"
    if tool.name in SHELL_TOOLS:
        command = _command(tool.params) or _command(tool.raw_args)
        happenings.append(Happening(Kind.COMMAND, command, "call"))
        if refused or tool.status in ("error", "cancelled"):
            outcomes.append(("call", False))
        elif tool.status == "completed":
            outcomes.append(("call", not _FAILED.search(tool.result)))
    if refused or tool.status == "cancelled":
        happenings.append(Happening(Kind.DENIAL if refused else Kind.INTERRUPTION))
    return Entry(happenings, prose, outcomes=outcomes)


def _command(arguments: Raw) -> str | None:
    encoded = bytes(arguments)
    return command_in(decode_record(_TEXT, encoded) if encoded.startswith(b'"') else arguments)
