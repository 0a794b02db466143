"""`forget`."""

from typing import Annotated

import typer

from shadowclone.admin.forget.everything import forget_everything
from shadowclone.admin.forget.evidence import forget_place, forget_session, forget_source
from shadowclone.admin.rescreen.run import rescreen
from shadowclone.agents.known_names import source_named
from shadowclone.cli.exclusions import show_exclusions
from shadowclone.cli.install import warn_of_lost
from shadowclone.cli.terminal import YesOption, approve, count, say, warn, workspace_of
from shadowclone.core.config.targets import exclusion_named
from shadowclone.core.errors import UserError
from shadowclone.core.workspace import Workspace
from shadowclone.dispatch.folders import folders_in
from shadowclone.dispatch.receipt import FILE
from shadowclone.transcripts.index.held import held_quotes

_UNPLACED = (
    "A session that cannot be placed may be theirs, so what was learned from it goes too. "
    "It is learned again if you place it elsewhere."
)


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
    yes: YesOption = False,
) -> None:
    """Delete evidence and the rules that rest on it alone. Transcripts are never touched."""
    if sum(map(bool, (everything, source, repo, session))) != 1:
        raise UserError("Name one thing to forget: --all, --source, --repo or --session.")
    workspace = workspace_of(context)
    if everything:
        _forget_all(workspace, yes)
        return
    question = f"Delete for good what was learned from {source or repo or session}?"
    if source:
        source = source_named(source)
        approve(question, yes)
        forgotten = forget_source(workspace, source)
    elif repo:
        scope = exclusion_named(workspace.paths, repo)
        approve(f"{_UNPLACED}\n{question}", yes)
        forgotten = forget_place(workspace, scope)
        show_exclusions(workspace, [scope])
        with workspace.database.read() as database:
            kept = held_quotes(database)
        if kept:
            say(
                f"Kept from those, since it could not be learned again: {count(kept, 'quote')}. "
                "To delete what is theirs, place its sessions there and run this again."
            )
        if any(folders_in(workspace.paths.runs, FILE)):
            say("Runs keep their tasks and worktrees. To delete them: shadowclone runs clean")
    else:
        approve(question, yes)
        forgotten = forget_session(workspace, session or "")
    rescreen(workspace)
    say(f"Forgot {count(forgotten.evidence, 'statement')} and {count(forgotten.rules, 'rule')}.")


def _forget_all(workspace: Workspace, yes: bool) -> None:
    state = workspace.paths.shorten(workspace.paths.state)
    worktrees = len(list(workspace.paths.runs.glob("*/work")))
    runs = f" Any uncommitted work in {count(worktrees, 'run')} goes too." if worktrees else ""
    approve(
        f"Uninstall, and delete your profile, consent, index and history in {state}?{runs}", yes
    )
    strangers, lost, library, notices = forget_everything(workspace)
    for notice in notices:
        warn(notice)
    warn_of_lost(lost)
    runs = f", with the work of {count(worktrees, 'run')}" if worktrees else ""
    say(f"Uninstalled, and deleted all state in {state}{runs}.")
    if library:
        say(f"Your library of skills is now in {workspace.paths.shorten(library)}")
    if strangers:
        say(f"Left alone, since they are not ours: {', '.join(strangers)}")
