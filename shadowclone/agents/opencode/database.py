"""Reads the tables `session`, `message` and `part` of OpenCode's database.

Other tables hold login tokens, and are never read.
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from shadowclone.agents.opencode.messages import Stored, entries_of
from shadowclone.agents.parsing.fields import instant
from shadowclone.agents.parsing.sqlite import open_database, text
from shadowclone.agents.parsing.survey import ChatCopy, StoreSurvey
from shadowclone.agents.protocols.events import Entry


def sessions(path: Path, survey: StoreSurvey) -> dict[str, ChatCopy]:
    with open_database(path) as database:
        if database.columns("session_v2"):
            survey.unsupported.append(f"The version 2 tables in {path} are unsupported.")
            if not database.columns("session"):
                return {}
        versions = defaultdict(list)
        # A part can change without its session's time doing so.
        for table in ("message", "part"):
            changed = "time_updated" if "time_updated" in database.columns(table) else "rowid"
            query = f"SELECT session_id, count(*), total({changed}) FROM {table} GROUP BY 1"
            for name, *version in database.rows(query):
                versions[name].append(version)
        rows = database.rows("SELECT id, time_updated, parent_id, directory FROM session")
    return {
        text(name): ChatCopy(
            f"{path}#{text(name)}", 0, (instant(at) or 0) * 10**6, (place, versions[name])
        )
        for name, at, *place in rows
        if name in versions
    }


def entries(address: str) -> Iterator[Entry | None]:
    path, _, name = address.rpartition("#")
    parts = defaultdict(list)
    with open_database(path) as database:
        rules = "permission" if "permission" in database.columns("session") else "NULL"
        query = f"SELECT directory, parent_id, {rules} FROM session WHERE id = ?"
        session = database.rows(query, name)
        messages = database.rows(
            "SELECT id, time_created, data FROM message WHERE session_id = ? ORDER BY 2, 1", name
        )
        query = "SELECT message_id, data FROM part WHERE session_id = ? ORDER BY id"
        for message, data in database.rows(query, name):
            parts[message].append(_bytes(data))
    folder, parent, permission = map(text, session[0] if session else (None, None, None))
    stored = (Stored(_bytes(data), parts[message], instant(at)) for message, at, data in messages)
    return entries_of(name, folder, parent, permission.encode(), stored)


def _bytes(data: object) -> bytes:
    return data if isinstance(data, bytes) else b""
