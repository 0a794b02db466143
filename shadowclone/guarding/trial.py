"""What guards would have stopped among past commands."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from shadowclone.guarding.switching import Guarded
from shadowclone.guards.guard import Guard
from shadowclone.guards.matching import breaches
from shadowclone.index.texts import Said
from shadowclone.scope import names


def past_matches(
    guards: list[Guarded], history: Iterable[Said], home: Path
) -> dict[str, list[Said]]:
    """By rule, and only within its scope."""

    @cache
    def applying(scope: str, folder: str) -> list[Guard]:
        places = (scope, names.local(folder))
        return [g.guard for g in guards if any(names.contains(g.rule.scope, p) for p in places)]

    matches = defaultdict(list)
    for said in history:
        found = breaches(applying(said.scope, said.folder), said.text, [], said.folder or "/", home)
        for rule_id in {guard.rule for guard, _ in found}:
            matches[rule_id].append(said)
    return matches
