"""Decodes one Cursor message, in JSON as a transcript or the CLI's database holds it."""

import msgspec
from msgspec import Raw, Struct

from shadowclone.agents.cursor.query import user_entry
from shadowclone.agents.parsing.fields import command_in
from shadowclone.agents.parsing.lines import decode_record
from shadowclone.agents.protocols.events import Entry, Happening, Kind

SHELL_TOOLS = frozenset(
    {"Shell", "run_terminal_cmd", "run_terminal_command", "run_terminal_command_v2"}
)


class _CursorBlock(Struct, rename="camel"):
    type: str = ""
    text: Raw = Raw()
    """Undecoded, since thinking has this field too."""
    name: str = ""
    tool_name: str = ""
    tool_call_id: str = ""
    input: Raw = Raw()
    args: Raw = Raw()
    is_error: bool | None = None


class _Flags(Struct, rename="camel"):
    is_summary: bool | None = None


class _Options(Struct):
    cursor: _Flags | None = None


class _CursorMessage(Struct, rename="camel"):
    role: str = ""
    type: str = ""
    status: str | None = None
    error: Raw = Raw()
    content: Raw = Raw()
    message: "_CursorMessage | None" = None
    provider_options: _Options | None = None

    @property
    def blocks(self) -> list[_CursorBlock]:
        content = bytes((self.message or self).content) or b"null"
        if content.startswith(b'"'):
            return [_CursorBlock("text", Raw(content))]
        return decode_record(_BLOCKS, content) or []


_MESSAGE = msgspec.json.Decoder(_CursorMessage)
_BLOCKS = msgspec.json.Decoder(list[_CursorBlock] | None)
_TEXT = msgspec.json.Decoder(str)


def entry_of(record: bytes) -> Entry:
    message = decode_record(_MESSAGE, record)
    options = message.provider_options
    if options and options.cursor and options.cursor.is_summary:
        return Entry()
    if message.role == "user":
        return user_entry(_text(message.blocks))
    if message.role == "assistant":
        blocks = message.blocks
        commands = [
            Happening(Kind.COMMAND, command_in(block.input or block.args), block.tool_call_id)
            for block in blocks
            if block.type in ("tool_use", "tool-call")
            and (block.name or block.tool_name) in SHELL_TOOLS
        ]
        # Cursor leaves this word where thinking was.
        return Entry(commands, _text(blocks).replace("[REDACTED]", "").strip())
    if message.role == "tool":
        judged = (block for block in message.blocks if block.is_error is not None)
        return Entry(outcomes=[(block.tool_call_id, not block.is_error) for block in judged])
    # Quota errors end a turn with the same record.
    aborted = message.status == "aborted" or b"User aborted" in bytes(message.error)
    return Entry([Happening(Kind.INTERRUPTION)] if message.type == "turn_ended" and aborted else [])


def user_text(record: bytes) -> str:
    message = decode_record(_MESSAGE, record)
    return _text(message.blocks) if message.role == "user" else ""


def _text(blocks: list[_CursorBlock]) -> str:
    texts = (bytes(block.text) for block in blocks if block.type == "text" and block.text)
    return "\n".join(decode_record(_TEXT, text) for text in texts)
