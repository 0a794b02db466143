"""Lists the commands, and is the one place where failures become exit codes."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from keyword import iskeyword
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from shadowclone.admin.startup import open_workspace, upgrade_stored_text
from shadowclone.cli.terminal import warn
from shadowclone.core.config.paths import Paths
from shadowclone.core.errors import StepError, UserError, describe_fault
from shadowclone.core.notices import read_notices
from shadowclone.core.storage import hidden_cause
from shadowclone.core.workspace import Workspace

# By job, each command with its module, which has a function or a group of that name. Only the one
# that is called is imported, so that no command waits for another's libraries.
JOBS = {
    "Everyday": {
        "init": "consent",
        "learn": "learn",
        "review": "review",
        "rules": "rules",
        "install": "install",
        "status": "status",
    },
    "Your profile": {
        "remember": "rules",
        "profile": "profile",
        "signals": "signals",
        "guard": "guard",
    },
    "Bring your rules with you": {"import": "exchange", "sync": "sync", "export": "exchange"},
    "Skills": {"skills": "skills", "foundry": "foundry"},
    "See whether it works": {
        "demo": "demo",
        "report": "report",
        "replay": "replay",
        "eval": "evaluate",
        "doctor": "doctor",
    },
    "Stay in control": {
        "sources": "consent",
        "history": "history",
        "undo": "history",
        "ledger": "deep",
        "forget": "forget",
        "uninstall": "install",
    },
    "Automate": {
        "unattended": "unattended",
        "schedule": "schedule",
        "run": "dispatch",
        "runs": "runs",
        "ui": "ui",
    },
    "Called by other programs": {
        "hook": "serve",
        "mcp": "serve",
        "flow": "flow",
        "completion": "completion",
    },
}
COMMANDS = {name: module for commands in JOBS.values() for name, module in commands.items()}


# These show no stored text, and must work whatever is damaged. The MCP server checks at each call,
# a worker before each flow, and `learn` unless it has a saved mirror.
_NEED_NO_RESCREENING = (
    "demo",
    "doctor",
    "forget",
    "uninstall",
    "hook",
    "mcp",
    "learn",
    "completion",
    "schedule",
    "status",
)
# Other programs call these, and nobody may read what they print.
_UNWATCHED = ("hook", "mcp", "flow", "schedule")


class _GroupedByJob(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        widest = max(map(len, COMMANDS))
        for job, names in JOBS.items():
            with formatter.section(job):
                formatter.write_dl(
                    [(name.ljust(widest), _summary(self.commands[name].help)) for name in names]
                )


def _summary(text: str | None) -> str:
    return (text or "").partition("\n")[0].partition(". ")[0].removesuffix(".") + "."


def build_app(called: str | None = None) -> typer.Typer:
    app = typer.Typer(
        name="shadowclone",
        cls=_GroupedByJob,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    if "_SHADOWCLONE_COMPLETE" in os.environ:
        from typer.completion import completion_init  # type: ignore[attr-defined]

        completion_init()
    app.callback()(_open_workspace)
    for name in [called] if called in COMMANDS else COMMANDS:
        module = import_module(f"shadowclone.cli.{COMMANDS[name]}")
        command = getattr(module, f"{name}_" if iskeyword(name) else name)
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
    context.obj = workspace = context.with_resource(open_workspace(Paths(os.environ)))

    @context.call_on_close
    def warn_at_the_end() -> None:
        if workspace.has_opened_database:
            with suppress(UserError):  # They wait for the next command.
                _tell_of_changes(workspace, context.invoked_subcommand)
        for problem in workspace.stale_copies:
            warn(f"A copy of your profile was not refreshed. {problem}")
        if (command := context.invoked_subcommand) not in ("hook", "mcp"):
            is_read = command == "doctor" or sys.stderr.isatty()
            for notice in read_notices(workspace.paths, clear=is_read):
                warn(notice)

    if context.invoked_subcommand not in _NEED_NO_RESCREENING:
        upgrade_stored_text(workspace)


def _tell_of_changes(workspace: Workspace, command: str | None) -> None:
    from shadowclone.admin.rule_changes import leave_news_of_rejections
    from shadowclone.cli.rule_changes import tell_changes

    if command in _UNWATCHED or os.path.samestat(os.fstat(2), os.stat(os.devnull)):
        leave_news_of_rejections(workspace)
    else:
        tell_changes(workspace, is_result=False)


def run(arguments: Sequence[str]) -> int:
    try:
        if not arguments and "_SHADOWCLONE_COMPLETE" not in os.environ:
            arguments = ["status"] if open_workspace(Paths(os.environ)).is_set_up else []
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
