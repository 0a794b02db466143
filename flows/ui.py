"""Shows the recorded runs in Prefect's UI, on loopback and behind a password."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from shadowclone.core.errors import UserError
from shadowclone.flows.runtime import private_server


@contextmanager
def ui_running(home: Path, port: int) -> Iterator[tuple[str, str]]:
    """Yield the address and the password."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise UserError(f"Cannot use port {port}: {error.strerror}. Try --port 0.") from None
    settings = {
        "SERVER_API_CSRF_PROTECTION_ENABLED": "true",
        "CLIENT_CSRF_SUPPORT_ENABLED": "true",
        "SERVER_UI_STATIC_DIRECTORY": str(home / "ui"),
    }
    with (
        listener,
        socket.socket() as dead_end,
        private_server(home, listener, settings, with_ui=True) as login,
    ):
        # Prefect fetches its list of worker types from GitHub, with no switch. A proxy that is
        # bound but never listens makes that fail at once, and it then uses its bundled copy.
        dead_end.bind(("127.0.0.1", 0))
        os.environ["HTTPS_PROXY"] = f"http://127.0.0.1:{dead_end.getsockname()[1]}"
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/v2/runs", login
