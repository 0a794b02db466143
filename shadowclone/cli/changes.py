"""Shows planned and past changes to files."""

from collections.abc import Iterable
from typing import Annotated

import typer

from shadowclone.changes.plan import Change
from shadowclone.cli.terminal import say
from shadowclone.redact.diffs import masked_diff
from shadowclone.workspace import Workspace

DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Show the diff, and change nothing.")]


def show_changes(workspace: Workspace, changes: Iterable[Change], diffs: bool) -> None:
    for change in changes:
        if workspace.paths.is_bookkeeping(change.path):
            continue
        name = workspace.paths.shorten(change.path)
        if diffs:
            say(masked_diff(change, name).removesuffix("\n"))
        else:
            verb = "create" if change.before is None else "change"
            say(f"  {'delete' if change.after is None else verb}  {name}")
