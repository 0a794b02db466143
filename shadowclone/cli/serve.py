"""`hook` and `mcp`, which agents call."""

from pathlib import Path
from typing import Annotated

import typer

from shadowclone.cli.terminal import workspace_of
from shadowclone.deliver.hooks.main import run_hook


def hook(
    event: Annotated[
        str,
        typer.Argument(
            help="session-start, subagent-start, prompt-submit, turn-start, pre-tool-use, "
            "post-tool-use, compact, stop or session-end."
        ),
    ],
    agent: Annotated[str, typer.Option(metavar="NAME", help="The agent that is calling.")],
    part: Annotated[int, typer.Option(help="1 or 2, for half of long guidance. 0 for all.")] = 0,
    via: Annotated[str, typer.Option(help="The install that is calling.")] = "global",
    state: Annotated[str | None, typer.Option(metavar="DIR", help="The state folder.")] = None,
) -> None:
    """Answer an agent's hook, whose JSON is on stdin. It always exits 0."""
    options = ["--agent", agent, "--part", str(part), "--via", via]
    print(run_hook([event, *options, *(["--state", state] if state else [])]), end="")


def mcp(context: typer.Context) -> None:
    """Serve the guidance, and take proposals, over MCP on stdio."""
    from shadowclone.admin.mcp_server import build_server

    build_server(workspace_of(context).paths, Path.cwd()).run()
