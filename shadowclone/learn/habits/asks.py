"""Finds what a sentence asks for, and when."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from shadowclone.learn.habits.practices import (
    plain_form,
    practice_worded,
    practices,
    practices_hinted_at,
    practices_in,
)
from shadowclone.learn.habits.steps import steps_in
from shadowclone.profile.language.likeness import distinctive
from shadowclone.profile.language.meaning import meaning_of
from shadowclone.profile.language.triggers import OCCASIONS, stated_occasion

UNNAMED = "unnamed"
"""The topic of "run it", until the agent's next command shows what that was."""

_LONGEST = 600
_LONGEST_HINT = 140
# The words of a practice also turn up in features, reports, refusals and questions of fact.
_NO_REQUEST = re.compile(
    r"\b(?:button|page|screen|field|modal|tab|endpoint|widget|parser|generator|bot|action|config\w*"
    r"|component|dropdown|is (?:fine|ok|okay)|doesnt matter|for now|never mind"
    r"|skip|dont (?:bother|worry)|no need to|ignore (?:the|this|that))\b"
    r"|^(?:fyi )?(?:i|ive|we) (?:have |just |already )*(?:\w+ed|wrote|ran|did|made|sent)\b"
    r"|\bwhy (?:did|do|would|is|are)\b(?! you (?:not|forg|skip))|\bwho (?:told|asked)\b"
    r"|^(?:what(?! do you think| about)|how|where is|who|when|explain)\b"
)
_FEATURE = re.compile(
    r"\w* (?:page|screen|component|modal|link|button|section|tab|view|widget|badge)s?\b"
)
_ONLY_ONCE = re.compile(r"\b(?:this once|this time only|just this time|just for now)\b")
_AFTERWARDS = re.compile(r"\bafter (?:you |the |we )?(?:commit|push|merg)")
_ACT_FIRST = re.compile(r"\b(?:commit|push)(?: \w+)?(?: first)?,? (?:and )?then $")
_OBJECTS = re.compile(
    r"\b(?:why (?:did|do|would|are) you|who (?:told|asked) you to) (?!not|forg|skip)"
)
_REFUSES = re.compile(
    r"(?:\b(?:dont|do not|never|no need|stop|skip|avoid|without|not to|shouldnt|should not|no more"
    r"|doesnt need|does not need|not|no(?= $)|nao|nunca|nicht|не) (?:[^\s,;]+ ){0,3}"
    r"|不要.{0,3}|不用.{0,3}|[别別].{0,2})$"
)
_REFUSED_AFTER = re.compile(
    r".{0,4}(?:ないで|なくて|不要|しない)"
    r"| (?:is |are )?(?:not |isnt |arent |un)(?:needed|necessary|required)"
)
_REMINDS = re.compile(
    r"\b(?:(?:did|have|didnt|havent) (?:you|we)|you (?:didnt|did not|havent|have not|never|still)"
    r"|forg[eo]t\w*|remember|make sure|be sure|always|every time|as usual|as always|missed"
    r"|without (?:my|me|ask\w+)|until i|unless i|i (?:didnt|did not|never) (?:ask|tell|say)\w*"
    r"|why did you|did \S+ pass|(?:there is|theres|has|have|see|still) no)\b"
    r"|忘|记得|記得|了[吗嗎]|しました[か？]"
)
_IS_STEP = re.compile(rf"{_REMINDS.pattern}|\b(?:to|on|in) the (?:pr|pull request)\b")
_TWICE_NEGATED = re.compile(r"\b(?:dont|do not|never|cant|shouldnt|no)\b.* (?:without|skip\w*) ")
_USERS_OWN_ACT = re.compile(
    r"\b(?:i|ive|ill|im|he|she|they|it|users?|which|that|who)"
    r"(?: (?:have|just|already|will|can|am|also|then|tried|to|going))* $"
    r"|\bi (?:have |just |already )*(?!need)(?:\w+ed|wrote|ran|did|made) (?:\S+ ){0,3}$"
    r"|\b(?:if|when|how (?:do|can|to)|whether|after|while) (?:i |we |you )?$"
)
_SEQUENCES = {
    name: re.compile(rf"(?:,| and| then|, and|, then)(?: then)? (?:{OCCASIONS[name].named_by})")
    for name in ("commit", "push", "pr")
}
_RUNS_IT = re.compile(r"\b(?:re-?)?run (?:it|them|that|those)\b(?! (?:by|past))")
_ADDRESS = re.compile(r"\w+://\S+")
_MOST_EXTRA_TERMS = 1


class Ask(NamedTuple):
    """A request in a sentence for a practice or a step."""

    topic: str
    """The name of a practice, a `STEP`, or `UNNAMED`."""
    words: str
    """The words that matched, in plain form."""
    occasion: str | None
    is_pointed: bool
    """Whether it says when the step is due, or that it was forgotten."""
    is_hint: bool = False
    """Whether the sentence only has the words that such a request would have."""


def asks_in(sentence: str) -> Iterator[Ask]:
    plain = plain_form(_ADDRESS.sub("", sentence[:_LONGEST]))
    named = [(practice.name, *found.span()) for practice, found in practices_in(plain)]
    if named and _ONLY_ONCE.search(plain):
        return
    if not named and len(plain) <= _LONGEST_HINT:
        hinted = practices_hinted_at(plain)
        if hinted and not _NO_REQUEST.search(plain):
            occasion = stated_occasion(plain)
            is_pointed = bool(occasion or _REMINDS.search(plain))
            yield from (Ask(each.name, plain, occasion, is_pointed, True) for each in hinted[:2])
            return
    taken = [start for _, start, _ in named]
    for step in steps_in(plain):
        end = step.start + len(step.phrase)
        is_new = not any(step.start - 12 <= start < end for start in taken)
        if is_new and (step.is_chore or stated_occasion(plain) or _IS_STEP.search(plain)):
            named.append((step.topic, step.start, end))
    if not named and (found := _RUNS_IT.search(plain)):
        named.append((UNNAMED, *found.span()))
    for topic, start, end in named:
        if _is_refused(plain, start, end) or _USERS_OWN_ACT.search(plain[:start]):
            continue
        occasion = stated_occasion(plain)
        if _FEATURE.match(plain, end) or (not occasion and _is_due_afterwards(topic, plain, start)):
            continue
        is_pointed = bool(occasion or _REMINDS.search(plain))
        yield Ask(topic, plain[start:end], occasion or _next_act(plain, end), is_pointed)


class Stance(NamedTuple):
    """The topic that a rule is about, and whether the rule is for it or against it."""

    topic: str
    is_wanted: bool


@lru_cache(maxsize=50_000)
def stance_of(text: str) -> Stance | None:
    """Return the one practice or step that a rule is for or against, if it says little else."""
    plain = plain_form(text[:_LONGEST])
    if worded := practice_worded(text):
        return Stance(worded, True)
    named = [(practice.name, *found.span()) for practice, found in practices_in(plain)]
    named = named or [(s.topic, s.start, s.start + len(s.phrase)) for s in steps_in(plain)]
    if len(named) != 1:
        return None
    topic, start, end = named[0]
    is_wanted = not _is_refused(plain, start, end)
    # A ban with one more word, such as "never run the slow tests", is an exception.
    usual = _usual_terms(topic) | (meaning_of(plain[start:end]).terms if is_wanted else set())
    extra = distinctive(meaning_of(text).terms) - usual
    return Stance(topic, is_wanted) if len(extra) <= _MOST_EXTRA_TERMS * is_wanted else None


def topic_of(text: str) -> str | None:
    stance = stance_of(text)
    return stance.topic if stance else None


@lru_cache(maxsize=1000)
def _usual_terms(topic: str) -> frozenset[str]:
    practice = practices().get(topic)
    wordings = [each.wording for each in OCCASIONS.values()]
    wordings += [practice.rule, *practice.things] if practice else []
    return frozenset[str]().union(*(meaning_of(each).terms for each in wordings))


def _is_refused(plain: str, start: int, end: int) -> bool:
    before = plain[:start]
    if _REFUSED_AFTER.match(plain, end) or (_OBJECTS.search(plain, 0, start + 8) and start):
        return True
    is_reminder = _REMINDS.search(before[-30:]) and not re.search(
        r"\balways|sure (?:not|you dont)", before
    )
    return bool(_REFUSES.search(before)) and not (is_reminder or _TWICE_NEGATED.search(before))


def _is_due_afterwards(topic: str, plain: str, start: int) -> bool:
    """Return whether the step is asked for after an act such as a commit.

    A habit is worded as due before an act, so such a request does not count towards one.
    """
    is_timed = topic not in practices() or practices()[topic].occasion
    return bool(is_timed and (_AFTERWARDS.search(plain) or _ACT_FIRST.search(plain[:start])))


def _next_act(plain: str, end: int) -> str | None:
    """Return the occasion in a request such as "lint, then commit"."""
    if "releas" in plain[end:]:
        return "release"
    found = (
        (each.start(), name) for name, p in _SEQUENCES.items() if (each := p.search(plain, end))
    )
    return min(found, default=(0, None))[1]
