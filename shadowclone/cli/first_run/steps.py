"""Takes a user from consent to an installed profile."""

from shadowclone.admin.consent import set_consent
from shadowclone.admin.installation import install_agents, present_agents
from shadowclone.admin.repositories import find_repositories
from shadowclone.cli import views
from shadowclone.cli.deep import offer_distillation
from shadowclone.cli.exclusions import show_exclusions
from shadowclone.cli.first_run.import_offer import offer_import
from shadowclone.cli.first_run.repository_screen import choose_exclusions
from shadowclone.cli.first_run.rule_screen import switch_rules
from shadowclone.cli.first_run.source_screen import choose_sources
from shadowclone.cli.install import show_installed
from shadowclone.cli.rule_changes import tell_changes
from shadowclone.cli.terminal import say, warn
from shadowclone.cli.user import DeclinedError, OneKeyUser
from shadowclone.core.config.consent import SKILLS
from shadowclone.core.errors import UserError
from shadowclone.core.labels import count
from shadowclone.core.user import User
from shadowclone.core.workspace import Workspace
from shadowclone.flows.launch import Launcher
from shadowclone.learn.curation.actions import choose_rules
from shadowclone.learn.mirror import Mirror, build_mirror, mark_told
from shadowclone.skills.library.actions import sync_skills
from shadowclone.transcripts.sources import ADAPTERS


def first_run(workspace: Workspace, named: list[str], excluded: list[str]) -> None:
    """Ask for consent, learn, import, show the rules, and offer to install and to sync skills."""
    user = OneKeyUser(workspace.paths)
    _ask_for_consent(workspace, user, named, excluded)
    has_history = not workspace.consent.sources.isdisjoint(ADAPTERS)
    mirror = _learn(workspace, user) if has_history else None
    if not has_history:
        say("No transcripts are allowed, so nothing was read. See: shadowclone sources")
    if offer_import(workspace, user):
        mirror = build_mirror(workspace, (), 0)
    if mirror:
        _offer_rules(workspace, mirror)
    # Before the install, whose result is the last thing to read and decides the exit status.
    if SKILLS in workspace.consent.sources:
        _offer_sync(workspace, user)
    if mirror:
        _offer_install(workspace, user)


def _ask_for_consent(
    workspace: Workspace, user: User, named: list[str], excluded: list[str]
) -> None:
    """Store the sources and the exclusions together, once both screens are confirmed."""
    stopped = UserError("Stopped. Nothing was allowed, learned or changed.")
    if (choices := choose_sources(workspace.settings, named)) is None:
        raise stopped
    allowed = [name for name in choices if choices[name]]
    if not ADAPTERS.isdisjoint(allowed):
        found = find_repositories(workspace, user, choices, excluded)
        earlier = list(dict.fromkeys([*workspace.consent.excluded, *excluded]))
        if (chosen := choose_exclusions(workspace.paths, found, earlier)) is None:
            raise stopped
        excluded = excluded + chosen
    withdrawn = [name for name in choices if name in workspace.consent.sources - {*allowed}]
    if allowed or withdrawn or excluded:
        set_consent(workspace, user, choices, excluded)
    for title, sources in (("Allowed", allowed), ("No longer allowed", withdrawn)):
        if sources:
            say(f"{title}: {', '.join(sources)}.")
    if workspace.consent.excluded:
        show_exclusions(workspace, list(workspace.consent.excluded))
    if workspace.has_opened_database:
        tell_changes(workspace)


def _learn(workspace: Workspace, user: User) -> Mirror:
    mirror = Launcher(workspace, user).observe()
    views.warn_of_gaps(mirror)
    # The next screen shows the rules that stand, but not what became of earlier ones.
    if mirror.retired or mirror.withdrawn or mirror.reworded:
        views.show_mirror(workspace, mirror)
    else:
        read = (
            f"{count(mirror.totals.sessions, 'session')}, {count(mirror.totals.prompts, 'prompt')}"
        )
        say(f"Your history: {read}. Found {_tally(mirror)}.", bold=True)
    mark_told(workspace.database, mirror)
    if offer_distillation(workspace):
        mirror = build_mirror(workspace, (), 0)
        mark_told(workspace.database, mirror)
    return mirror


def _offer_rules(workspace: Workspace, mirror: Mirror) -> None:
    if not (mirror.active or mirror.candidates):
        say('\nNo rule was found yet. Add your own: shadowclone remember "Use uv, not pip"')
        return
    if (switched := switch_rules(workspace, mirror)) is None:
        raise UserError(
            "Stopped. What was learned is kept, and nothing was installed. "
            "To go on: shadowclone init"
        )
    if switched:
        choose_rules(workspace, switched)
        tell_changes(workspace)
        mirror = build_mirror(workspace, (), 0)
        say(f"\nThat leaves {_tally(mirror)}.")
    if views.needs_review(mirror):
        say("To edit, widen or reject the rules that wait: shadowclone review")


def _tally(mirror: Mirror) -> str:
    return f"{count(len(mirror.active), 'active rule')}, and {len(mirror.candidates):,} waiting"


def _offer_sync(workspace: Workspace, user: User) -> None:
    later = "To sync them later: shadowclone skills sync"
    say("\nSync your skills, so that each agent has all of them", bold=True)
    try:
        sync, _ = sync_skills(workspace, user, deletions=False, dry_run=False)
    except DeclinedError:
        say(later)
    except UserError as error:
        warn(f"{error}\n{later}")
    else:
        say(f"{count(len(sync.skills), 'skill')} in step.")
        for message in (*sync.notes, *sync.problems):
            warn(message)
        if left := [*sync.conflicts, *sync.held, *sync.waiting]:
            say(f"Left for you to decide: {', '.join(left)}. See: shadowclone skills sync")


def _offer_install(workspace: Workspace, user: User) -> None:
    if not (agents := present_agents(workspace.paths)):
        say("Next: shadowclone install")
        return
    say(f"\nDeliver your active rules to {', '.join(agents)}", bold=True)
    try:
        show_installed(workspace, install_agents(workspace, user, agents, None), None)
    except DeclinedError:
        say("Nothing was installed. To do it later: shadowclone install")
