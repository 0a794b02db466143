"""OpenCode: `opencode.db`, or the `storage/` folder of older versions."""

from pathlib import Path

from shadowclone.config.settings import Settings
from shadowclone.observe.chat import Chat, Reader
from shadowclone.observe.formats import Document, Format
from shadowclone.observe.opencode import database, storage
from shadowclone.observe.source import Origin
from shadowclone.observe.survey import Found, Survey


def roots(settings: Settings) -> list[Path]:
    return [settings.paths.opencode_database, settings.paths.opencode / "storage/session"]


def find(settings: Settings, survey: Survey) -> list[Found]:
    path, folder = roots(settings)
    sessions = {Path(c.address).stem: c for c in storage.sessions(folder, survey)}
    if survey.file(path):
        with survey.opening(path):
            # Upgrading copies the old sessions into the database, and leaves their files.
            sessions |= database.sessions(path, survey)
    return [Found(name, (copy,)) for name, copy in sessions.items()]


def read(found: Found, reader: Reader) -> Chat:
    return reader.read(found.copies[0].address, Origin(found.name))


def format_of(address: str) -> Format:
    return Document(storage.entries if address.endswith(".json") else database.entries)
