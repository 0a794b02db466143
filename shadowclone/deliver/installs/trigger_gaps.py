"""Finds the agents that have an install, and still cannot give a waiting rule at its moment."""

from collections.abc import Iterator

from shadowclone.agents.registry import hooks_of
from shadowclone.core.labels import count
from shadowclone.core.scope import names
from shadowclone.core.user_files import read_text
from shadowclone.core.workspace import Workspace
from shadowclone.deliver.guards.gaps import GuardGap
from shadowclone.deliver.hooks.channels import possible_triggers, served_triggers
from shadowclone.deliver.installs.path_copies import path_copies_of
from shadowclone.deliver.installs.records import Install, read_installs
from shadowclone.profile.compiled import CompiledProfile
from shadowclone.profile.compiler import compile_scopes


def trigger_gaps(workspace: Workspace) -> Iterator[GuardGap]:
    """Yield each install that lacks a hook for waiting rules, or the room to give them earlier."""
    paths, compiled = workspace.paths, CompiledProfile(workspace.paths)
    for install in read_installs(paths) if compiled.triggers() else ():
        agent, repo, name = hooks_of(install.agent), install.folder, install.label(paths)
        if install.old_client or (repo and not repo.is_dir()):
            continue
        via = "repo" if repo else "global"
        served = served_triggers(paths, agent, repo, via)
        unserved = set(possible_triggers(agent, via)).difference(served)
        if any(each[kind] for each in compiled.triggers() for kind in unserved):
            detail = f"The install for {name} lacks a hook, so waiting rules come at the start."
            yield GuardGap(detail, install.command("install"))
        elif lost := _lost(workspace, compiled, install, served):
            detail = (
                f"In {name}, {count(len(lost), 'waiting rule')} must come at the start, and there "
                f"is no room: {' '.join(sorted(lost)[:10])}{' ...' * (len(lost) > 10)}."
            )
            # A global install brings the hook, and one for a repository the files for paths.
            other = Install(install.agent, None if repo else "DIR")
            yield GuardGap(detail, other.command("install"))


def _lost(
    workspace: Workspace, compiled: CompiledProfile, install: Install, served: tuple[str, ...]
) -> set[str]:
    paths, consent = workspace.paths, workspace.consent
    if install.folder:
        chains = [consent.scopes_of(paths, install.folder).applying]
    else:
        every = sorted(compiled.scopes, key=len)
        chains = [[each for each in every if names.contains(each, scope)] for scope in every]
    filed = "\n".join(map(read_text, path_copies_of(install)))
    found = (compile_scopes(paths, consent, each, compiled, served, filed) for each in chains)
    return {rule.id for guidance in found for rule in guidance.dropped if rule.trigger}
