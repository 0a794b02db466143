"""The arguments and options by which commands name rules, scopes and folders."""

from pathlib import Path
from typing import Annotated

import typer

from shadowclone.cli.completion import complete_rule, complete_scope
from shadowclone.core.config.paths import Paths
from shadowclone.core.errors import UserError

_NAMED = "A rule's id, the start of it, or a piece of its text."
RuleId = Annotated[str, typer.Argument(metavar="ID", help=_NAMED, autocompletion=complete_rule)]
RuleIds = Annotated[
    list[str], typer.Argument(metavar="ID...", help=_NAMED, autocompletion=complete_rule)
]
RepoOption = Annotated[
    str | None, typer.Option("--repo", metavar="DIR", help="A folder other than the current one.")
]
ScopeOption = Annotated[
    str | None,
    typer.Option(
        "--scope",
        metavar="SCOPE",
        help="global, an owner such as github.com/acme, a repository or a folder.",
        autocompletion=complete_scope,
    ),
]


def folder_named(paths: Paths, name: str | None) -> Path:
    folder = paths.expand(name or ".")
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder. Name one with --repo DIR.")
    return folder
