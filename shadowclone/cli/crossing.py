"""Asks before words go to another vendor than the one that they were typed to."""

from collections.abc import Collection

import typer

from shadowclone.cli.terminal import is_interactive, warn
from shadowclone.core.errors import UserError
from shadowclone.engine.choice import Chosen


def describe_crossing(chosen: Chosen, sources: Collection[str]) -> str:
    typed_to = ", ".join(sorted(chosen.foreign(sources)))
    return f"Words that you typed to {typed_to} would go to another vendor: {chosen.destination}."


def settle_crossing(
    chosen: Chosen, sources: Collection[str], yes: bool, can_leave_out: bool = False
) -> Chosen:
    """Return the engine, with leave to cross if the user gives it. `--yes` never does.

    Without that leave it raises, unless the work can go on with the engine's own sources.
    """
    if not (foreign := chosen.foreign(sources)):
        return chosen
    crossing = describe_crossing(chosen, sources)
    if not yes and is_interactive() and typer.confirm(f"{crossing} Allow that?", err=True):
        return chosen._replace(cross_vendor=True)
    advice = f"To allow it, name the engine: --engine {chosen.name}"
    if not can_leave_out or foreign == {*sources}:
        raise UserError(f"{crossing} Nothing was sent. {advice}")
    warn(f"{crossing} They are left out. {advice}")
    return chosen
