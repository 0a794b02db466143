"""Whether two rules say the same thing, or opposite things."""

from functools import cache

from shadowclone.profile.language.lexicon import cue_file, expand, tool_names
from shadowclone.profile.language.meaning import Meaning, meaning_of, stem, stems_of

Terms = frozenset[str]

_GENERAL_WEIGHT = 0.3
_TOOL_WEIGHT = 2.0


def restates(one: Meaning, other: Meaning) -> bool:
    """Return whether two rules say the same thing."""
    same_wish, same_ban = _agree(one.wanted, other.wanted), _agree(one.unwanted, other.unwanted)
    if not (same_wish or same_ban) or contradicts(one, other):
        return False
    if same_wish and one.unwanted and other.unwanted:
        # "Use pnpm, not npm" and "use pnpm, not yarn".
        shares_ban = distinctive(one.unwanted & other.unwanted)
        return bool(shares_ban) or _are_rivals(one.unwanted, other.unwanted)
    return True


def says_all_of(one: Meaning, other: Meaning) -> bool:
    """Return whether one rule restates both the wish and the ban of another, where it has them."""
    halves = ((one.wanted, other.wanted), (one.unwanted, other.unwanted))
    return restates(one, other) and all(_agree(a, b) or not b for a, b in halves)


def resembles(one: Meaning, other: Meaning) -> bool:
    """Return whether two rules are much alike, which is looser than `restates`.

    That is enough to hold back a rule that is like a rejected one.
    """
    shared = _weigh(one.wanted & other.wanted) + _weigh(one.unwanted & other.unwanted)
    total = _weigh(one.terms) + _weigh(other.terms)
    return shared >= 1 and 2 * shared > 0.5 * total and not contradicts(one, other)


def similarity(one: Meaning, other: Meaning) -> float:
    """Return the share of their terms that two rules have in common. 0 for opposites."""
    total = _weigh(one.terms) + _weigh(other.terms)
    return (
        2 * _weigh(one.terms & other.terms) / total if total and not contradicts(one, other) else 0
    )


def contradicts(one: Meaning, other: Meaning) -> bool:
    if _opposed(one.wanted, other.unwanted) or _opposed(other.wanted, one.unwanted):
        return True
    if (
        one.order
        and other.order
        and all(one.order)
        and one.order == other.order[::-1] != other.order
    ):
        return True
    if _replaces(one, other) or _replaces(other, one):
        return True
    # "Ask before you commit" and "commit without asking".
    if distinctive(one.terms) == distinctive(other.terms) and bool(one.unwanted) != bool(
        other.unwanted
    ):
        return bool(distinctive(one.wanted & other.unwanted | other.wanted & one.unwanted))
    first, second = distinctive(one.wanted - other.wanted), distinctive(other.wanted - one.wanted)
    if len(first) != 1 or len(second) != 1:
        return False
    if "run" in one.wanted & other.wanted:
        return False  # One can run both.
    are_numbers = all(term.isdigit() for term in first | second) and one.wanted & other.wanted
    return bool(are_numbers) or _are_rivals(first, second)


def overrules(later: Meaning, earlier: Meaning) -> bool:
    """Return whether the later rule contradicts the earlier, or bans what that one asks for.

    A wish that follows a wider ban does not overrule it: it is an exception.
    """
    banned, wished = distinctive(later.unwanted), distinctive(earlier.wanted)
    covers = len(banned) > 1 and banned < wished and len(wished - banned) == 1
    # "Use ruff, not black" after "use black for formatting".
    is_name = len(banned) == 1 and (banned <= _tools() or not banned & _topics())
    if is_name and banned < wished and len(distinctive(later.wanted)) <= 1:
        covers = wished - banned <= stems_of("purposes")
    return covers or contradicts(later, earlier)


def distinctive(terms: Terms) -> Terms:
    """Return the terms without those that are too general to tell two rules apart."""
    return terms - stems_of("general")


def rivals_of(term: str) -> Terms:
    """Return the terms that choosing this one rules out, as "pnpm" rules out "npm"."""
    return _rivals().get(term, frozenset())


def _agree(one: Terms, other: Terms) -> bool:
    shared = one & other
    if not (distinctive(shared) or (shared and one == other)) or _differ_in_action(one, other):
        return False
    extra = distinctive(one ^ other)
    # One more topic makes another rule: "run the tests" and "run the tests and the linter".
    if extra & _topics():
        return False
    if distinctive(one - other) and distinctive(other - one):
        return _weigh(shared) >= 1.5 * _weigh(extra)
    return _weigh(shared) > 0.55 * max(_weigh(one), _weigh(other))


def _opposed(wanted: Terms, unwanted: Terms) -> bool:
    # Nothing short of equality: a ban with one more term is an exception, and both can hold.
    same = bool(distinctive(wanted)) and distinctive(wanted) == distinctive(unwanted)
    return same and not _differ_in_action(wanted, unwanted)


def _replaces(one: Meaning, other: Meaning) -> bool:
    """Return whether `one` bans what `other` asks for, for the same purpose.

    True of "use ruff for formatting, not black" and "use black for formatting".
    """
    return bool(one.wanted & other.wanted) and _opposed(other.wanted - one.wanted, one.unwanted)


def _differ_in_action(one: Terms, other: Terms) -> bool:
    first, second = one & stems_of("actions"), other & stems_of("actions")
    return bool(first and second and not first & second)


def _are_rivals(one: Terms, other: Terms) -> bool:
    return any(rivals_of(term) & other for term in one)


def _weigh(terms: Terms) -> float:
    general, tools = terms & stems_of("general"), terms & _tools()
    return len(terms) + len(general) * (_GENERAL_WEIGHT - 1) + len(tools) * (_TOOL_WEIGHT - 1)


@cache
def _tools() -> Terms:
    return frozenset(map(stem, tool_names()))


@cache
def _topics() -> Terms:
    phrases = expand(cue_file("topics")["cues"]["practice"])
    practices = (meaning_of(f"use {phrase}").terms for phrase in phrases if " " not in phrase)
    return frozenset(_rivals()).union(_tools(), *practices, {"after", "forc"})


@cache
def _rivals() -> dict[str, Terms]:
    rivals: dict[str, Terms] = {}
    for line in cue_file("topics")["meaning"]["rivals"].strip().splitlines():
        family = frozenset(map(stem, line.split()))
        for term in family:
            rivals[term] = rivals.get(term, frozenset()) | (family - {term})
    return rivals
