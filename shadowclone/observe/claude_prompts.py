"""Claude Code's prompt history: `history.jsonl`, which outlives the transcripts."""

import re
from pathlib import Path

import msgspec

from shadowclone.config.settings import Settings
from shadowclone.observe.chat import Chat, Reader
from shadowclone.observe.fields import instant
from shadowclone.observe.formats import Format, Lines
from shadowclone.observe.lines import decode_record
from shadowclone.observe.pairing import HISTORY, is_for_the_client, unnamed_session
from shadowclone.observe.source import Entry, Kind, Moment, Origin
from shadowclone.observe.survey import Found, Survey

_PASTE = re.compile(r"\[(?:Pasted text|\.\.\.Truncated text) #\d+[^\]\n]{0,40}\]")


class _Line(msgspec.Struct, rename="camel"):
    """`pastedContents` is left out, and so is never decoded."""

    display: str
    timestamp: float | str | None = None
    project: str | None = None
    session_id: str | None = None


_LINE = msgspec.json.Decoder(_Line)


def roots(settings: Settings) -> list[Path]:
    return [folder / "history.jsonl" for folder in settings.paths.claude_folders]


def find(settings: Settings, survey: Survey) -> list[Found]:
    copies = filter(None, map(survey.file, roots(settings)))
    return [Found(HISTORY + copy.address, (copy,)) for copy in copies]


def read(found: Found, reader: Reader) -> Chat:
    return reader.read(found.copies[0].address, Origin())


def format_of(address: str) -> Format:
    return Lines(_entry)


def _entry(record: bytes) -> Entry:
    line = decode_record(_LINE, record)
    display = line.display.strip()
    if not display or is_for_the_client(display):
        return Entry()
    typed, pastes = _PASTE.subn("", display.replace("\\\n", "\n"))
    at, folder = instant(line.timestamp), line.project or ""
    session = line.session_id or unnamed_session(folder, at)
    return Entry(
        [Moment(Kind.PROMPT, typed.strip() or None)],
        at=at,
        identity=f"{session} {at}",
        origin=Origin(session, folder),
        is_verbatim=not pastes,
    )
