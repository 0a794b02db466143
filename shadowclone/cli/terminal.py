"""Output and questions. A user's text is printed as text, never as markup or escape codes."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime
from typing import Annotated, Any

import typer

from shadowclone.core.text import printable
from shadowclone.core.workspace import Workspace

JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Approve without being asked.")]

_NOTED: ContextVar[list[dict[str, Any]]] = ContextVar("noted")


def workspace_of(context: typer.Context) -> Workspace:
    workspace: Workspace = context.obj
    return workspace


def say(text: str = "", *, bold: bool = False, dim: bool = False, err: bool = False) -> None:
    if (noted := _NOTED.get(None)) is not None:
        noted.append({"text": text, "bold": bold, "dim": dim, "err": err})
        return
    encoding = (sys.stderr if err else sys.stdout).encoding or "utf-8"
    shown = printable(text, keep="\n\t").encode(encoding, "replace").decode(encoding)
    typer.secho(shown, bold=bold or None, dim=dim or None, err=err)


@contextmanager
def noting_lines() -> Iterator[list[dict[str, Any]]]:
    """Collect the arguments of each `say` in the block, and print nothing."""
    token = _NOTED.set([])
    try:
        yield _NOTED.get()
    finally:
        _NOTED.reset(token)


def warn(text: str) -> None:
    say(text, err=True)


def print_json(document: Any) -> None:
    print(json.dumps(document, indent=2), flush=True)


def day(at: int) -> str:
    return datetime.fromtimestamp(at / 1000).strftime("%Y-%m-%d") if at else "undated   "


def is_interactive() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()
