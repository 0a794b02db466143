"""Connects to the SQLite file, and brings its schema up to date."""

import sqlite3
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, create_engine, event
from sqlalchemy.exc import OperationalError
from tenacity import retry, retry_if_exception, stop_after_delay, wait_random

# Compared before Alembic is imported, which takes longer than most commands.
HEAD = "0013"


class NewerSchemaError(Exception):
    """The database has been through a migration that this release does not have."""


def connect(path: Path) -> Engine:
    """Return an engine whose transactions take the write lock at once if `writes` is set."""
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        connect_args={"timeout": 60},
        # Parameters can be quotes, and would otherwise show in error messages.
        hide_parameters=True,
    )
    event.listen(engine, "connect", _configure)
    event.listen(engine, "begin", _begin)
    return engine


def migrate(engine: Engine) -> None:
    """Apply the migrations that the database lacks, all in one transaction."""
    if _version(engine) == HEAD:
        return
    from alembic import command
    from alembic.config import Config
    from alembic.util import CommandError

    config = Config()
    config.set_main_option("script_location", "shadowclone:migrations")
    with engine.execution_options(writes=True).begin() as connection:
        config.attributes["connection"] = connection
        try:
            command.upgrade(config, "head")
        except CommandError:
            raise NewerSchemaError from None


def _version(engine: Engine) -> str | None:
    with engine.connect() as connection:
        try:
            return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
        except OperationalError:
            return None


# Switching a new file to WAL ignores the busy timeout, so two first runs can collide.
@retry(
    retry=retry_if_exception(lambda error: "lock" in str(error)),
    wait=wait_random(0.01, 0.1),
    stop=stop_after_delay(5),
    reraise=True,
)
def _configure(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None
    for pragma in ("journal_mode=WAL", "foreign_keys=ON", "secure_delete=ON", "cache_size=-32000"):
        connection.execute(f"PRAGMA {pragma}")


def _begin(connection: Connection) -> None:
    writes = connection.get_execution_options().get("writes")
    connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")
