"""Finds the guards that are on, and would still do nothing in an agent that has an install."""

from collections.abc import Iterator
from typing import NamedTuple

from shadowclone.agents.registry import hooks_of
from shadowclone.core.config.paths import Paths
from shadowclone.deliver.guards.switch import Guarded
from shadowclone.deliver.installs.records import read_installs
from shadowclone.profile.guard_lines import BLOCK, STOP, WARN


class GuardGap(NamedTuple):
    detail: str
    fix: str | None


def guard_gaps(paths: Paths, guards: list[Guarded]) -> Iterator[GuardGap]:
    on = [each for each in guards if each.state in (WARN, BLOCK)]
    installs = read_installs(paths) if on else []
    for name in dict.fromkeys(each.agent for each in installs if each.old_client):
        yield GuardGap(f"No guard acts in {name}, whose client is too old for hooks.", None)
    installs = [each for each in installs if not each.old_client]
    agents = [hooks_of(name) for name in dict.fromkeys(each.agent for each in installs)]
    everywhere = {each.agent for each in installs if not each.repo}
    for agent in agents:
        if not (agent.guards_in_repository or agent.name in everywhere):
            detail = f"No guard acts in {agent.name}, where guards need a global install."
            yield GuardGap(detail, f"shadowclone install --agent {agent.name} --global")
    silent = " and ".join(each.name for each in agents if each.guard_reply("", False) is None)
    if silent and (ids := " ".join(each.rule.id for each in on if each.state == WARN)):
        detail = f"A hook cannot warn in {silent}, so these guards do nothing there: {ids}."
        yield GuardGap(detail, f"shadowclone guard on {ids} --mode block")
    blind = " and ".join(each.name for each in agents if not each.guards_edits)
    if blind and (ids := " ".join(each.rule.id for each in on if each.guard.paths)):
        detail = f"In {blind}, these guards stop shell commands, but not its own editing tools"
        yield GuardGap(f"{detail}: {ids}.", None)
    unaware = " and ".join(each.name for each in agents if not each.sees_exit_codes)
    if unaware and (ids := " ".join(each.rule.id for each in on if each.guard.requires)):
        detail = f"A hook sees no exit code in {unaware}, so a step that failed counts as done"
        yield GuardGap(f"{detail} there: {ids}.", None)
    free = " and ".join(each.name for each in agents if not each.holds_stop)
    if free and (ids := " ".join(each.rule.id for each in on if STOP in each.guard.before)):
        detail = f"A hook cannot hold {free} as it finishes, so `before stop` does nothing there"
        yield GuardGap(f"{detail}: {ids}.", None)
