"""`ui`."""

import signal
import threading
from typing import Annotated

import typer

from shadowclone.cli.terminal import is_interactive, say, warn, workspace_of
from shadowclone.flows.ui import ui_running


def ui(
    context: typer.Context,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 0,
    browser: Annotated[bool, typer.Option(help="Open it in your browser.")] = True,
) -> None:
    """See, start and retry runs in the Prefect UI, on this machine only."""
    workspace = workspace_of(context)
    workspace.make_state_folder()
    warn("Starting...")
    with ui_running(workspace.paths.prefect, port) as (address, password):
        stop = threading.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: stop.set())
        say(f"Address:  {address}\nPassword: {password}\nPress Ctrl-C to stop.")
        if browser and is_interactive():
            typer.launch(address)
        from shadowclone.flows.serving import serve_flows  # It imports Prefect.

        serve_flows(workspace, stop)
