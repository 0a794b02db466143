"""`init` and `sources`."""

from typing import Annotated

import typer

from shadowclone.agents.known_names import source_named
from shadowclone.cli import exclusions, views
from shadowclone.cli.install import install_agents, present_agents
from shadowclone.cli.learn import learn_with_progress
from shadowclone.cli.review import review_inbox
from shadowclone.cli.terminal import (
    JsonOption,
    YesOption,
    is_interactive,
    print_json,
    say,
    warn,
    workspace_of,
)
from shadowclone.core.config import edits
from shadowclone.core.config.consent import GIT_METADATA, SKILLS, SSH_HOSTS
from shadowclone.core.config.targets import exclusion_named
from shadowclone.core.errors import UserError
from shadowclone.core.workspace import Workspace
from shadowclone.learn.curation.transaction import refresh
from shadowclone.transcripts.sources import ADAPTERS, SOURCES, adapter, detected_roots

sources = typer.Typer()

SourceNames = Annotated[list[str], typer.Argument(metavar="NAME...", help=", ".join(SOURCES))]

_WITHOUT_GIT = (
    "Without git-metadata, a rule stays in the folder where you said it. With it, a rule follows "
    "its repository into every clone and worktree, and can widen to the repository's owner."
)


def init(
    context: typer.Context,
    yes: YesOption = False,
    source: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A source to allow. Repeat for more.")
    ] = None,
    exclude: Annotated[
        list[str] | None,
        typer.Option(metavar="TARGET", help="An owner, repository or folder to leave out."),
    ] = None,
) -> None:
    """Choose what may be read, learn from it, review the result, and install.

    With --yes, it allows just the sources that you name, and stops.
    """
    workspace = workspace_of(context)
    named = _permitted(workspace, source or [])
    excluded = [exclusion_named(workspace.paths, target) for target in exclude or []]
    if yes and not named:
        raise UserError("--yes allows only what you name. Add, for example: --source claude-code")
    if not yes and not is_interactive():
        raise UserError(
            "init asks for consent, and there is no terminal to ask at. "
            "Name the sources: shadowclone init --yes --source claude-code --source git-metadata"
        )
    offered = named or [
        name
        for name in SOURCES
        if (name not in ADAPTERS or detected_roots(name, workspace.settings))
        and (name != SSH_HOSTS or workspace.paths.ssh_config.exists())
        and not workspace.consent.policy.forbidder("sources", name)
    ]
    if not yes:
        say("shadowclone reads only what you allow, and keeps what it learns on this machine.\n")
    for name in offered:
        _describe(workspace, name)
    if yes:
        choices = dict.fromkeys(named, True)
    else:
        say(f"\n{_WITHOUT_GIT}\n")
        excluded += _ask_for_exclusions(workspace)
        enabled = workspace.consent.sources
        choices = {n: typer.confirm(f"Allow {n}?", default=n in enabled) for n in offered}
    left_out = (edits.set_excluded(workspace.paths, scope, True) for scope in excluded)
    _change(workspace, "Set consent", *left_out, edits.set_sources(choices))
    if workspace.consent.excluded:
        say()
        exclusions.apply_exclusions(workspace, list(workspace.consent.excluded))
    if workspace.consent.sources.isdisjoint(ADAPTERS):
        say("\nNo transcripts are allowed, so nothing was read. See: shadowclone sources")
    elif yes:
        if GIT_METADATA not in workspace.consent.sources:
            say(f"\n{_WITHOUT_GIT}")
        say(f"\nAllowed: {', '.join(named)}. Next: shadowclone learn")
    else:
        _first_run(workspace)


def _first_run(workspace: Workspace) -> None:
    say()
    mirror = learn_with_progress(workspace)
    views.show_mirror(workspace, mirror)
    if views.needs_review(mirror) and typer.confirm("Review the waiting rules now?", default=True):
        review_inbox(workspace)
    agents = present_agents(workspace)
    if agents and typer.confirm(f"Deliver your active rules to {', '.join(agents)}?", default=True):
        install_agents(workspace, agents, None, yes=True)
    else:
        say("Next: shadowclone install")


def _ask_for_exclusions(workspace: Workspace) -> list[str]:
    say("You can exclude an owner (github.com/acme), a repository or a folder (~/clients).")
    scopes = []
    while target := typer.prompt(
        "Exclude (Enter to go on)", default="", show_default=False
    ).strip():
        try:
            scopes.append(exclusion_named(workspace.paths, target))
        except UserError as error:
            warn(str(error))
    return scopes


@sources.callback(invoke_without_command=True)
def show(context: typer.Context, as_json: JsonOption = False) -> None:
    """Show or change what may be read."""
    if context.invoked_subcommand:
        return
    workspace = workspace_of(context)
    consent = workspace.consent
    if workspace.paths.database.exists():
        refresh(workspace, "Follow the change of consent")
    if as_json:
        listed = [
            {
                "name": name,
                "enabled": name in consent.sources,
                "reads": reads,
                "detected": [str(root) for root in detected_roots(name, workspace.settings)],
            }
            for name, reads in SOURCES.items()
        ]
        print_json({"sources": listed, "excluded": list(consent.excluded)})
        return
    for name in SOURCES:
        _describe(workspace, name, "on" if name in consent.sources else "off")
    if consent.excluded:
        exclusions.show_exclusions(workspace, list(consent.excluded))
    say("\nChange with: shadowclone sources enable|disable NAME, or exclude|include TARGET")


@sources.command()
def enable(context: typer.Context, names: SourceNames) -> None:
    """Allow sources to be read."""
    workspace = workspace_of(context)
    chosen = _permitted(workspace, names)
    _change(
        workspace, f"Enable {', '.join(chosen)}", edits.set_sources(dict.fromkeys(chosen, True))
    )
    for name in chosen:
        _describe(workspace, name, "on")
    say(f"Next: shadowclone {'skills sync' if chosen == [SKILLS] else 'learn'}")


@sources.command()
def disable(context: typer.Context, names: SourceNames) -> None:
    """Stop reading sources, and stop using what was read from them."""
    workspace, chosen = workspace_of(context), [source_named(name) for name in names]
    _change(
        workspace, f"Disable {', '.join(chosen)}", edits.set_sources(dict.fromkeys(chosen, False))
    )
    say(f"Off: {', '.join(chosen)}. What was learned from there alone is no longer shown or used.")
    if GIT_METADATA in chosen:
        say(_WITHOUT_GIT)


for command in (exclusions.exclude, exclusions.include, exclusions.held, exclusions.place):
    sources.command()(command)


def _permitted(workspace: Workspace, names: list[str]) -> list[str]:
    chosen = [source_named(name) for name in names]
    for name in chosen:
        workspace.consent.policy.require("sources", name)
    return chosen


def _change(workspace: Workspace, summary: str, *changes: edits.Edit) -> None:
    workspace.configure(summary, *changes)
    refresh(workspace, "Follow the change of consent")


def _describe(workspace: Workspace, name: str, state: str = "") -> None:
    say(f"{name}: {state}" if state else name, bold=True)
    if name in ADAPTERS:
        found = detected_roots(name, workspace.settings)
        roots = map(workspace.paths.shorten, found or adapter(name).roots(workspace.settings)[:1])
        say(f"  {'Found' if found else 'Nothing found in'} {', '.join(roots)}")
    say(f"  Reads: {SOURCES[name]}")
