"""Serves Prefect's API from a thread for the life of one command.

Prefect's own temporary server takes twice as long to start, drops most task runs when it stops,
and is left behind by `kill -9`.
"""

import fcntl
import gc
import logging
import os
import secrets
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, chdir, contextmanager
from pathlib import Path

from filelock import FileLock

from shadowclone.core.errors import UserError
from shadowclone.core.storage import try_writing
from shadowclone.flows.seal import sealed

_serving = threading.Event()


@contextmanager
def prefect_running(home: Path) -> Iterator[None]:
    """Import flows inside this. Prefect reads its settings once, so it starts once a process."""
    if _serving.is_set():
        yield
        return
    # The recorder writes one batch at a time, and drops its backlog at shutdown.
    settings = {
        "SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "100000",
        "SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "1",
    }
    listener = socket.create_server(("127.0.0.1", 0))
    with listener, private_server(home, listener, settings, with_ui=False), _tidying(home):
        _serving.set()
        try:
            yield
        finally:
            _serving.clear()
            _drain()


@contextmanager
def private_server(
    home: Path, listener: socket.socket, settings: dict[str, str], with_ui: bool
) -> Iterator[str]:
    """Yield the password."""
    home.mkdir(mode=0o700, exist_ok=True)
    login = f"shadowclone:{secrets.token_urlsafe(18)}"
    with ExitStack() as stack:
        # Two first runs at once would break the migration.
        with FileLock(home / "start.lock"):
            is_migrated = _stamp(home).exists() and (home / "prefect.db").exists()
            settings = {**settings, "SERVER_DATABASE_MIGRATE_ON_START": str(not is_migrated)}
            port = listener.getsockname()[1]
            stack.enter_context(_environment(sealed(os.environ, home, port, login, **settings)))
            # Prefect reads .env, prefect.toml and pyproject.toml from the current folder.
            stack.enter_context(chdir(home))
            stack.enter_context(_server_thread(listener, home, with_ui))
        yield login


@contextmanager
def _server_thread(listener: socket.socket, home: Path, with_ui: bool) -> Iterator[None]:
    if not (home / "prefect.db").exists():
        for stamp in home.glob("migrated-*"):
            stamp.unlink()
    if not any(home.glob("migrated-*")):
        # A first migration that was killed leaves tables that the next one trips over.
        for leftover in home.glob("prefect.db*"):
            leftover.unlink()
    # Importing Prefect makes a million long-lived objects, and collecting among them takes seconds.
    gc.disable()
    try:
        import uvicorn
        from prefect.server.api.server import create_app

        app = create_app(ephemeral=not with_ui)
        _silence_console()
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, log_level="critical"))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        while not server.started:
            if not thread.is_alive():
                advice = f"Prefect did not start. Delete its run history and retry: {home}"
                raise try_writing(home) or UserError(advice)
            time.sleep(0.01)
    finally:
        gc.freeze()
        gc.enable()
    _stamp(home).touch()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join(30)


def _stamp(home: Path) -> Path:
    from importlib.metadata import version

    return home / f"migrated-{version('prefect')}"


@contextmanager
def _environment(environ: dict[str, str]) -> Iterator[None]:
    before = dict(os.environ)
    os.environ.clear()
    os.environ.update(environ)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


def _silence_console() -> None:
    """Runs are logged for the UI. The terminal gets our own progress and one-line errors."""
    from prefect.logging.handlers import PrefectConsoleHandler

    # Or a full disk would be reported a second time, as a server error.
    logging.raiseExceptions = False
    loggers = [logging.root, *logging.root.manager.loggerDict.values()]
    for logger in loggers:
        for handler in getattr(logger, "handlers", []):
            if isinstance(handler, PrefectConsoleHandler):
                handler.setLevel(logging.CRITICAL + 1)


@contextmanager
def _tidying(home: Path) -> Iterator[None]:
    from shadowclone.flows.history import mark_abandoned_runs, prune_old_runs

    # Every live command holds this lock shared, so whoever gets it alone has no living peers.
    with open(home / "running.lock", "w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            pass
        else:
            mark_abandoned_runs()
            prune_old_runs()
        fcntl.flock(lock, fcntl.LOCK_SH)
        yield


def _drain() -> None:
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    EventsWorker.drain_all(timeout=30)
    APILogWorker.drain_all(timeout=30)
