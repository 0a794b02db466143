"""Options that several commands share."""

from typing import Annotated

import typer

EngineOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="claude, codex, cursor-agent or local.")
]
ModelOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="A model other than the engine's usual one.")
]
CallsOption = Annotated[int | None, typer.Option(min=0, help="The most calls, with retries.")]
MinutesOption = Annotated[
    float | None, typer.Option(min=0, max=1440, help="The most time to spend on calls.")
]
UsdOption = Annotated[
    float | None,
    typer.Option(
        min=0, help="The most to spend. Binds only for claude, and one reply can overshoot it."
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
