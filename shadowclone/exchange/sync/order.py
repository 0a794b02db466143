"""Agrees on the order of rules, which matters since the lower of two that disagree wins."""

from collections import defaultdict
from collections.abc import Iterable

from shadowclone.core.config.paths import Paths
from shadowclone.exchange.sync.records import Record, State
from shadowclone.profile.compiled import CompiledProfile


def own_order(paths: Paths) -> dict[str, list[str]]:
    """Return the ids of each scope's rules, as its file has them."""
    compiled = CompiledProfile(paths)
    return {scope: [rule.id for rule in compiled.stored(scope)] for scope in compiled.scopes}


def merged_order(
    ours: dict[str, list[str]], remote: Iterable[Record], earlier: list[str]
) -> list[str]:
    """Return every id in order. The remote's holds, unless the user has moved bullets here."""
    theirs, places = defaultdict(list), {key: number for number, key in enumerate(earlier)}
    for record in remote:
        if record.state == State.ACTIVE:
            theirs[record.scope].append(record.id)
    order = []
    for scope in sorted({*ours, *theirs}):
        here, shared = ours.get(scope, []), set(theirs[scope])
        # A bullet that is new, and stands above an older one, was put there by hand.
        known = [key for key in here if key in shared or key not in places]
        numbers = [places.get(key, len(places)) for key in known]
        order += [*here, *theirs[scope]] if numbers != sorted(numbers) else [*theirs[scope], *here]
    return list(dict.fromkeys(order))
