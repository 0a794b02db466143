"""Serves Prefect's API from a thread for the life of one command.

Prefect's own temporary server takes twice as long to start, drops most task runs when it stops,
and is left behind by `kill -9`.
"""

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
from typing import TYPE_CHECKING

from filelock import FileLock

from shadowclone.core.errors import UserError
from shadowclone.core.storage import try_writing
from shadowclone.flows.schema import prepare_database
from shadowclone.flows.seal import sealed

if TYPE_CHECKING:
    from fastapi import FastAPI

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
    with listener, private_server(home, listener, settings, with_ui=False):
        from shadowclone.flows.history import tidying_afterwards

        _serving.set()
        with tidying_afterwards(home):
            try:
                yield
            finally:
                _serving.clear()
                _drain()


@contextmanager
def private_server(
    home: Path, listener: socket.socket, settings: dict[str, str], with_ui: bool
) -> Iterator[str]:
    """Seal this process off from the user's own Prefect, serve the API, and yield its password."""
    home.mkdir(mode=0o700, exist_ok=True)
    login = f"shadowclone:{secrets.token_urlsafe(18)}"
    environ = sealed(os.environ, home, listener.getsockname()[1], login, **settings)
    # Prefect reads .env, prefect.toml and pyproject.toml from the current folder.
    with _environment(environ), chdir(home), ExitStack() as stack:
        # Importing Prefect makes a million long-lived objects, which take seconds to collect among.
        gc.disable()
        try:
            with FileLock(home / "start.lock"):  # Two first runs at once would break the set-up.
                _prepare(home)
            stack.enter_context(_server_thread(_build_app(login, with_ui), listener, home))
        finally:
            gc.freeze()
            gc.enable()
        yield login


def _prepare(home: Path) -> None:
    try:
        prepare_database(home)
    except Exception:
        raise _did_not_start(home) from None


def _build_app(login: str, with_ui: bool) -> "FastAPI":
    if with_ui:
        from prefect.server.api.server import create_app

        app = create_app()
    else:
        from shadowclone.flows.api import build_api

        app = build_api(login)
    _silence_console()
    return app


@contextmanager
def _server_thread(app: "FastAPI", listener: socket.socket, home: Path) -> Iterator[None]:
    import uvicorn

    # asyncio leaves this off for a socket that it did not make, which delays each reply by 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, log_level="critical"))
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    while not server.started:
        if not thread.is_alive():
            raise _did_not_start(home)
        time.sleep(0.005)
    try:
        yield
    finally:
        server.should_exit = True
        thread.join(30)


def _did_not_start(home: Path) -> UserError:
    advice = f"Prefect did not start. Delete its run history and retry: {home}"
    return try_writing(home) or UserError(advice)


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
    """Keep Prefect's log for the UI. The terminal gets our own progress and one-line errors."""
    from prefect.logging.configuration import setup_logging
    from prefect.logging.handlers import PrefectConsoleHandler

    setup_logging()
    # Or a full disk would be reported a second time, as a server error.
    logging.raiseExceptions = False
    loggers = [logging.root, *logging.root.manager.loggerDict.values()]
    for logger in loggers:
        for handler in getattr(logger, "handlers", []):
            if isinstance(handler, PrefectConsoleHandler):
                handler.setLevel(logging.CRITICAL + 1)


def _drain() -> None:
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    EventsWorker.drain_all(timeout=30)
    APILogWorker.drain_all(timeout=30)
