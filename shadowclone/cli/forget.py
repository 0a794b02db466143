"""`forget`."""

from typing import Annotated

import typer

from shadowclone.cli.terminal import YesOption, approve, say, workspace_of
from shadowclone.errors import UserError
from shadowclone.forgetting import forget_everything


def forget(
    context: typer.Context,
    everything: Annotated[bool, typer.Option("--all", help="Remove all state.")] = False,
    yes: YesOption = False,
) -> None:
    """Delete what shadowclone has kept. Transcripts are never touched."""
    if not everything:
        raise UserError("Say what to forget: shadowclone forget --all")
    workspace = workspace_of(context)
    state = workspace.paths.shorten(workspace.paths.state)
    if not workspace.paths.state.exists():
        say(f"There is nothing to forget in {state}.")
        return
    approve(f"Delete your profile, consent, index and run history in {state}?", yes)
    strangers = forget_everything(workspace)
    say(f"Deleted all state in {state}.")
    if strangers:
        say(f"Left alone, since they are not ours: {', '.join(strangers)}")
