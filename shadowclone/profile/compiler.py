"""Turns the profile into guidance. Nothing else does. Standard library only: hooks call it."""

from pathlib import Path
from typing import NamedTuple

from shadowclone.core.config.consent import Consent
from shadowclone.core.config.paths import Paths
from shadowclone.core.errors import UserError
from shadowclone.core.scope import names
from shadowclone.core.text import as_plain_text
from shadowclone.profile.layout import file_of
from shadowclone.profile.markdown import ProfileFile, id_for
from shadowclone.profile.standings import RuleStanding, Standings

MAX_BYTES = 16 * 1024

TITLE = "# How this user wants you to work"

_HEADER = (
    f"{TITLE}\n\n"
    "These are their standing preferences. Where two disagree, the lower one wins, "
    "and what they ask for in this session wins over both.\n"
)


class CompiledRule(NamedTuple):
    id: str
    text: str
    scope: str
    strength: float
    written: str
    """The text as the profile has it, before any secret was redacted."""


class Guidance(NamedTuple):
    """The compiled profile for one folder: its text, and the rules kept and left out."""

    text: str
    """Empty if no rule applies."""
    rules: list[CompiledRule]
    dropped: list[CompiledRule]
    """Left out for lack of room, weakest first."""
    problems: list[str]
    """Files that could not be read. The others are still compiled."""


def compile_profile(
    paths: Paths,
    consent: Consent,
    folder: Path | None,
    *,
    already: str = "",
    room: int = MAX_BYTES,
) -> Guidance:
    """Return the guidance for work in `folder`, or the global rules alone if it is None.

    It opens the profile files of that folder's scopes, `standing.json`, and with consent the
    repository's remotes. For an agent that gets it in pieces, `already` is the text of the
    other pieces, and `room` the bytes that this one may take.
    """
    scopes = [names.GLOBAL]
    if folder is not None:
        scopes = consent.scopes_of(paths, folder).applying
    whole = compile_scopes(paths, consent, scopes)
    if already or room < MAX_BYTES:
        given = set(already.splitlines())
        kept = _fit([rule for rule in whole.rules if _line(rule)[:-1] not in given], room)[0]
        return whole._replace(text=_render(kept), rules=kept)
    return whole


def compile_scopes(paths: Paths, consent: Consent, scopes: list[str]) -> Guidance:
    """Return the guidance for a list of scopes, which is given widest first."""
    rules, problems = _gather(paths, consent, scopes)
    distinct: dict[str, CompiledRule] = {}
    for rule in rules:
        distinct.setdefault(rule.text.casefold().rstrip("."), rule)
    kept, dropped = _fit(list(distinct.values()), MAX_BYTES)
    return Guidance(_render(kept), kept, dropped, problems)


def rules_in_force(paths: Paths, consent: Consent, folder: Path) -> dict[str, CompiledRule]:
    """Return each rule that applies in `folder`, by id, whether or not the guidance has room."""
    scopes = consent.scopes_of(paths, folder).applying
    return {rule.id: rule for rule in _gather(paths, consent, scopes)[0]}


def _gather(
    paths: Paths, consent: Consent, scopes: list[str]
) -> tuple[list[CompiledRule], list[str]]:
    standings, own = Standings(paths.standing, consent), _own_among(scopes)
    rules, problems = [], []
    for scope in scopes:
        try:
            bullets = ProfileFile(file_of(paths.profile, scope), scope).bullets
        except UserError as error:
            problems.append(str(error))
            continue
        for bullet in bullets:
            standing = standings.of(bullet.id)
            is_learned = bullet.provenance not in (None, "declared")
            if standing.checksum != id_for(scope, bullet.text):
                standing = RuleStanding()  # Edited or moved by hand since we last looked.
            is_placed = (standing.is_placed or not is_learned) and not standing.sources
            if (scope in own or is_placed) and not standings.is_withdrawn(standing, scope):
                text = standings.safe_text(bullet.id, scope, bullet.text, is_learned=is_learned)
                rules.append(CompiledRule(bullet.id, text, scope, standing.strength, bullet.text))
    return rules, problems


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
    for rule in sorted(rules, key=lambda each: -each.strength):
        size = len((_line(rule) + ("" if rule.scope in titled else _title(rule.scope))).encode())
        if is_full or size > room:
            dropped.append(rule)
            # One outsize rule must not take every weaker one with it.
            is_full = is_full or size < limit // 4
        else:
            room -= size
            titled.add(rule.scope)
    left_out = set(dropped)
    return [rule for rule in rules if rule not in left_out], dropped[::-1]


def _render(rules: list[CompiledRule]) -> str:
    pieces, scope = [_HEADER], None
    for rule in rules:
        if rule.scope != scope:
            pieces.append(_title(scope := rule.scope))
        pieces.append(_line(rule))
    return "".join(pieces) if rules else ""


def _title(scope: str) -> str:
    if scope == names.GLOBAL:
        return "\n## Everywhere\n\n"
    return f"\n## In {as_plain_text(scope.removeprefix(names.LOCAL))}\n\n"


def _line(rule: CompiledRule) -> str:
    return f"- {as_plain_text(rule.text)}\n"
