"""State folders as a release left them, made from invented histories."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path


def restore(home, name):
    for file, content in files_of(home, name).items():
        home.write(file, content)
    restore_database(home, name)


def files_of(home, name, **values):
    return json.loads(_filled(home, f"{name}/files.json", values))


def shown_by(home, name):
    """What the release itself printed of that state."""
    return json.loads(_filled(home, f"{name}/shown.json", {}))


def restore_database(home, name, **values):
    with closing(sqlite3.connect(home.paths.database)) as database:
        database.executescript(_filled(home, f"{name}/database.sql", values))


def _filled(home, name, values):
    text = (Path(__file__).parent / "fixtures" / name).read_text()
    for key, value in {"HOME": str(home.path), **values}.items():
        text = text.replace(f"{{{key}}}", value)
    return text
