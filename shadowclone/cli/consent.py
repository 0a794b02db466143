"""`init` and `sources`."""

from typing import Annotated

import typer

from shadowclone.admin import consent
from shadowclone.cli import exclusions
from shadowclone.cli.rule_changes import tell_changes
from shadowclone.cli.terminal import (
    JsonOption,
    YesOption,
    is_interactive,
    print_json,
    say,
    workspace_of,
)
from shadowclone.cli.user import user_of
from shadowclone.core.config.consent import GIT_METADATA, SKILLS
from shadowclone.core.config.targets import exclusion_named
from shadowclone.core.errors import UserError
from shadowclone.core.workspace import Workspace
from shadowclone.transcripts.sources import ADAPTERS, SOURCE_FACTS, SOURCES, adapter, detected_roots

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
    """Choose what may be read, learn from it, choose your rules, and install.

    With --yes, it allows just the sources that you name, and stops.
    """
    workspace = workspace_of(context)
    named = consent.permitted_sources(workspace.settings, source or [])
    excluded = [exclusion_named(workspace.paths, target) for target in exclude or []]
    if yes and not named:
        raise UserError("--yes allows only what you name. Add, for example: --source claude-code")
    if not yes and not is_interactive():
        raise UserError(
            "init asks for consent, and there is no terminal to ask at. "
            "Name the sources: shadowclone init --yes --source claude-code --source git-metadata"
        )
    if not yes:
        # Imported late, since `sources` shares this module and needs none of it.
        from shadowclone.cli.first_run.steps import first_run

        first_run(workspace, named, excluded)
        return
    for name in named:
        _describe(workspace, name)
    consent.set_consent(workspace, user_of(context, yes), dict.fromkeys(named, True), excluded)
    if workspace.consent.excluded:
        say()
        exclusions.show_exclusions(workspace, list(workspace.consent.excluded))
    if workspace.consent.sources.isdisjoint(ADAPTERS):
        say("\nNo transcripts are allowed, so nothing was read. See: shadowclone sources")
        return
    if GIT_METADATA not in workspace.consent.sources:
        say(f"\n{_WITHOUT_GIT}")
    for name in consent.histories_left_out(workspace.settings):
        say(f"\n{name} is worth allowing too. {SOURCE_FACTS[name].benefit}")
    say(f"\nAllowed: {', '.join(named)}. Next: shadowclone learn")


@sources.callback(invoke_without_command=True)
def show(context: typer.Context, as_json: JsonOption = False) -> None:
    """Show or change what may be read."""
    if context.invoked_subcommand:
        return
    workspace = workspace_of(context)
    allowed = workspace.consent
    if workspace.paths.database.exists():
        consent.apply_consent(workspace)
    if as_json:
        listed = [
            {
                "name": name,
                "enabled": name in allowed.sources,
                "reads": reads,
                "detected": [str(root) for root in detected_roots(name, workspace.settings)],
            }
            for name, reads in SOURCES.items()
        ]
        print_json({"sources": listed, "excluded": list(allowed.excluded)})
        return
    for name in SOURCES:
        _describe(workspace, name, "on" if name in allowed.sources else "off")
    if allowed.excluded:
        exclusions.show_exclusions(workspace, list(allowed.excluded))
    say("\nChange with: shadowclone sources enable|disable NAME, or exclude|include TARGET")


@sources.command()
def enable(context: typer.Context, names: SourceNames) -> None:
    """Allow sources to be read."""
    workspace = workspace_of(context)
    chosen = consent.switch_sources(workspace, names, on=True)
    for name in chosen:
        _describe(workspace, name, "on")
    say(f"Next: shadowclone {'skills sync' if chosen == [SKILLS] else 'learn'}")


@sources.command()
def disable(context: typer.Context, names: SourceNames) -> None:
    """Stop reading sources, and stop using what was read from them."""
    chosen = consent.switch_sources(workspace_of(context), names, on=False)
    say(f"Off: {', '.join(chosen)}. What was learned from there alone is no longer shown or used.")
    tell_changes(workspace_of(context))
    if GIT_METADATA in chosen:
        say(_WITHOUT_GIT)


for command in (exclusions.exclude, exclusions.include, exclusions.held, exclusions.place):
    sources.command()(command)


def _describe(workspace: Workspace, name: str, state: str = "") -> None:
    say(f"{name}: {state}" if state else name, bold=True)
    if name in ADAPTERS:
        found = detected_roots(name, workspace.settings)
        roots = map(workspace.paths.shorten, found or adapter(name).roots(workspace.settings)[:1])
        say(f"  {'Found' if found else 'Nothing found in'} {', '.join(roots)}")
    say(f"  Reads: {SOURCES[name]}")
    if name in ADAPTERS and SOURCE_FACTS[name].benefit:
        say(f"  Why: {SOURCE_FACTS[name].benefit}")
