"""Reads Gemini CLI's transcripts: `tmp/<project>/chats/`.

The folder above holds credentials, and is not listed.
"""

from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

import msgspec

from shadowclone.agents.gemini_cli.locations import gemini_home
from shadowclone.agents.gemini_cli.messages import entries
from shadowclone.agents.parsing.chat import Chat, Reader
from shadowclone.agents.parsing.formats import Format, Positions
from shadowclone.agents.parsing.survey import FoundTranscript, StoreSurvey, small_file
from shadowclone.agents.protocols.events import Origin
from shadowclone.core.config.settings import Settings

_SESSIONS = ("session-*.jsonl", "session-*.json")
_SUBAGENTS = ("*/*.jsonl", "*/*.json")


class _Projects(msgspec.Struct):
    projects: dict[str, str] = {}


def roots(settings: Settings) -> list[Path]:
    return [gemini_home(settings.paths) / "tmp"]


def find(settings: Settings, survey: StoreSurvey) -> Iterator[FoundTranscript]:
    listed = _listed_folders(gemini_home(settings.paths) / "projects.json", survey)
    for chats in survey.glob(roots(settings)[0], "*/chats"):
        marker, folder = chats.with_name(".project_root"), ""
        with survey.opening(marker):
            folder = small_file(marker).decode(errors="replace").strip()
        folder = folder or listed.get(chats.parent.name, "")
        for copy in survey.files(chats, *_SESSIONS, *_SUBAGENTS):
            above = Path(copy.address).parent
            yield FoundTranscript(
                copy.address, (copy,), folder, None if above == chats else above.name
            )


def read(found: FoundTranscript, reader: Reader) -> Chat:
    origin = Origin(Path(found.name).stem, "", found.parent, is_subagent=bool(found.parent))
    chat = reader.read(found.name, origin)
    return chat.at_site(chat.site._replace(folder=found.folder, start=found.folder))


def format_of(address: str) -> Format:
    return Positions(entries)


def _listed_folders(path: Path, survey: StoreSurvey) -> dict[str, str]:
    """Map each project's name under `tmp/` to its folder. Older versions name it by a hash."""
    listed: dict[str, str] = {}
    with survey.opening(path):
        projects = msgspec.json.decode(small_file(path) or b"{}", type=_Projects).projects
        for folder, name in projects.items():
            listed[name] = "" if name in listed else folder
            listed[sha256(folder.encode()).hexdigest()] = folder
    return listed
