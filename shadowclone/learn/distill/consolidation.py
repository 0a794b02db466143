"""A consolidation: one call that shows a model an owner's entries, and asks what the rules are."""

from collections import Counter
from functools import cached_property
from typing import Any, Literal

import msgspec

from shadowclone.agents.protocols.engine import Question, estimate_tokens
from shadowclone.core.clock import format_instant
from shadowclone.engine.prompts import as_data, build_question
from shadowclone.engine.truncation import CHECK_WORD_TOKENS, with_check_words
from shadowclone.learn.distill.entries import Entry, EntryKind
from shadowclone.learn.rules.evidence import bare
from shadowclone.learn.signals.firmness import Firmness
from shadowclone.profile.language.likeness import distinctive
from shadowclone.profile.language.meaning import meaning_of

_QUOTES_SHOWN, _QUOTE_CHARACTERS = 3, 140
_MOST_NEW = 250
"""In one call, so that the reply fits too."""


class ProposedRule(msgspec.Struct, kw_only=True):
    covers: list[str]
    text: str = ""
    when: Literal["any", "commit", "push", "pr", "merge", "release", "done"] = "any"
    path: str = ""
    replaces: str = ""
    lasting: bool = False


class Withdrawal(msgspec.Struct):
    rule: str
    reason: Literal["one_task", "product", "not_theirs", "unclear", "taken_back"] = "unclear"


class Proposals(msgspec.Struct):
    check_words: list[str]
    rules: list[ProposedRule]
    withdraw: list[Withdrawal]


class Consolidation:
    """One round. It shows as many new entries as fit, beside the old ones that are most alike."""

    def __init__(
        self, owner: str, entries: list[Entry], instructions: list[str], room: int
    ) -> None:
        self.owner, self.room = owner, room
        self._instructions = [text[: room // 2 // len(instructions)] for text in instructions]
        room -= self._question([]).tokens + CHECK_WORD_TOKENS
        new = [each for each in entries if each.is_new]
        rules = [each for each in entries if not each.is_new and each.kind != EntryKind.OBSERVATION]
        passed_over = [each for each in entries if not each.is_new and each not in rules]
        # Rules keep up to half of the room, or the rounds would each add the same ones.
        spare = room - min(room // 2, sum(map(_cost, rules)))
        self.new = _fitting(_alike_together(new), spare)[:_MOST_NEW] or new[:1]
        self.new_evidence = {each.evidence.id for entry in self.new for each in entry.said}
        self.is_last = len(self.new) == len(new)
        old = _closest_first(rules, self.new) + _closest_first(passed_over, self.new)
        shown = {*self.new, *_fitting(old, room - sum(map(_cost, self.new)))}
        counts = Counter[str]()
        self.entries: dict[str, Entry] = {}
        """By an id that means nothing outside this call."""
        for kind in EntryKind:
            for entry in (each for each in entries if each in shown and each.kind is kind):
                counts[kind] += 1
                self.entries[f"{kind}{counts[kind]}"] = entry

    @cached_property
    def question(self) -> Question:
        lines = [{"id": name, **_line(entry)} for name, entry in self.entries.items()]
        return with_check_words(self._question(lines))

    def _question(self, lines: list[dict[str, Any]]) -> Question:
        facts = {"lines": lines, "instructions": self._instructions}
        return build_question(__package__, "consolidate", Proposals, **facts)


def _line(entry: Entry) -> dict[str, Any]:
    if not entry.is_open:
        return {"text": entry.text}
    # The firmest and latest of each wording, since those decide.
    ranked = sorted(entry.said, key=lambda each: (each.evidence.force, each.turn), reverse=True)
    quotes = {bare(each.evidence.quote): each.evidence.quote or "" for each in ranked}
    shown = [quote[:_QUOTE_CHARACTERS] for key, quote in quotes.items() if key]
    line: dict[str, Any] = {
        "text": entry.text,
        "sessions": len({each.family for each in entry.said}),
        "last": format_instant(entry.said[-1].turn[0])[:10],
        "words": shown[:_QUOTES_SHOWN],
    }
    is_stated = any(w.evidence.wording and w.evidence.force == Firmness.EXPLICIT for w in ranked)
    marks = {"unchecked": entry.is_unchecked, "stated_as_a_rule": is_stated}
    return line | {name: True for name, is_so in marks.items() if is_so}


def _cost(entry: Entry) -> int:
    return estimate_tokens(as_data({"id": "o100", **_line(entry)}))


def _fitting(entries: list[Entry], room: int) -> list[Entry]:
    taken = []
    for entry in entries:
        if (room := room - _cost(entry)) < 0:
            break
        taken.append(entry)
    return taken


def _terms(entry: Entry) -> frozenset[str]:
    return distinctive(meaning_of(entry.text).terms)


def _alike_together(entries: list[Entry]) -> list[Entry]:
    """Order entries by their commonest term, so that those on one subject share a round."""
    counts = Counter(term for entry in entries for term in _terms(entry))
    return sorted(
        entries, key=lambda each: min(((-counts[t], t) for t in _terms(each)), default=(0, ""))
    )


def _closest_first(entries: list[Entry], new: list[Entry]) -> list[Entry]:
    """Words only choose what the model is shown, where not everything fits."""
    wanted = {term for entry in new for term in _terms(entry)}
    return sorted(entries, key=lambda e: -len(_terms(e) & wanted) / (len(_terms(e)) or 1))
