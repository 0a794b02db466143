"""Reads OpenCode's transcripts: `opencode.db`, or the `storage/` folder of older versions."""

from pathlib import Path

from shadowclone.agents.opencode import database, storage
from shadowclone.agents.opencode.locations import opencode_data, opencode_database
from shadowclone.agents.parsing.chat import Chat, Reader
from shadowclone.agents.parsing.formats import Format, Positions
from shadowclone.agents.parsing.survey import FoundTranscript, StoreSurvey
from shadowclone.agents.protocols.events import Origin
from shadowclone.core.config.settings import Settings


def roots(settings: Settings) -> list[Path]:
    return [opencode_database(settings.paths), opencode_data(settings.paths) / "storage/session"]


def find(settings: Settings, survey: StoreSurvey) -> list[FoundTranscript]:
    path, folder = roots(settings)
    sessions = {Path(c.address).stem: c for c in storage.sessions(folder, survey)}
    if survey.file(path):
        with survey.opening(path):
            # Upgrading copies the old sessions into the database, and leaves their files.
            sessions |= database.sessions(path, survey)
    return [FoundTranscript(name, (copy,)) for name, copy in sessions.items()]


def read(found: FoundTranscript, reader: Reader) -> Chat:
    return reader.read(found.copies[0].address, Origin(found.name))


def format_of(address: str) -> Format:
    return Positions(storage.entries if address.endswith(".json") else database.entries)
