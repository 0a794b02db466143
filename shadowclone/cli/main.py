"""Lists the commands, and is the one place where failures become exit codes."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from shadowclone.agents import known_names
from shadowclone.cli.terminal import warn
from shadowclone.core.config.paths import Paths
from shadowclone.core.errors import StepError, UserError, describe_fault
from shadowclone.core.notices import read_notices
from shadowclone.core.storage import hidden_cause
from shadowclone.core.workspace import Workspace

# Each command's module, which has a function or a group of that name. Only the one that is
# called is imported, so that no command waits for another's libraries.
COMMANDS = {
    "demo": "demo",
    "init": "consent",
    "sources": "consent",
    "learn": "learn",
    "signals": "learn",
    "rules": "rules",
    "review": "review",
    "remember": "rules",
    "profile": "rules",
    "install": "install",
    "uninstall": "install",
    "skills": "skills",
    "foundry": "foundry",
    "guard": "guard",
    "replay": "replay",
    "report": "report",
    "run": "dispatch",
    "runs": "runs",
    "eval": "evaluate",
    "doctor": "doctor",
    "history": "history",
    "undo": "history",
    "forget": "forget",
    "ledger": "deep",
    "unattended": "unattended",
    "schedule": "schedule",
    "ui": "ui",
    "hook": "serve",
    "mcp": "serve",
}
# These show no stored text, and must work whatever is damaged. The MCP server checks at each call.
_NEED_NO_RESCREENING = ("demo", "doctor", "forget", "uninstall", "hook", "mcp")


def build_app(called: str | None = None) -> typer.Typer:
    app = typer.Typer(
        name="shadowclone",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_open_workspace)
    for name in [called] if called in COMMANDS else COMMANDS:
        command = getattr(import_module(f"shadowclone.cli.{COMMANDS[name]}"), name)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"shadowclone {version('shadowclone')}")
        raise typer.Exit


def _open_workspace(
    context: typer.Context,
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Learns what you keep telling your coding agents, so that you can stop repeating it."""
    context.obj = workspace = context.with_resource(Workspace(Paths(os.environ), known_names))

    @context.call_on_close
    def warn_at_the_end() -> None:
        for problem in workspace.stale_copies:
            warn(f"A copy of your profile was not refreshed. {problem}")
        if (command := context.invoked_subcommand) not in ("hook", "mcp"):
            is_read = command == "doctor" or sys.stderr.isatty()
            for notice in read_notices(workspace.paths, clear=is_read):
                warn(notice)

    if context.invoked_subcommand not in _NEED_NO_RESCREENING and workspace.needs_rescreening():
        from shadowclone.admin.rescreen.run import rescreen

        rescreen(workspace)


def run(arguments: Sequence[str]) -> int:
    try:
        build_app(next(iter(arguments), None))(list(arguments), prog_name="shadowclone")
    except SystemExit as stop:
        return int(stop.code or 0)
    except BrokenPipeError:
        # Whoever was reading has left. Python would complain again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    except UserError as error:
        warn(str(error))
    except Exception as error:
        # No traceback, which could quote a transcript.
        fault = error if isinstance(error, StepError) else describe_fault(error)
        cause = hidden_cause(error, Paths(os.environ).state)
        warn(
            str(cause or f"Failed with {fault}. Finished steps are kept, so run the command again.")
        )
        if os.environ.get("SHADOWCLONE_TRACEBACK"):
            raise
    return 1
