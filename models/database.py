"""Opens the database and brings its schema up to date."""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.exc import DatabaseError, OperationalError
from sqlalchemy.orm import Session
from tenacity import retry, retry_if_exception_type, stop_after_delay, wait_random

from shadowclone.errors import UserError
from shadowclone.models.base import Mark

# Compared before Alembic is imported, which takes longer than most commands.
HEAD = "0002"


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        path.touch(mode=0o600)
        self.engine = create_engine(
            URL.create("sqlite", database=str(path)),
            connect_args={"timeout": 60},
            # Parameters can be quotes, and would otherwise show in error messages.
            hide_parameters=True,
        )
        event.listen(self.engine, "connect", _configure)
        event.listen(self.engine, "begin", _begin)
        try:
            if self._version() != HEAD:
                self._migrate()
        except (DatabaseError, sqlite3.DatabaseError) as error:
            raise UserError(
                f"Cannot open {path}: {getattr(error, 'orig', error)}. Restore it, or move it away "
                "and run: shadowclone learn (your profile files are kept)"
            ) from None

    def read(self) -> AbstractContextManager[Session]:
        return Session(self.engine, expire_on_commit=False)

    @contextmanager
    def write(self) -> Iterator[Session]:
        """One transaction, which takes the write lock at once and so never fails to upgrade."""
        engine = self.engine.execution_options(writes=True)
        with Session(engine, expire_on_commit=False) as session, session.begin():
            yield session

    def scrub(self) -> None:
        """Leave no trace of deleted rows, in the file or in its log."""
        with closing(self.engine.raw_connection()) as connection:
            connection.cursor().execute("VACUUM")
            connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self.engine.dispose()

    def _version(self) -> str | None:
        with self.engine.connect() as connection:
            try:
                query = "SELECT version_num FROM alembic_version"
                return connection.exec_driver_sql(query).scalar()
            except OperationalError:
                return None

    def _migrate(self) -> None:
        from alembic import command
        from alembic.config import Config
        from alembic.util import CommandError

        config = Config()
        config.set_main_option("script_location", "shadowclone:migrations")
        with self.write() as session:
            config.attributes["connection"] = session.connection()
            try:
                command.upgrade(config, "head")
            except CommandError:
                raise UserError(
                    f"{self.path} was written by a newer shadowclone. Upgrade to use it."
                ) from None


def get_mark(session: Session, name: str) -> str | None:
    mark = session.get(Mark, name)
    return mark.value if mark else None


def set_mark(session: Session, name: str, value: str) -> None:
    session.merge(Mark(name=name, value=value))


# Switching a new file to WAL ignores the busy timeout, so two first runs can collide.
@retry(
    retry=retry_if_exception_type(sqlite3.OperationalError),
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
