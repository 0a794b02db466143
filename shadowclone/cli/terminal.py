"""Output and questions. A user's text is printed as text, never as markup or escape codes."""

import json
import sys
from datetime import datetime
from typing import Annotated, Any

import typer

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


def day(at: int) -> str:
    return datetime.fromtimestamp(at / 1000).strftime("%Y-%m-%d") if at else "undated   "


def is_interactive() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()
