"""Shows planned and past changes to files."""

import stat
from collections.abc import Iterable
from typing import Annotated

import typer

from shadowclone.cli.terminal import say
from shadowclone.core.config.paths import Paths
from shadowclone.core.redact.diffs import masked_diff
from shadowclone.core.revisions.plan import Change

DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Show the diff, and change nothing.")]


def is_shown(paths: Paths, change: Change) -> bool:
    return not (paths.is_bookkeeping(change.path) or change.only_serves_files)


def show_changes(paths: Paths, changes: Iterable[Change], diffs: bool) -> int:
    """Print the changes that mean something to the user, and return how many they are."""
    shown = [change for change in changes if is_shown(paths, change)]
    for change in shown:
        name = paths.shorten(change.path)
        if diffs:
            say(masked_diff(change, name).removesuffix("\n"), exact=True)
        else:
            verb = "create" if change.before is None else "change"
            verb = "link  " if stat.S_ISLNK(change.mode) else verb
            verb = "chmod " if change.before == change.after and not change.is_guest else verb
            say(f"  {'delete' if change.after is None else verb}  {name}")
    return len(shown)
