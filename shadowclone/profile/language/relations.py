"""Whether two finished rules contradict or repeat each other, judged by their demands."""

import re
from collections.abc import Hashable, Iterator
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from shadowclone.profile.language.demands import Demand, demands_of, is_foreign
from shadowclone.profile.language.terms import (
    Family,
    Terms,
    families_in,
    listed,
    possible_terms,
    root_of,
)
from shadowclone.profile.language.words import fold

_NUMBER = re.compile(r"\d+(?:\.\d+)*")
_BOUNDS = frozenset({"max", "min"})
_SIZES = frozenset(map(root_of, "length long width wide size character level".split()))
_GIT_STEPS = frozenset(map(root_of, "push merge rebase squash amend".split()))
_BARE_VERBS = _GIT_STEPS.union(map(root_of, "commit delete edit read log".split()))
_CHOOSING = r"(?:^|\b(?:use[sd]?|using|run|running|prefer|with|via|is|only|through|stick to) )[`(]*"


class Relation(StrEnum):
    CONTRADICTS = "contradicts"
    NARROWS = "narrows"
    """The first says the opposite of the second, but only under a condition of its own."""
    WIDENS = "widens"
    REPEATS = "repeats"


class _View(NamedTuple):
    """A demand as the answer to a question, such as "which package manager?"."""

    demand: Demand
    question: Terms
    conditions: Terms
    family: Family | None = None
    choice: str = ""
    number: str = ""
    bound: str = ""


def relation_of(one: str, other: str) -> Relation | None:
    """Return how two rules bear on each other, or None if both can stand."""
    if _plain(one) == _plain(other):
        return Relation.REPEATS
    # A rule that itself covers both cases has made its own exception.
    pairs = [(a, b) for a in _views(one) for b in _views(other)]
    agreed = {each.demand for a, b in pairs if _agree(a, b) for each in (a, b)}
    found = {_opposition(a, b) for a, b in pairs if not {a.demand, b.demand} <= agreed}
    for relation in (Relation.CONTRADICTS, Relation.NARROWS, Relation.WIDENS):
        if relation in found:
            return relation
    return Relation.REPEATS if agreed and _is_repeat(one, other, agreed) else None


def is_said_in(rule: str, passage: str) -> bool:
    """Return whether a passage makes every demand of a rule, whatever else it says."""
    said = {a.demand for a in _views(rule) for b in _views(passage) if _agree(a, b)}
    return bool(said) and all(e in said or e.is_contrast or not e.terms for e in demands_of(rule))


def keys_of(text: str) -> Iterator[tuple[Hashable, Hashable]]:
    """Yield the keys to file a rule under, each with the rule's stance there.

    Any rule that bears on it seeks one of those keys. Rules with one stance are much alike.
    """
    yield _plain(text), None
    for view in _views(text):
        stance = view.demand.is_wanted, view.demand.action, view.choice, view.number
        yield _firm(view.question | view.conditions), (stance, view.question, view.conditions)


def keys_sought(text: str) -> set[Hashable]:
    """Return the keys of the rules that this one may bear on, less those that only narrow it."""
    views = _views(text)
    wider = (_firm(view.question) for view in views)
    return {_plain(text), *wider, *(_firm(view.question | view.conditions) for view in views)}


def may_bear_on(text: str, others: list[str]) -> list[bool]:
    """Return, quickly, whether each of many rules is worth comparing with this one."""
    questions = {view.question - listed("slight") - _BOUNDS for view in _views(text)}
    needs = {frozenset(term for term in each if "into_" not in term) for each in questions}
    is_english, plain = not is_foreign(text), _plain(text)

    def is_near(other: str) -> bool:
        terms = possible_terms(other)
        if is_english and other.isascii():
            return any(need <= terms for need in needs) or other.casefold() == plain
        if is_english and not is_foreign(other):
            return any(need <= terms for need in needs) or _plain(other) == plain
        folded = " ".join(map(fold, other.split()))
        return any(all(t in terms or t[:3] in folded for t in need) for need in needs)

    return [is_near(other) for other in others]


def _plain(text: str) -> str:
    return " ".join(text.casefold().split()).rstrip(".")


def _firm(terms: Terms) -> Terms:
    return terms - listed("slight") or terms


@lru_cache(maxsize=20_000)
def _views(text: str) -> tuple[_View, ...]:
    return tuple(view for each in demands_of(text) if each.terms for view in _views_of(each))


def _views_of(demand: Demand) -> Iterator[_View]:
    terms, conditions = demand.terms, demand.limits | demand.occasion
    yield _View(demand, terms, conditions)
    numbers = frozenset(filter(_NUMBER.fullmatch, terms | demand.limits))
    families = families_in(terms | demand.limits)
    purposes = frozenset().union(*(family.purposes for family in families))
    if len(numbers) == 1:
        bound = min((terms | demand.limits) & _BOUNDS, default="")
        if demand.is_wanted or bound:
            # "Never more than 80" is "at most 80".
            bound = bound if demand.is_wanted else min(_BOUNDS - {bound})
            left_out = numbers | _BOUNDS | _SIZES | purposes
            question = terms - left_out
            if "spac" in terms or (question <= {"indent"} and "indent" in terms | conditions):
                question, left_out = question - {"spac", "indent"} | {"spac"}, left_out | {"indent"}
            if not question and terms & (_SIZES | _BOUNDS):
                question = frozenset({"lin"})
            question = question or conditions - left_out
            yield _View(
                demand, question, conditions - left_out - question, None, "", min(numbers), bound
            )
    for family in families:
        chosen = family.members & (terms | demand.limits if family.kind == "manners" else terms)
        # Ruff both lints and formats, and "ruff for linting" is no choice of formatter.
        other_uses = frozenset().union(*(each.purposes for each in families_in(chosen)))
        if conditions & other_uses and not conditions & family.purposes:
            continue
        if len(chosen) != 1 or (demand.is_contrast and not family.members & terms):
            continue
        left_out = chosen | family.purposes | numbers
        question, rest = terms - left_out | {family.name}, conditions - left_out
        yield _View(demand, question, rest, family, min(chosen))
        # To run a tool for anything, at any time, is to choose it. A ban may be on one use only.
        is_run = family.kind == "tools" and re.search(_CHOOSING + min(chosen), demand.words.lower())
        if demand.is_wanted and is_run and (len(question) > 1 or demand.occasion):
            places = demand.limits - left_out
            yield _View(demand, frozenset({family.name}), places, family, min(chosen), bound="any")


def _alike(one: Terms, other: Terms) -> bool:
    """Return whether two sets of terms are the same, but for slight additions to one."""
    fewer, more = sorted((one, other), key=len)
    if len(fewer) == 1 and fewer <= _BARE_VERBS:
        return one == other  # "Never commit specs" is far less than "never commit".
    return fewer <= more and more - fewer <= listed("slight")


def _comparable(one: _View, other: _View) -> bool:
    a, b = one.demand, other.demand
    if one.family != other.family or bool(one.number) != bool(other.number):
        return False
    # "Keep it short" depends on its heading. A tool, or a step in git, does not.
    is_plain = a.terms & _GIT_STEPS or (one.family and one.family.kind == "tools")
    is_shared = a.topics & (b.topics | b.terms) or b.topics & a.terms
    if a.topics and b.topics and not (is_shared or is_plain):
        return False
    if one.family or one.number or a.action == b.action or "run" not in (a.action, b.action):
        return True
    # To write tests is not to run them, but to use a command is to run it.
    return "writ" not in (a.action, b.action)


def _same_case(one: _View, other: _View) -> bool:
    mine, theirs = one.question | one.conditions, other.question | other.conditions
    return _alike(mine, theirs) and (
        # "Tests for functions" narrows tests, where "function tests" may not.
        bool(_firm(mine) & _firm(one.question) & other.question) or not one.demand.occasion
    )


def _agree(one: _View, other: _View) -> bool:
    a, b = one.demand, other.demand
    if not (_comparable(one, other) and _same_case(one, other)) or "any" in (
        one.bound,
        other.bound,
    ):
        return False
    if a.excepted != b.excepted or {a.order, b.order} == {"before", "after"} or _is_reversed(a, b):
        return False
    if one.number:
        return one.number == other.number and {one.bound, other.bound} != _BOUNDS
    numbers = [set(filter(_NUMBER.fullmatch, each.terms)) for each in (a, b)]
    if one.family and not a.is_wanted and not _alike(a.terms, b.terms):
        return False  # "Never `npm install`" is less than "never npm".
    return a.is_wanted == b.is_wanted and one.choice == other.choice and numbers[0] == numbers[1]


def _is_reversed(one: Demand, other: Demand) -> bool:
    """Return whether one says "A before B", and the other "B before A"."""
    is_swapped = _alike(one.terms, other.occasion) and _alike(one.occasion, other.terms)
    return bool(one.order) and one.order == other.order and is_swapped and one.terms != other.terms


def _opposition(one: _View, other: _View) -> Relation | None:
    a, b = one.demand, other.demand
    if not _comparable(one, other) or a.excepted & other.conditions or b.excepted & one.conditions:
        return None
    is_apart = {a.order, b.order} == {"before", "after"}
    # A thing can be run both before and after, but is written only once.
    is_reordered = _is_reversed(a, b) or (is_apart and a.action == b.action == "writ")
    if is_reordered and a.is_wanted and b.is_wanted and _same_case(one, other):
        return Relation.CONTRADICTS
    if is_apart or not _answers_differ(one, other):
        return None
    if _same_case(one, other):
        return Relation.CONTRADICTS
    if not _alike(one.question, other.question) or (one.conditions and other.conditions):
        return None
    narrow, wide = (a, b) if one.conditions else (b, a)
    if wide.is_contrast and not one.family:
        return None  # "Rebase, rather than merge" does not forbid every merge.
    is_absolute = not (wide.is_wanted or wide.is_contrast or wide.excepted)
    if is_absolute and narrow.is_wanted and narrow.order and not narrow.limits:
        return Relation.CONTRADICTS  # "Never run the tests" leaves no time to run them.
    return Relation.NARROWS if one.conditions else Relation.WIDENS


def _answers_differ(one: _View, other: _View) -> bool:
    a, b = one.demand, other.demand
    if one.number:
        if {one.bound, other.bound} != _BOUNDS:
            return one.number != other.number
        least, most = sorted((one, other), key=lambda view: view.bound == "max")
        return [*map(int, least.number.split("."))] > [*map(int, most.number.split("."))]
    if one.choice != other.choice:
        return a.is_wanted and b.is_wanted
    if a.is_wanted == b.is_wanted:
        return False
    ban, wish = (b, a) if a.is_wanted else (a, b)
    # A ban on one use of a choice leaves the others: "never `npm install`" and "use npm".
    return one.family is None or _firm(ban.terms) <= wish.terms | wish.limits


def _is_repeat(one: str, other: str, agreed: set[Demand]) -> bool:
    """Return whether two rules agree in all but what one of them adds to explain itself."""
    left = []
    for text in (one, other):
        demands = [each for each in demands_of(text) if each.terms]
        senses = {each.is_wanted for each in demands if each in agreed}
        left.append([each for each in demands if each not in agreed and not each.is_contrast])
        # "Never use var; use const" adds only the other side of the same coin.
        if any(each.is_wanted in senses for each in left[-1]):
            return False
    return not all(left)
