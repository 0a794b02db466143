"""Everything that a command works with: settings, database, clock and locks."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Self

from shadowclone.core.clock import Clock, system_clock
from shadowclone.core.config.consent import Consent, KnownNames
from shadowclone.core.config.paths import Paths
from shadowclone.core.config.settings import Settings
from shadowclone.core.errors import UserError
from shadowclone.core.redact.version import GATE_MARK, gate_version
from shadowclone.core.revisions.plan import Plan
from shadowclone.core.storage import read_only, storage_error

# These are imported on first use. A `learn` with nothing new takes less time than SQLAlchemy does.
if TYPE_CHECKING:
    from filelock import BaseFileLock

    from shadowclone.core.config.edits import Edit
    from shadowclone.core.database import Database
    from shadowclone.core.revisions.writer import Writer


class Workspace:
    """One user's state. Nothing is created on disk until the database or a lock is first used."""

    def __init__(self, paths: Paths, names_known: KnownNames, clock: Clock = system_clock) -> None:
        self.paths = paths
        self.clock = clock
        self._names_known = names_known
        self.stale_copies: list[str] = []
        """Why any agent's copy of the guidance could not be refreshed."""
        self.resources = ExitStack()
        """What is to be stopped when the command ends."""
        self._locks: dict[str, BaseFileLock] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.resources.close()
        if database := vars(self).pop("database", None):
            database.close()

    @cached_property
    def settings(self) -> Settings:
        return self.read_settings()

    def read_settings(self) -> Settings:
        """Read the settings as they stand now, and leave those in use as they are."""
        return Settings(self.paths, self._names_known)

    @property
    def consent(self) -> Consent:
        return self.settings.consent

    def reload_settings(self) -> None:
        vars(self).pop("settings", None)

    @cached_property
    def database(self) -> "Database":
        from shadowclone.core.database import Database
        from shadowclone.models.marks import set_mark

        self.make_state_folder()
        is_new = not self._has_stored_text()
        database = Database(self.paths.database)
        if is_new:
            with database.write() as session:
                set_mark(session, GATE_MARK, gate_version())
        return database

    @property
    def is_set_up(self) -> bool:
        return os.path.exists(self.paths.config) or self._has_stored_text()

    @property
    def has_opened_database(self) -> bool:
        return "database" in vars(self)

    def needs_rescreening(self) -> bool:
        """Return whether anything is stored that the present gate has not seen."""
        from shadowclone.models.marks import get_mark

        if not self._has_stored_text():
            return False
        with self.database.read() as session:
            return get_mark(session, GATE_MARK) != gate_version()

    def _has_stored_text(self) -> bool:
        paths = self.paths
        stores = (paths.database, paths.profile, paths.traces, paths.runs, paths.evals)
        return any(map(os.path.exists, stores))

    def make_state_folder(self) -> None:
        try:
            self.paths.state.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.paths.state.chmod(0o700)
            self.paths.locks.mkdir(exist_ok=True)
        except OSError as error:
            raise storage_error(error, self.paths.state) or UserError(
                f"Cannot use {self.paths.state}: {error.strerror}. "
                "Set SHADOWCLONE_HOME to a folder of your own."
            ) from None

    @contextmanager
    def lock(self, name: str) -> Iterator[None]:
        """Hold a re-entrant lock that a kill releases. The order: calls, learn, sync, changes."""
        from filelock import FileLock, Timeout

        if name not in self._locks:
            self.make_state_folder()
            self._locks[name] = FileLock(self.paths.locks / name, thread_local=False)
        lock = self._locks[name]
        try:
            lock.acquire(timeout=2)
        except Timeout:
            print("Waiting for another shadowclone command to finish...", file=sys.stderr)
            lock.acquire()
        except PermissionError as error:
            raise read_only(self.paths.locks / name, self.paths.state) or error from None
        try:
            yield
        finally:
            lock.release()

    @contextmanager
    def changing(self) -> Iterator["Writer"]:
        """Take the lock on rules and files, reload consent, and yield the writer."""
        from shadowclone.core.revisions.writer import Writer

        with self.lock("changes"):
            # It quotes rules, which may be about to change or to be forgotten.
            self.paths.saved_mirror.unlink(missing_ok=True)
            writer = Writer(self.database, self.clock)
            writer.recover()
            self.reload_settings()
            yield writer

    def configure(self, summary: str, *edits: "Edit", derived: bool = False) -> None:
        from shadowclone.core.config.edits import edited

        with self.changing() as writer:
            self.read_settings()  # Refuses a file that we could not read back.
            plan = Plan(summary, derived)
            plan.edit(self.paths.config, lambda before: edited(self.paths, before, *edits))
            writer.apply(plan)
            self.reload_settings()
