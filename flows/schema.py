"""Creates Prefect's database from a snapshot, since replaying its migrations takes seven seconds.

`make prefect-schema` writes the snapshot, and a test compares it with the migrations.
"""

import asyncio
import sqlite3
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

SNAPSHOT = Path(__file__).with_name("prefect_schema.sql")
DATABASE = "prefect.db"


def prepare_database(home: Path) -> None:
    """Bring Prefect's database to the installed version. Call it sealed, and under a lock."""
    installed, database = version("prefect"), home / DATABASE
    stamps = list(home.glob("migrated-*"))
    if not (stamps and database.exists()):
        # A first set-up that was killed leaves tables that the next one trips over.
        for leftover in (*stamps, *home.glob(f"{DATABASE}*")):
            leftover.unlink()
        script = SNAPSHOT.read_text("utf-8")
        with closing(sqlite3.connect(database)) as connection:
            connection.executescript(f"PRAGMA journal_mode=WAL; BEGIN;\n{script}COMMIT;")
        (home / f"migrated-{script.split(maxsplit=3)[2].rstrip(',')}").touch()
    if not (stamp := home / f"migrated-{installed}").exists():
        apply_migrations()
        stamp.touch()


def apply_migrations() -> None:
    """Apply those of Prefect's migrations that its database lacks."""
    from prefect.server.database import provide_database_interface

    asyncio.run(provide_database_interface().create_db())
