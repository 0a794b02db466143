"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from shadowclone.config.consent import no_such_target, parse_target
from shadowclone.errors import UserError
from shadowclone.profile.curation import scope_of_folder
from shadowclone.scope import names
from shadowclone.workspace import Workspace

EngineOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="claude, codex, cursor-agent or local.")
]
ModelOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="A model other than the engine's usual one.")
]
CallsOption = Annotated[int | None, typer.Option(min=0, help="20 by default.")]
MinutesOption = Annotated[float | None, typer.Option(min=0, max=1440, help="5 by default.")]
UsdOption = Annotated[
    float | None,
    typer.Option(
        min=0, help="2 by default. Binds only for claude, and one reply can overshoot it."
    ),
]
ScopeOption = Annotated[
    str | None,
    typer.Option(
        help="global, an owner, a repository or a folder. By default, where it was learned."
    ),
]
IdleYes = Annotated[bool, typer.Option("--yes", "-y", hidden=True)]
"""For a command that is its own approval, so that a script may pass --yes to any."""


def scope_named(workspace: Workspace, target: str) -> str:
    if target.lower() == names.GLOBAL:
        return names.GLOBAL
    if (scope := parse_target(workspace.paths, target)) is None:
        raise UserError(no_such_target(target))
    is_folder = names.is_local(scope)
    return scope_of_folder(workspace, Path(scope.removeprefix(names.LOCAL))) if is_folder else scope
