"""The snapshot must be what Prefect's migrations build. `make prefect-schema` writes it anew."""

import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from shadowclone.flows.schema import DATABASE, SNAPSHOT
from shadowclone.flows.seal import sealed

REPLAY = "from shadowclone.flows.schema import apply_migrations; apply_migrations()"


def migrated(folder):
    environ = sealed({"HOME": str(folder)}, folder, 1, "no:login")
    subprocess.run([sys.executable, "-c", REPLAY], env=environ, cwd=folder, check=True)
    title = f"-- Prefect {version('prefect')}, as its migrations build it (Apache-2.0). Generated."
    with closing(sqlite3.connect(folder / DATABASE)) as database:
        query = "SELECT sql FROM sqlite_master WHERE sql IS NOT NULL ORDER BY type DESC, name"
        statements = [in_order(sql) for (sql,) in database.execute(query)]
        rows = [line for line in database.iterdump() if line.startswith("INSERT")]
    return "\n".join([title, *statements, *rows, ""])


def in_order(sql):
    """Alembic writes the constraints of a table in an order that changes from run to run."""
    head, _, body = " ".join(sql.split()).partition(" ( ")
    if not head.startswith("CREATE TABLE") or ", CONSTRAINT " not in body:
        return " ".join(sql.split()) + ";"
    columns, *constraints = body.removesuffix(")").strip().split(", CONSTRAINT ")
    return f"{head} ({', CONSTRAINT '.join([columns, *sorted(constraints)])});"


def test_the_snapshot_is_what_the_migrations_build(tmp_path):
    assert SNAPSHOT.read_text("utf-8") == migrated(tmp_path)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        SNAPSHOT.write_text(migrated(Path(scratch)), "utf-8")
