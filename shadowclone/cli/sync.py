"""`sync`."""

from typing import Annotated, Any

import typer

from shadowclone.cli.changes import DryRunOption
from shadowclone.cli.options import IdleYes
from shadowclone.cli.rule_changes import tell_changes
from shadowclone.cli.terminal import JsonOption, YesOption, print_json, say, warn, workspace_of
from shadowclone.cli.user import user_of
from shadowclone.core.clock import format_instant
from shadowclone.core.errors import UserError
from shadowclone.core.health import SYNC, read_health
from shadowclone.core.labels import count, scope_label, time_ago
from shadowclone.core.redact.secrets import redact
from shadowclone.core.text import one_line
from shadowclone.core.user import User
from shadowclone.core.workspace import Workspace
from shadowclone.exchange.sync.approval import Exchange, approved_exchange, first_exchange
from shadowclone.exchange.sync.remotes import remove_remote
from shadowclone.exchange.sync.status import (
    RemoteStatus,
    count_staying,
    open_forks,
    remote_statuses,
    settle_fork,
)
from shadowclone.flows.launch import Launcher
from shadowclone.learn.curation.transaction import refresh
from shadowclone.models.rules import Rule
from shadowclone.profile.bullets import setting_lines
from shadowclone.profile.guard_lines import guard_line

Url = Annotated[str, typer.Argument(metavar="URL", help="A git repository that is yours alone.")]

sync = typer.Typer()


@sync.callback(invoke_without_command=True)
def run(context: typer.Context, dry_run: DryRunOption = False, yes: YesOption = False) -> None:
    """Exchange rules with your other machines, through a git remote."""
    if context.invoked_subcommand and dry_run:
        raise UserError(f"Nothing was done. Put --dry-run after {context.invoked_subcommand}.")
    if not context.invoked_subcommand:
        workspace, user = workspace_of(context), user_of(context, yes)
        with approved_exchange(workspace, user, dry_run) as exchange:
            _exchange(workspace, user, exchange, dry_run)


@sync.command()
def init(
    context: typer.Context,
    url: Url,
    scope: Annotated[
        list[str] | None,
        typer.Option(metavar="OWNER", help="Limit it to this owner, or to global. Repeatable."),
    ] = None,
    dry_run: DryRunOption = False,
    yes: YesOption = False,
) -> None:
    """Add a remote, show what will leave, and sync for the first time."""
    workspace, user = workspace_of(context), user_of(context, yes)
    with first_exchange(workspace, user, url, scope or [], dry_run) as exchange:
        _exchange(workspace, user, exchange, dry_run)
    if not dry_run:
        _tell_of_staying(workspace)


@sync.command()
def status(context: typer.Context, as_json: JsonOption = False) -> None:
    """Show the remotes, and what waits to be sent or decided. It uses no network."""
    workspace = workspace_of(context)
    refresh(workspace)
    statuses, health = remote_statuses(workspace), read_health(workspace.paths, SYNC)
    if as_json:
        forks = [[one.id, other.id] for one, other in open_forks(workspace)]
        remotes = list(map(_status_json, statuses))
        print_json({"remotes": remotes, "conflicts": forks, "staying": count_staying(workspace)})
        return
    if not statuses:
        say("There is no remote yet. Add one with: shadowclone sync init URL")
        return
    for each in statuses:
        say(
            f"{each.remote.url} ({', '.join(each.remote.scopes) or 'every other scope'})", bold=True
        )
        when = time_ago(each.synced_at, workspace.clock()) if each.synced_at else "never"
        say(f"Last synced: {when}. To be sent: {count(len(each.unsent), 'change')}.")
        if each.absent:
            say(
                f"{count(len(each.absent), 'rule')} of it, forgotten, undone or set aside here, "
                "will not come again unless you repeat sync init."
            )
    if health.failures:
        say(f"The last sync failed. {health.reason}")
    _tell_what_waits(workspace, statuses)
    _tell_of_staying(workspace)


@sync.command()
def remove(context: typer.Context, url: Url, _yes: IdleYes = False) -> None:
    """Stop syncing with a remote. No rule is deleted, here or there."""
    remote = remove_remote(workspace_of(context), url)
    say(f"No longer syncing with {remote.url}. It keeps what it has, and so does this machine.")
    if remote.scopes:
        say(f"The rules for {', '.join(remote.scopes)} go to no other remote.")


def _exchange(workspace: Workspace, user: User, exchange: Exchange, dry_run: bool) -> None:
    for error in exchange.failures[1:]:
        warn(str(error))
    if dry_run:
        exchange.require_success()
        say("That was a dry run, so nothing was changed.")
        return
    try:
        Launcher(workspace, user).sync(exchange)
    finally:
        tell_changes(workspace)
        for link in (each for each in exchange.links if each.is_done):
            if link.restored:
                say(f"The remote had lost {count(link.restored, 'rule')}, now put back from here.")
            for rule_id, reason in link.refused.items():
                warn(f"Rule {rule_id} of the remote was not taken, since {reason}.")
            if link.strays:
                warn(
                    f"{link.remote.url} holds {count(len(link.strays), 'rule')} of an owner that "
                    f"has a remote of its own: {' '.join(link.strays)}. Add that remote on each "
                    "machine that works for the owner."
                )
            say(f"Synced with {link.remote.url}: {link.received:,} received, {link.sent:,} sent.")
    if not user.yes:
        _ask_about_forks(workspace, user)
    _tell_what_waits(workspace, remote_statuses(workspace))


def _ask_about_forks(workspace: Workspace, user: User) -> None:
    for one, other in open_forks(workspace) if user.can_answer else ():
        _show_fork(workspace, one, other, ("1", "2"))
        answer = user.choose("Decide [l]ater, keep [1], keep [2], or keep [b]oth?", "l12b")
        if answer not in (None, "l"):
            settle_fork(workspace, one.id, other.id, {"1": one.id, "2": other.id}.get(answer or ""))
            tell_changes(workspace)
            say("The next sync takes that to your other machines.")


def _tell_what_waits(workspace: Workspace, statuses: list[RemoteStatus]) -> None:
    for each in statuses:
        for rule, obstacle in each.held_back:
            say(f"Rule {rule.id} stays on this machine, since {obstacle}.")
        if each.withheld:
            warn(
                f"Not sent, since their owner has another remote: {' '.join(each.withheld)}. "
                "To share them, add that one here too: shadowclone sync init URL"
            )
        for rule in each.waiting_guards:
            say(f"Rule {rule.id} has a new guard that does not act here: {_text(rule)}")
            say(f"    {guard_line(rule.offered_guard)}")
            say(f"    To take it: shadowclone guard on {rule.id}")
    for one, other in open_forks(workspace):
        _show_fork(workspace, one, other, (one.id, other.id))
        say("    To choose: shadowclone sync at a terminal, or shadowclone rules reject ID")


def _show_fork(workspace: Workspace, one: Rule, other: Rule, labels: tuple[str, str]) -> None:
    say("Two machines have edited one rule. Both edits are kept, until you choose:")
    for label, rule in zip(labels, (one, other), strict=True):
        say(f"  {label}  ({scope_label(workspace.paths, rule.scope)}) {_text(rule)}")
        for line in setting_lines(rule.offered_guard or rule.guard, rule.trigger):
            say(f"      {line}")


def _tell_of_staying(workspace: Workspace) -> None:
    if staying := count_staying(workspace):
        say(
            f"Kept on this machine alone: {count(staying, 'rule')} for a folder, an excluded owner "
            "or a scope with no remote. To share them, add a remote or run: "
            "shadowclone rules move ID SCOPE"
        )


def _status_json(status: RemoteStatus) -> dict[str, Any]:
    return {
        "url": status.remote.url,
        "scopes": status.remote.scopes,
        "synced_at": status.synced_at and format_instant(status.synced_at),
        "unsent": status.unsent,
        "absent": status.absent,
        "held_back": [rule.id for rule, _ in status.held_back] + status.withheld,
        "waiting_guards": [rule.id for rule in status.waiting_guards],
    }


def _text(rule: Rule) -> str:
    return one_line(redact(rule.text))
