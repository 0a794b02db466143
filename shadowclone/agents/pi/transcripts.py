"""Reads Pi's transcripts: `sessions/<folder>/<time>_<id>.jsonl`."""

from pathlib import Path

import msgspec
from msgspec import Raw, Struct

from shadowclone.agents.javascript.hooks import NOT_TYPED
from shadowclone.agents.parsing.chat import Chat, Reader
from shadowclone.agents.parsing.fields import command_in, instant
from shadowclone.agents.parsing.formats import Format, Lines
from shadowclone.agents.parsing.lines import decode_record
from shadowclone.agents.parsing.markup import Elements
from shadowclone.agents.parsing.survey import FoundTranscript, StoreSurvey, one_for_each_file
from shadowclone.agents.pi.locations import pi_home
from shadowclone.agents.protocols.events import HEADLESS, Entry, Foretold, Happening, Kind, Origin
from shadowclone.core.config.paths import Paths
from shadowclone.core.config.settings import Settings

# A skill's body, and a file named with @ on the command line.
_INJECTED = Elements(["skill", "file"], attribute_limit=4096)


class _PiBlock(Struct):
    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    arguments: Raw = Raw()


class _PiMessage(Struct, rename="camel"):
    role: str = ""
    content: Raw = Raw()
    stop_reason: str | None = None
    tool_call_id: str = ""
    is_error: bool | None = None


class _PiRecord(Struct, rename="camel"):
    type: str = ""
    id: str = ""
    timestamp: str | float | None = None
    cwd: str = ""
    parent_session: str | None = None
    custom_type: str = ""
    message: _PiMessage | None = None


_RECORD = msgspec.json.Decoder(_PiRecord)
_CONTENT = msgspec.json.Decoder(str | list[_PiBlock] | None)


def _sessions(paths: Paths) -> Path:
    return paths.moved_by("PI_CODING_AGENT_SESSION_DIR") or pi_home(paths) / "sessions"


def roots(settings: Settings) -> list[Path]:
    return [_sessions(settings.paths)]


def find(settings: Settings, survey: StoreSurvey) -> list[FoundTranscript]:
    return one_for_each_file(survey.files(_sessions(settings.paths), "*.jsonl", "*/*.jsonl"))


def read(found: FoundTranscript, reader: Reader) -> Chat:
    return reader.read(found.name, Origin(_session_of(found.name)))


def format_of(address: str) -> Format:
    return Lines(_entry)


def sent_text(line: bytes) -> str:
    prompts = (each.text for each in _entry(line).happenings if each.kind is Kind.PROMPT)
    return next(prompts, None) or ""


def _session_of(path: str) -> str:
    return Path(path).stem.rpartition("_")[2]


def _entry(line: bytes) -> Entry:
    record = decode_record(_RECORD, line)
    message, at = record.message, instant(record.timestamp)
    if record.type == "session":
        parent = _session_of(record.parent_session) if record.parent_session else None
        return Entry(at=at, origin=Origin(record.id, record.cwd, parent))
    if (record.type, record.custom_type) == ("custom", NOT_TYPED):
        return Entry(foretold=Foretold(HEADLESS))
    if record.type != "message" or message is None:
        return Entry()
    if message.role == "toolResult" and message.is_error is not None:
        return Entry(outcomes=[(message.tool_call_id, not message.is_error)])
    if message.role not in ("user", "assistant"):
        return Entry()
    content = decode_record(_CONTENT, bytes(message.content) or b"null") or []
    blocks = [_PiBlock("text", content)] if isinstance(content, str) else content
    text = "\n".join(block.text for block in blocks if block.type == "text")
    # A fork keeps the time, while migrating an old file gives each entry a new id.
    entry = Entry(at=at, identity=str(at or ""))
    if message.role == "user":
        typed = _INJECTED.remove(text).strip()
        is_prompt = typed or any(block.type == "image" for block in blocks)
        return entry._replace(
            happenings=[Happening(Kind.PROMPT, typed or None)] if is_prompt else []
        )
    calls = (block for block in blocks if (block.type, block.name) == ("toolCall", "bash"))
    happenings = [Happening(Kind.COMMAND, command_in(call.arguments), call.id) for call in calls]
    if message.stop_reason == "aborted":
        happenings.append(Happening(Kind.INTERRUPTION))
    return entry._replace(happenings=happenings, prose=text)
