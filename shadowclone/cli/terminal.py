"""Output and questions. A user's text is printed as text, never as markup or escape codes."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime
from typing import Annotated, Any, TextIO

import typer

from shadowclone.cli.wrapping import size_of, wrap
from shadowclone.core.text import printable
from shadowclone.core.workspace import Workspace

JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Approve without being asked.")]

_NOTED: ContextVar[list[dict[str, Any]]] = ContextVar("noted")


def workspace_of(context: typer.Context) -> Workspace:
    workspace: Workspace = context.obj
    return workspace


def say(
    text: str = "", *, bold: bool = False, dim: bool = False, err: bool = False, exact: bool = False
) -> None:
    """Print text, which at a terminal is wrapped between words.

    `exact` keeps the lines as they are, for a diff, a script or anything else to be copied.
    """
    if (noted := _NOTED.get(None)) is not None:
        noted.append({"text": text, "bold": bold, "dim": dim, "err": err, "exact": exact})
        return
    stream = sys.stderr if err else sys.stdout
    shown = encodable(text, stream)
    if not exact and stream.isatty():
        width = size_of(stream).columns
        shown = "\n".join(part for line in shown.split("\n") for part in wrap(line, width))
    color = False if os.environ.get("TERM") == "dumb" else None
    typer.secho(shown, bold=bold or None, dim=dim or None, err=err, color=color)


def encodable(text: str, stream: TextIO) -> str:
    """Return the text without control characters, and without any that the stream cannot take."""
    encoding = stream.encoding or "utf-8"
    return printable(text, keep="\n\t").encode(encoding, "replace").decode(encoding)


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
