"""Output and questions. A user's text is printed as text, never as markup or escape codes."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Annotated, Any

import typer

from shadowclone.core.errors import UserError
from shadowclone.core.progress import Progress
from shadowclone.core.text import printable
from shadowclone.core.workspace import Workspace

JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Approve without being asked.")]


def workspace_of(context: typer.Context) -> Workspace:
    workspace: Workspace = context.obj
    return workspace


def say(text: str = "", *, bold: bool = False, dim: bool = False, err: bool = False) -> None:
    encoding = (sys.stderr if err else sys.stdout).encoding or "utf-8"
    shown = printable(text, keep="\n\t").encode(encoding, "replace").decode(encoding)
    typer.secho(shown, bold=bold or None, dim=dim or None, err=err)


def warn(text: str) -> None:
    say(text, err=True)


def print_json(document: Any) -> None:
    print(json.dumps(document, indent=2), flush=True)


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def day(at: int) -> str:
    return datetime.fromtimestamp(at / 1000).strftime("%Y-%m-%d") if at else "undated   "


def is_interactive() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()


def approve(question: str, yes: bool) -> None:
    """Return only if the user approves."""
    if yes:
        return
    if not is_interactive():
        raise UserError("This needs your approval, and there is no terminal to ask at. Add --yes.")
    if not typer.confirm(question, err=True):
        raise UserError("Nothing was changed.")


@contextmanager
def showing_progress() -> Iterator[Progress]:
    """On stderr: a bar at a terminal, and otherwise one line for each stage."""
    if not sys.stderr.isatty():
        seen: set[str] = set()

        def announce(stage: str, done: int, total: int) -> None:
            if stage not in seen:
                seen.add(stage)
                warn(f"{stage}...")

        yield announce
        return

    from rich import progress
    from rich.console import Console

    columns = (progress.SpinnerColumn(), "{task.description}", progress.BarColumn())
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        line = bar.add_task("Looking for new history", total=None)
        yield lambda stage, done, total: bar.update(
            line, description=stage, completed=done, total=total + 0.01
        )
