"""Turns the clauses and requests of one sentence into statements, each a piece of evidence."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from shadowclone.agents.protocols.events import stable_hash
from shadowclone.core.redact.secrets import PLACEHOLDER
from shadowclone.core.text import one_line
from shadowclone.learn.habits.asks import Ask, stance_of
from shadowclone.learn.habits.practices import plain_form
from shadowclone.learn.habits.steps import STEP
from shadowclone.learn.signals.firmness import (
    MAX_RULE_CHARACTERS,
    Firmness,
    describes_product,
    is_report,
)
from shadowclone.profile.language.clauses import Clause
from shadowclone.profile.language.lexicon import Lexicon, lexicon, lexicon_for
from shadowclone.profile.language.likeness import distinctive
from shadowclone.profile.language.meaning import meaning_of
from shadowclone.profile.language.references import stands_alone
from shadowclone.profile.language.words import split_words

BLOCK = "block:"
"""The prefix of the topic of a recurring block that may be a snippet or a wrapper."""

_LONGEST_BLOCK = 600
_PLEASE = re.compile(r"(?<=\w),? (?:please|pls|plz|thanks|ok|okay)$", re.IGNORECASE)
_PART = re.compile(r"(?:[^,;，、]|[,;](?! ))+")


class Statement(NamedTuple):
    """A clause or request, on its way to being stored as evidence."""

    text: str
    score: float
    force: Firmness
    says_global: bool = False
    topic: str | None = None
    occasion: str | None = None
    fragment: bool = False

    @property
    def digest(self) -> int:
        """Return a hash that repeats of the statement share, even before its words are kept."""
        if self.topic and (self.fragment or self.topic.startswith(STEP)):
            return stable_hash(self.topic)
        if self.force is Firmness.ECHO:
            meaning = meaning_of(self.text)
            return stable_hash(sorted(meaning.wanted), sorted(meaning.unwanted))
        return stable_hash(self.text, self.topic) if self.topic else stable_hash(self.text)


def statement_of(
    clause: Clause, force: Firmness, score: float, is_likely: bool, spoken: Lexicon
) -> Statement | None:
    """Return the clause as a statement, or None if it is no evidence for a rule.

    `is_likely` says whether the score passes for a preference.
    """
    if force is Firmness.WEAK:
        if len(clause.text) > MAX_RULE_CHARACTERS or "temporary" in clause.cues:
            return None
        if clause.is_question or "idiom" in clause.heads or is_report(clause):
            return None
        if not is_likely or describes_product(clause, spoken):
            if not _may_echo(clause, spoken):
                return None
            force = Firmness.ECHO
    text = _capitalised(_PLEASE.sub("", one_line(clause.text)))
    if not distinctive(meaning_of(text).terms):
        return None
    if not stands_alone(text):
        is_evidence = force >= Firmness.DIRECTIVE
        return Statement(text, score, Firmness.DIRECTIVE, fragment=True) if is_evidence else None
    return Statement(text, score, force, "everywhere" in clause.cues and force is Firmness.EXPLICIT)


def with_asks(sentence: str, said: list[Statement], asks: list[Ask]) -> Iterator[Statement]:
    """Merge a sentence's statements with its requests, and yield one for each thing said.

    So a clause never supports two rules.
    """
    is_stated = any(each.force >= Firmness.DIRECTIVE and not each.fragment for each in said)
    asks = [ask for ask in asks if not (ask.is_hint and is_stated)]
    spent: set[Ask] = set()
    for statement in said:
        inside = [ask for ask in asks if ask.is_hint or ask.words in plain_form(statement.text)]
        if not inside:
            yield statement
        elif statement.force >= Firmness.DIRECTIVE and not statement.fragment:
            spent.update(inside)
            if len(inside) == 1 and _is_instance(statement, inside[0]):
                yield statement._replace(topic=inside[0].topic, occasion=inside[0].occasion)
            elif statement.force is Firmness.EXPLICIT or len(inside) == 1:
                yield statement
            else:
                spent.difference_update(inside)
    for ask in asks:
        if ask not in spent and (quote := _quote(sentence, ask)):
            unpointed = (
                Firmness.ECHO if ask.is_hint or ask.topic.startswith(STEP) else Firmness.WEAK
            )
            pointed = Firmness.WEAK if ask.is_hint else Firmness.DIRECTIVE
            force = pointed if ask.is_pointed else unpointed
            yield Statement(quote, 0.0, force, False, ask.topic, ask.occasion, fragment=True)


def block_statement(anchor: int, block: str) -> Statement:
    """Return a weak statement that quotes a recurring block, without its redacted sentences."""
    sentences = [each for each in block.split("\n") if PLACEHOLDER not in each]
    text = one_line(" ".join(s if s[-1] in ".!?:。！？" else f"{s}." for s in sentences))
    if len(text) > _LONGEST_BLOCK:
        text = text[: max(text.rfind(". ", 0, _LONGEST_BLOCK) + 1, 0) or _LONGEST_BLOCK]
    return Statement(text, 0.0, Firmness.WEAK, topic=f"{BLOCK}{anchor:x}")


def _may_echo(clause: Clause, spoken: Lexicon) -> bool:
    """Return whether it is a sentence in a language that our cues cover thinly or not at all."""
    if spoken.language == "en" or len(meaning_of(clause.text).terms) < 3:
        return False
    english = lexicon("en")
    known = sum(
        word in english.cues.following or word in english.heads.following for word in clause.words
    )
    is_prose = spoken.unspaced or clause.text.count(" ") >= 2
    return is_prose and 3 * known < len(clause.words) and "/" not in clause.text


def _is_instance(statement: Statement, ask: Ask) -> bool:
    """Return whether the request's habit can absorb the statement, and lose nothing of it."""
    is_plain = stance_of(statement.text) == (ask.topic, True)
    if is_plain or statement.force is Firmness.EXPLICIT:
        return is_plain
    meaning, before = meaning_of(statement.text), plain_form(statement.text).partition(ask.words)[0]
    is_main_verb = not distinctive(meaning_of(before).terms) or len(before.split()) <= 2
    return is_main_verb and not (meaning.wanted and meaning.unwanted)


def _quote(sentence: str, ask: Ask) -> str | None:
    """Return the sentence as a quote, or else its part that asks, or None if neither is fit.

    A quote is short, and never holds the placeholder of a redacted secret.
    """
    parts = (part for part in _PART.findall(sentence) if ask.words in plain_form(part))
    fitting = (
        each
        for each in (sentence, *parts)
        if len(each) <= MAX_RULE_CHARACTERS and PLACEHOLDER not in each
    )
    return one_line(next(fitting, "")) or None


def _capitalised(text: str) -> str:
    """Capitalise the first word, unless it is a name such as "pnpm" or "src/app"."""
    words = split_words(text)
    spoken = lexicon_for(text, [word.text for word in words])
    first = words[0].text if words else ""
    is_plain = first in spoken.common or first in spoken.heads.following
    return text[0].upper() + text[1:] if is_plain else text
