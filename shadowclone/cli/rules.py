"""`rules`, `remember` and `profile`."""

from pathlib import Path
from typing import Annotated

import typer

from shadowclone.cli import views
from shadowclone.cli.terminal import JsonOption, print_json, say, warn, workspace_of
from shadowclone.core.clock import format_instant
from shadowclone.core.config.paths import Paths
from shadowclone.core.errors import UserError
from shadowclone.core.labels import count, scope_label
from shadowclone.learn.curation import actions
from shadowclone.learn.curation.transaction import refresh
from shadowclone.learn.rules.evidence import evidence_of
from shadowclone.learn.rules.inbox import listed_rules
from shadowclone.models.rules import Status
from shadowclone.profile.compiler import MAX_BYTES, compile_profile
from shadowclone.profile.language.triggers import trigger_of
from shadowclone.profile.layout import file_of
from shadowclone.profile.rules import find_rule

rules = typer.Typer()

RuleId = Annotated[str, typer.Argument(metavar="ID", help="A rule's id, or the start of it.")]
RepoOption = Annotated[
    str | None, typer.Option("--repo", metavar="DIR", help="A folder other than the current one.")
]


@rules.callback(invoke_without_command=True)
def show(
    context: typer.Context,
    everything: Annotated[
        bool, typer.Option("--all", help="Add weak candidates, and retired and rejected rules.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """List your rules, or explain or change one."""
    if context.invoked_subcommand:
        return
    workspace = workspace_of(context)
    refresh(workspace)
    with workspace.database.read() as session:
        found = listed_rules(session, workspace.clock(), everything)
    if as_json:
        print_json([views.rule_json(rule) for rule in found])
        return
    if not found:
        say('No rules yet. Run shadowclone learn, or shadowclone remember "a rule of your own"')
        return
    say(f"Your profile is in {workspace.paths.shorten(workspace.paths.profile)}")
    for status in Status if everything else (Status.ACTIVE, Status.CANDIDATE):
        having = [rule for rule in found if rule.status == status]
        views.show_rules(workspace.paths, status.capitalize(), having, None)


@rules.command()
def why(context: typer.Context, rule_id: RuleId, as_json: JsonOption = False) -> None:
    """Show a rule with dated quotes of what you said."""
    workspace = workspace_of(context)
    refresh(workspace)
    with workspace.database.read() as session:
        rule = find_rule(session, rule_id)
        said = evidence_of(session, rule.id)
    if as_json:
        evidence = [
            {
                "at": format_instant(witness.evidence.at),
                "source": witness.source,
                "session": witness.session,
                "scope": witness.place.scope,
                "quote": witness.evidence.quote or None,
            }
            for witness in said
        ]
        print_json({**views.rule_json(rule), "evidence": evidence})
        return
    say(rule.status.capitalize(), bold=True)
    views.show_rule(workspace.paths, rule)
    if trigger := trigger_of(rule.text):
        moments = [f"before {each}" for each in trigger.before] + [
            f"for {p}" for p in trigger.paths
        ]
        say(f"            applies {', '.join(moments)}", dim=True)
    if not said:
        say("\nNothing in the history that you share has been matched to it.")
        return
    lead = "This no longer counts, but was found" if said[0].evidence.withdrawn else "You said it"
    say(f"\n{lead} {count(len(said), 'time')} in {count(rule.sessions, 'session')}", bold=True)
    views.show_quotes(workspace.paths, said, None)


@rules.command()
def accept(context: typer.Context, rule_id: RuleId) -> None:
    """Make a rule active for good."""
    rule = actions.accept(workspace_of(context), rule_id)
    say(f"Active in {scope_label(workspace_of(context).paths, rule.scope)}: {rule.text}")


@rules.command()
def edit(context: typer.Context, rule_id: RuleId, text: str) -> None:
    """Reword a rule, which makes it active and yours."""
    rule = actions.accept(workspace_of(context), rule_id, text)
    say(f"Active in {scope_label(workspace_of(context).paths, rule.scope)}: {rule.text}")


@rules.command()
def reject(context: typer.Context, rule_id: RuleId) -> None:
    """Drop a rule, and do not learn it again."""
    say(f"Rejected: {actions.reject(workspace_of(context), rule_id).text}")


@rules.command()
def move(
    context: typer.Context,
    rule_id: RuleId,
    scope: Annotated[
        str | None,
        typer.Argument(
            help="global, owner, an owner such as github.com/acme, a repository or a folder."
        ),
    ] = None,
    to_global: Annotated[
        bool, typer.Option("--global", help="The same as the scope global.")
    ] = False,
) -> None:
    """Give a rule another scope. A candidate becomes active there."""
    if (scope is None) != to_global:
        raise UserError(f"Name one scope, as in: shadowclone rules move {rule_id} global")
    workspace = workspace_of(context)
    rule = actions.move(workspace, rule_id, scope or "global")
    say(f"{rule.status.capitalize()} in {scope_label(workspace.paths, rule.scope)}: {rule.text}")


def remember(
    context: typer.Context,
    text: Annotated[list[str], typer.Argument(help="The rule, in your words.")],
    everywhere: Annotated[bool, typer.Option("--global", help="For every repository.")] = False,
    repo: RepoOption = None,
) -> None:
    """Add a rule of your own, for this repository unless you say otherwise."""
    if everywhere and repo:
        raise UserError("Choose either --global or --repo.")
    workspace = workspace_of(context)
    folder = None if everywhere else folder_named(workspace.paths, repo)
    rule = actions.remember(workspace, " ".join(text), folder)
    say(f"Remembered {rule.id} for {scope_label(workspace.paths, rule.scope)}: {rule.text}")
    say(
        f"It is in {workspace.paths.shorten(file_of(workspace.paths.profile, rule.scope))}",
        dim=True,
    )


def profile(context: typer.Context, repo: RepoOption = None, as_json: JsonOption = False) -> None:
    """Print the guidance that an agent gets in this folder."""
    workspace = workspace_of(context)
    folder = folder_named(workspace.paths, repo)
    refresh(workspace)
    guidance = compile_profile(workspace.paths, workspace.consent, folder)
    if as_json:
        kept, dropped = ([rule.id for rule in each] for each in (guidance.rules, guidance.dropped))
        print_json({"text": guidance.text, "rules": kept, "dropped": dropped})
    elif guidance.text:
        say(guidance.text.removesuffix("\n"))
    else:
        warn("No active rule applies in this folder. See all of them with: shadowclone rules")
    for rule in (each for each in guidance.rules if each.text != each.written):
        warn(f"Rule {rule.id} seems to hold a secret, so agents get it redacted.")
    for rule in guidance.dropped:
        warn(f"Dropped to stay within {MAX_BYTES // 1024} KiB: {rule.id}  {rule.text[:70]}")


def folder_named(paths: Paths, name: str | None) -> Path:
    folder = paths.expand(name or ".")
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder. Name one with --repo DIR.")
    return folder
