"""Lists the commands, and is the one place where failures become exit codes."""

import os
from collections.abc import Sequence
from importlib.metadata import version
from typing import Annotated

import typer

from shadowclone.cli import consent, demo, forget, learn, review, rules, ui
from shadowclone.cli.terminal import warn
from shadowclone.config.paths import Paths
from shadowclone.errors import StepError, UserError, describe_fault
from shadowclone.workspace import Workspace

app = typer.Typer(
    name="shadowclone",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(demo.demo)
app.command()(consent.init)
app.add_typer(consent.sources, name="sources")
app.command()(learn.learn)
app.command()(learn.signals)
app.add_typer(rules.rules, name="rules")
app.command()(review.review)
app.command()(rules.remember)
app.command()(rules.profile)
app.command()(forget.forget)
app.command()(ui.ui)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"shadowclone {version('shadowclone')}")
        raise typer.Exit


@app.callback()
def _open_workspace(
    context: typer.Context,
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Learns what you keep telling your coding agents, so that you can stop repeating it."""
    context.obj = context.with_resource(Workspace(Paths(os.environ)))


def run(arguments: Sequence[str]) -> int:
    try:
        app(list(arguments), prog_name="shadowclone")
    except SystemExit as stop:
        return int(stop.code or 0)
    except UserError as error:
        warn(str(error))
    except Exception as error:
        # No traceback, which could quote a transcript.
        fault = error if isinstance(error, StepError) else describe_fault(error)
        warn(f"Failed with {fault}. Finished steps are kept, so run the command again.")
        if os.environ.get("SHADOWCLONE_TRACEBACK"):
            raise
    return 1
