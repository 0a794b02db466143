"""Turns the profile into guidance. Nothing else does. Standard library only: hooks call it."""

import re
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from shadowclone.core.config.consent import Consent
from shadowclone.core.config.paths import Paths
from shadowclone.core.scope import names
from shadowclone.core.scope.addresses import covers, may_cover
from shadowclone.core.text import as_plain_text
from shadowclone.profile.compiled import UNSEEN, CompiledProfile, CompiledRule

MAX_BYTES = 16 * 1024

PATHS, COMMANDS = EVERY_TRIGGER = ("paths", "before")
"""The kinds of pattern in a trigger."""

TITLE = "# How this user wants you to work"

_HEADER = (
    f"{TITLE}\n\n"
    "These are their standing preferences. Where two disagree, the lower one wins, "
    "and what they ask for in this session wins over both.\n"
)
_DUE_HEADER = "This user has standing rules for what you are doing. Keep to them from now on.\n"
_WHICH_WINS = "Each of these wins over a wider rule that disagrees.\n\n"


class Guidance(NamedTuple):
    """The compiled profile for one folder: its text, and the rules kept and left out."""

    text: str
    """Empty if no rule applies."""
    rules: list[CompiledRule]
    dropped: list[CompiledRule]
    """Left out for lack of room, weakest first."""
    problems: list[str]
    """Files that could not be read. Their last good rules stand in."""
    waiting: list[CompiledRule]
    """Left out since each is given at its moment. They take no room."""
    loaded: Sequence[CompiledRule] = ()
    """Left out since the agent reads them for itself, in the user's own files."""


def compile_profile(
    paths: Paths,
    consent: Consent,
    folder: Path | None,
    *,
    already: str = "",
    room: int = MAX_BYTES,
    waits: Collection[str] = (),
    filed: str = "",
    is_loaded: Callable[[CompiledRule], bool] | None = None,
) -> Guidance:
    """Return the guidance for work in `folder`, or the global rules alone if it is None.

    It opens the profile files of that folder's scopes, `compiled.jsonl`, and with consent the
    repository's remotes. For an agent that gets it in pieces, `already` is the text of the
    other pieces, and `room` the bytes that this one may take.

    `waits` holds the kinds of trigger at which this reader is given a rule. A rule with any other
    kind stays in the text, with its trigger in words, unless it is in `filed`: the text of the
    files that the agent loads by path. `is_loaded` tells the rules that it has from elsewhere.
    """
    scopes = [names.GLOBAL]
    if folder is not None:
        scopes = consent.scopes_of(paths, folder).applying
    whole = compile_scopes(paths, consent, scopes, None, waits, filed, is_loaded)
    return rest_of(whole, already, room)


def rest_of(whole: Guidance, already: str, room: int = MAX_BYTES) -> Guidance:
    """Return the guidance without the rules in the text `already`, and within `room` bytes."""
    if already.strip() or room < MAX_BYTES:
        given = bullets_in(already)
        kept = _fit([rule for rule in whole.rules if rule.bullet not in given], room)[0]
        return whole._replace(text=_render(kept, room), rules=kept)
    return whole


def compile_scopes(
    paths: Paths,
    consent: Consent,
    scopes: list[str],
    compiled: CompiledProfile | None = None,
    waits: Collection[str] = (),
    filed: str = "",
    is_loaded: Callable[[CompiledRule], bool] | None = None,
) -> Guidance:
    """Return the guidance for a list of scopes, which is given widest first."""
    compiled = compiled or CompiledProfile(paths)
    rules = [rule.as_given() for rule in rules_in_force(compiled, consent, scopes)]
    # Of two that say the same the lower stays, since a rule between them may disagree.
    last = {(rule.text.casefold().rstrip("."), bool(rule.trigger)): rule for rule in rules}
    staying = set(map(id, last.values()))
    opening, waiting, loaded = list[CompiledRule](), list[CompiledRule](), list[CompiledRule]()
    in_files = bullets_in(filed) if filed else ()
    unserved = [kind for kind in EVERY_TRIGGER if kind not in waits]
    for rule in (each for each in rules if id(each) in staying):
        does_wait = rule.trigger and (
            not any(map(rule.trigger.get, unserved)) or rule.bullet in in_files
        )
        is_known = rule.passages and is_loaded and is_loaded(rule)
        (loaded if is_known else waiting if does_wait else opening).append(rule)
    kept, dropped = _fit(opening, MAX_BYTES)
    return Guidance(_render(kept, MAX_BYTES), kept, dropped, compiled.problems, waiting, loaded)


def compile_due(rules: list[CompiledRule], room: int = MAX_BYTES) -> Guidance:
    """Return the text for waiting rules whose moment has come, within `room` bytes.

    The strongest is in it whatever its size. Those that are `dropped` are still to be given.
    """
    kept, dropped = _fit(rules, room)
    kept, dropped = (kept, dropped) if kept else (dropped[-1:], dropped[:-1])
    return Guidance(_joined(kept, "", _DUE_HEADER), kept, dropped, [], [])


def rules_in_force(
    compiled: CompiledProfile, consent: Consent, scopes: list[str]
) -> list[CompiledRule]:
    """Return each rule that applies in these scopes, whether or not the guidance has room."""
    own, unapplied = _own_among(scopes), unapplied_exclusions(compiled, consent)
    return [
        rule
        for scope in scopes
        for rule in compiled.rules_of(scope)
        if (scope in own or (rule.is_placed and not rule.sources))
        and not (rule.sources and _is_withdrawn(rule, consent, unapplied))
    ]


def unapplied_exclusions(compiled: CompiledProfile, consent: Consent) -> list[str]:
    """Return the exclusions that were added by hand or by a policy since the last command."""
    return [each for each in consent.excluded if each not in compiled.exclusions]


def bullets_in(guidance: str) -> set[str]:
    """Return the rules in a copy of the guidance, each as `CompiledRule.bullet` spells it."""
    return set(re.findall(r"(?m)^- .*\n(?:\n*  .*\n)*", guidance.replace("\r\n", "\n") + "\n"))


def _is_withdrawn(rule: CompiledRule, consent: Consent, unapplied: list[str]) -> bool:
    """Return whether a change of consent that no command has seen may hide a learned rule."""
    return consent.sources.isdisjoint(rule.sources) or any(
        covers(each, address)
        or may_cover(each, address)
        or (address == UNSEEN and not names.is_local(each))
        for each in unapplied
        for address in (rule.scope, *rule.addresses)
    )


def _own_among(scopes: list[str]) -> set[str]:
    """Return the scopes whose learned rules apply. A group's do not reach the owners within it."""
    hosted = [each for each in scopes if each != names.GLOBAL and not names.is_local(each)]
    inner = [a for a in hosted if not any(a != b and names.contains(a, b) for b in hosted)]
    return set(scopes) - set(hosted) | {*inner, *map(names.owner_of, inner)}


def _fit(rules: list[CompiledRule], limit: int) -> tuple[list[CompiledRule], list[CompiledRule]]:
    room = limit - len(_HEADER.encode())
    titled: set[str] = set()
    dropped: list[CompiledRule] = []
    is_full = False
    # A rule with a trigger takes only the room that is left, so it costs no agent another rule.
    for rule in sorted(rules, key=lambda each: (bool(each.trigger), -each.strength)):
        size = len((rule.bullet + ("" if rule.scope in titled else _title(rule.scope))).encode())
        if is_full or size > room:
            dropped.append(rule)
            # One outsize rule must not take every weaker one with it.
            is_full = is_full or size < limit // 4
        else:
            room -= size
            titled.add(rule.scope)
    left_out = set(map(id, dropped))
    return [rule for rule in rules if id(rule) not in left_out], dropped[::-1]


def _render(rules: list[CompiledRule], limit: int) -> str:
    # The header says as much, so a reminder under each title must not cost a rule its place.
    text = _joined(rules, _WHICH_WINS)
    return text if len(text.encode()) <= limit else _joined(rules, "")


def _joined(rules: list[CompiledRule], reminder: str, header: str = _HEADER) -> str:
    pieces, scope = [header], None
    for rule in rules:
        if rule.scope != scope:
            pieces += [_title(scope := rule.scope), reminder * (scope != names.GLOBAL)]
        pieces.append(rule.bullet)
    return "".join(pieces) if rules else ""


def _title(scope: str) -> str:
    if scope == names.GLOBAL:
        return "\n## Everywhere\n\n"
    return f"\n## In {as_plain_text(scope.removeprefix(names.LOCAL))}\n\n"
