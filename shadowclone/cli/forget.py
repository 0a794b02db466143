"""`forget`."""

from typing import Annotated

import typer

from shadowclone.cli.install import warn_of_lost
from shadowclone.cli.terminal import YesOption, approve, count, say, workspace_of
from shadowclone.config.consent import no_such_target, parse_target, source_named
from shadowclone.errors import UserError
from shadowclone.forgetting.everything import forget_everything
from shadowclone.forgetting.evidence import forget_place, forget_session, forget_source
from shadowclone.workspace import Workspace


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
        folder = workspace.paths.expand(repo)
        scope = parse_target(workspace.paths, str(folder) if folder.is_dir() else repo)
        if scope is None:
            raise UserError(no_such_target(repo))
        approve(question, yes)
        forgotten = forget_place(workspace, scope)
        say(f"Excluded from now on: {scope}")
    else:
        approve(question, yes)
        forgotten = forget_session(workspace, session or "")
    say(f"Forgot {count(forgotten.evidence, 'statement')} and {count(forgotten.rules, 'rule')}.")


def _forget_all(workspace: Workspace, yes: bool) -> None:
    state = workspace.paths.shorten(workspace.paths.state)
    worktrees = len(list(workspace.paths.runs.glob("*/work")))
    runs = f" Any uncommitted work in {count(worktrees, 'run')} goes too." if worktrees else ""
    approve(
        f"Uninstall, and delete your profile, consent, index and history in {state}?{runs}", yes
    )
    strangers, lost, library = forget_everything(workspace)
    warn_of_lost(lost)
    say(f"Uninstalled, and deleted all state in {state}.")
    if library:
        say(f"Your library of skills is now in {workspace.paths.shorten(library)}")
    if strangers:
        say(f"Left alone, since they are not ours: {', '.join(strangers)}")
