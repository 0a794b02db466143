"""Finds the past commands that guards would have stopped."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from shadowclone.core.scope import names
from shadowclone.core.workspace import Workspace
from shadowclone.deliver.guards.breaches import breaches
from shadowclone.deliver.guards.guard import Guard
from shadowclone.deliver.guards.switch import Guarded
from shadowclone.transcripts.index.texts import EventText


def past_matches(
    guards: list[Guarded], history: Iterable[EventText], workspace: Workspace
) -> dict[str, list[EventText]]:
    """Return, by rule id, the past commands in the rule's scope that its guard matches."""
    home = workspace.paths.home
    scope_of = {each.rule.id: each.rule.scope for each in guards}
    every, scopes_at = [each.guard for each in guards], cache(workspace.consent.scopes_of)

    @cache
    def applying(scope: str, folder: str) -> list[Guard]:
        places = (scope, names.local(folder))
        return [g for g in every if any(names.contains(scope_of[g.rule], p) for p in places)]

    def holds(guard: Guard, said: EventText, where: str) -> bool:
        # The folder of a session may be gone, and only the index knows its scope.
        if said.folder and Path(where).is_relative_to(said.folder):
            return True
        return scope_of[guard.rule] in scopes_at(workspace.paths, Path(where)).applying

    matches = defaultdict(list)
    for said in history:
        found = breaches(applying(said.scope, said.folder), said.text, [], said.folder or "/", home)
        for rule_id in {guard.rule for guard, where in found if holds(guard, said, where)}:
            matches[rule_id].append(said)
    return matches
