"""Reads Claude Code's prompt history: `history.jsonl`, which outlives the transcripts."""

import re
from pathlib import Path

import msgspec

from shadowclone.agents.claude_code.locations import claude_folders
from shadowclone.agents.parsing.chat import Chat, Reader
from shadowclone.agents.parsing.fields import instant
from shadowclone.agents.parsing.formats import Format, Lines
from shadowclone.agents.parsing.lines import decode_record
from shadowclone.agents.parsing.pairing import HISTORY, is_for_the_client, unnamed_session
from shadowclone.agents.parsing.survey import FoundTranscript, StoreSurvey
from shadowclone.agents.protocols.events import Entry, Happening, Kind, Origin
from shadowclone.core.config.settings import Settings

_PASTE = re.compile(r"\[(?:Pasted text|\.\.\.Truncated text) #\d+[^\]\n]{0,40}\]")


class _PromptLine(msgspec.Struct, rename="camel"):
    """One line of the history. `pastedContents` is left out, and so is never decoded."""

    display: str
    timestamp: float | str | None = None
    project: str | None = None
    session_id: str | None = None


_LINE = msgspec.json.Decoder(_PromptLine)


def roots(settings: Settings) -> list[Path]:
    return [folder / "history.jsonl" for folder in claude_folders(settings.paths)]


def find(settings: Settings, survey: StoreSurvey) -> list[FoundTranscript]:
    copies = filter(None, map(survey.file, roots(settings)))
    return [FoundTranscript(HISTORY + copy.address, (copy,)) for copy in copies]


def read(found: FoundTranscript, reader: Reader) -> Chat:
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
        [Happening(Kind.PROMPT, typed.strip() or None)],
        at=at,
        identity=f"{session} {at}",
        origin=Origin(session, folder),
        is_verbatim=not pastes,
    )
