"""`forget`."""

from pathlib import Path
from typing import Annotated

import typer

from shadowclone.admin.forget.approval import forget_all, forget_part
from shadowclone.admin.forget.backup import restoring_command
from shadowclone.admin.forget.listing import count_worktrees
from shadowclone.agents.known_names import source_named
from shadowclone.cli.exclusions import show_exclusions
from shadowclone.cli.install import warn_of_lost
from shadowclone.cli.rule_changes import tell_changes
from shadowclone.cli.terminal import YesOption, say, warn, workspace_of
from shadowclone.cli.user import user_of
from shadowclone.core.config.targets import exclusion_named
from shadowclone.core.errors import UserError
from shadowclone.core.labels import count
from shadowclone.core.redact.secrets import redact
from shadowclone.core.text import one_line
from shadowclone.core.user import User
from shadowclone.core.workspace import Workspace
from shadowclone.dispatch.store import runs_of
from shadowclone.exchange.sync.remains import what_remotes_hold
from shadowclone.transcripts.index.held import held_quotes


def forget(
    context: typer.Context,
    everything: Annotated[
        bool, typer.Option("--all", help="Uninstall everything, and remove all state.")
    ] = False,
    source: Annotated[
        str | None, typer.Option(metavar="NAME", help="A source, which is also disabled.")
    ] = None,
    repo: Annotated[
        str | None,
        typer.Option(metavar="TARGET", help="A folder, repository or owner, which is excluded."),
    ] = None,
    session: Annotated[
        str | None, typer.Option(metavar="ID", help="A session, with its forks.")
    ] = None,
    backup: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="With --all: first save the state as a new .tar.gz."),
    ] = None,
    yes: YesOption = False,
) -> None:
    """Delete evidence and the rules that rest on it alone. Transcripts are never touched."""
    if sum(map(bool, (everything, source, repo, session))) != 1:
        raise UserError("Name one thing to forget: --all, --source, --repo or --session.")
    if backup is not None and not everything:
        raise UserError("A backup holds all state, so --backup goes with --all.")
    workspace, user = workspace_of(context), user_of(context, yes)
    if everything:
        _forget_all(workspace, user, None if backup is None else workspace.paths.expand(backup))
        return
    if source:
        forgotten = forget_part(workspace, user, "source", source_named(source))
    elif repo:
        scope = exclusion_named(workspace.paths, repo)
        forgotten = forget_part(workspace, user, "place", scope)
        show_exclusions(workspace, [scope])
        with workspace.database.read() as database:
            kept = held_quotes(database)
        if kept:
            say(
                f"Kept from those, since it could not be learned again: {count(kept, 'quote')}. "
                "To delete what is theirs, place its sessions there and run this again."
            )
        if runs_of(workspace).ids():
            say("Runs keep their tasks and worktrees. To delete them: shadowclone runs clean")
    else:
        forgotten = forget_part(workspace, user, "session", session or "")
    say(f"Forgot {count(forgotten.evidence, 'statement')} and {count(forgotten.rules, 'rule')}.")
    for rule_id, text in sorted(forgotten.active.items()):
        say(f"Deleted the active rule {rule_id}: {one_line(redact(text))}")
    for each in forgotten.reworded:
        say(f"Reworded {each.id} from what you said elsewhere: {one_line(redact(each.text))}")
        if each.has_lost_guard:
            say(f"    Its guard is off. To give it a new one: shadowclone guard on {each.id}")
    tell_changes(workspace)
    for line in what_remotes_hold(workspace, forgotten.changed):
        say(line)
    for file in forgotten.files_left:
        warn(f"Your own text in {workspace.paths.shorten(file)} still holds some of those words.")


def _forget_all(workspace: Workspace, user: User, backup: Path | None) -> None:
    state, worktrees = (
        workspace.paths.shorten(workspace.paths.state),
        count_worktrees(workspace.paths),
    )
    shared = what_remotes_hold(workspace)
    strangers, lost, library, notices, backup = forget_all(workspace, user, backup)
    for notice in notices:
        warn(notice)
    warn_of_lost(lost)
    runs = f", with the work of {count(worktrees, 'run')}" if worktrees else ""
    say(f"Uninstalled, and deleted all state in {state}{runs}.")
    for line in shared:
        say(line)
    if backup:
        say(f"Your backup is {workspace.paths.shorten(backup)}. To restore it:")
        say(f"  {restoring_command(workspace.paths, backup)}", exact=True)
        say("Then run shadowclone install, and shadowclone skills sync if you use skills.")
    if library:
        say(f"Your library of skills is now in {workspace.paths.shorten(library)}")
    if strangers:
        say(f"Left alone, since they are not ours: {', '.join(strangers)}")
