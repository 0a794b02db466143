"""Options of the commands that call a model."""

from typing import Annotated

import typer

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
