"""Changes what may be read, and carries each change through to the index, rules and copies."""

from collections.abc import Mapping

from shadowclone.agents.known_names import source_named
from shadowclone.core.config import edits
from shadowclone.core.config.consent import SSH_HOSTS
from shadowclone.core.config.settings import Settings
from shadowclone.core.config.targets import parse_exclusion
from shadowclone.core.errors import UserError
from shadowclone.core.user import User
from shadowclone.core.workspace import Workspace
from shadowclone.learn.curation.transaction import refresh
from shadowclone.transcripts.index.update import update_index
from shadowclone.transcripts.sources import ADAPTERS, SOURCE_FACTS, SOURCES, detected_roots


def offered_sources(settings: Settings) -> list[str]:
    """Return the sources to ask about: those that exist here, and that no policy forbids."""
    return [
        name
        for name in SOURCES
        if (name not in ADAPTERS or detected_roots(name, settings))
        and (name != SSH_HOSTS or settings.paths.ssh_config.exists())
        and not settings.consent.policy.forbidding_file("sources", name)
    ]


def histories_left_out(settings: Settings) -> list[str]:
    """Return the prompt histories that are off, though their agent's transcripts are allowed."""
    allowed = settings.consent.sources
    return [
        name
        for name in offered_sources(settings)
        if name in ADAPTERS - allowed and SOURCE_FACTS[name].history_of in allowed
    ]


def permitted_sources(settings: Settings, names: list[str]) -> list[str]:
    """Return the sources that the user has named, or raise if a policy forbids one."""
    chosen = [source_named(name) for name in names]
    for name in chosen:
        settings.consent.policy.require("sources", name)
    return chosen


def set_consent(
    workspace: Workspace, user: User, choices: Mapping[str, bool], excluded: list[str]
) -> None:
    """Store the first choices. The exclusions go in with them, so that nothing is read before."""
    permitted_sources(workspace.settings, [name for name in choices if choices[name]])
    left_out = (edits.set_excluded(workspace.paths, scope, True) for scope in excluded)
    _change(workspace, "Set consent", *left_out, edits.set_sources(choices))
    if workspace.consent.excluded:
        _index_for_exclusions(workspace, user)


def switch_sources(workspace: Workspace, names: list[str], on: bool) -> list[str]:
    """Enable or disable sources, and return their proper names."""
    chosen = permitted_sources(workspace.settings, names) if on else list(map(source_named, names))
    summary = f"{'Enable' if on else 'Disable'} {', '.join(chosen)}"
    _change(workspace, summary, edits.set_sources(dict.fromkeys(chosen, on)))
    return chosen


def add_exclusions(workspace: Workspace, user: User, scopes: list[str]) -> None:
    left_out = (edits.set_excluded(workspace.paths, scope, True) for scope in scopes)
    _change(workspace, "Change exclusions", *left_out)
    _index_for_exclusions(workspace, user)


def lift_exclusions(workspace: Workspace, scopes: list[str]) -> None:
    paths, consent = workspace.paths, workspace.consent
    for scope in scopes:
        if scope in (parse_exclusion(paths, each) for _, each in consent.policy.blocked):
            raise UserError(f"{scope} is blocked by a policy. See: shadowclone doctor")
        if scope not in consent.excluded:
            raise UserError(f"{scope} is not in the list of exclusions. See: shadowclone sources")
    _change(workspace, "Change exclusions", *(edits.set_excluded(paths, s, False) for s in scopes))


def apply_consent(workspace: Workspace) -> None:
    """Bring what is stored into line with consent, which may have been edited by hand."""
    refresh(workspace, "Follow the change of consent")


def _change(workspace: Workspace, summary: str, *changes: edits.Edit) -> None:
    workspace.configure(summary, *changes)
    apply_consent(workspace)


def _index_for_exclusions(workspace: Workspace, user: User) -> None:
    """Index what is new, since only then can it be told what an exclusion covers."""
    with user.progress() as progress:
        update_index(workspace, progress)
    apply_consent(workspace)
