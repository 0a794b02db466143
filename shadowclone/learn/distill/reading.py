"""A reading: one call that shows a model one owner's own words, and asks for observations."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

import msgspec

from shadowclone.agents.protocols.engine import Question, estimate_tokens
from shadowclone.core.clock import format_instant
from shadowclone.engine.prompts import as_data, build_question
from shadowclone.engine.truncation import CHECK_WORD_TOKENS, with_check_words

MOST_MESSAGES = 300
"""In one call. With more, a model passes over what was said only a few times."""

_LONGEST_MESSAGE = 2000
_SHORTEST_REPEAT = 40
_SENTENCE = re.compile(r".+?(?:[.!?]+\s+|[。！？]+\s*|\n\s*|\Z)", re.DOTALL)
_SESSION_TOKENS = 8


class Message(NamedTuple):
    """What the user composed of one message, redacted."""

    key: int
    place_id: int
    at: int
    session: int
    typed: str


class Quote(msgspec.Struct):
    message: str
    quote: str
    says: Literal["once", "always", "everywhere"] = "once"


class Observation(msgspec.Struct):
    text: str
    quotes: list[Quote]


class Observations(msgspec.Struct):
    check_words: list[str]
    observations: list[Observation]


@dataclass
class Line:
    """A message as it is sent: without the sentences that an earlier line has."""

    message: Message
    typed: str
    repeats: list[Message] = field(default_factory=list)
    """The messages that were shortened or left out in its favour."""


class Reading:
    def __init__(self, owner: str, messages: list[Message], room: int) -> None:
        self.owner, self.messages, self.room = owner, messages, room

    @cached_property
    def lines(self) -> dict[str, Line]:
        """The messages in session order, by an id that means nothing outside this call."""
        starts: dict[int, int] = {}
        for message in sorted(self.messages, key=lambda each: each.at):
            starts.setdefault(message.session, message.at)
        first: dict[str, Line] = {}
        lines = []
        for message in sorted(self.messages, key=lambda m: (starts[m.session], m.session, m.at)):
            line = Line(message, "")
            for key, sentence in _pieces(message.typed):
                host = first.setdefault(key, line) if key else line
                if host is line:
                    line.typed += sentence
                elif message not in host.repeats[-1:]:
                    host.repeats.append(message)
            line.typed = line.typed.strip()
            lines += [line] if line.typed else []
        return {f"m{number}": line for number, line in enumerate(lines, 1)}

    @cached_property
    def question(self) -> Question:
        sessions: dict[int, list[dict[str, Any]]] = defaultdict(list)
        days: dict[int, str] = {}
        for name, line in self.lines.items():
            repeated = {"repeated": len(line.repeats)} if line.repeats else {}
            sessions[line.message.session].append({"id": name, "typed": line.typed, **repeated})
            days.setdefault(line.message.session, format_instant(line.message.at)[:10])
        shown = [(days[number], lines) for number, lines in sessions.items()]
        return with_check_words(build_question(__package__, "read", Observations, sessions=shown))


def shortened(words: str) -> str:
    """People put what they want at the start of a long message or at its end, so both are kept."""
    half = _LONGEST_MESSAGE // 2
    return words if len(words) <= _LONGEST_MESSAGE else f"{words[:half]}\n[...]\n{words[-half:]}"


def packed(
    owner: str, messages: list[Message], room: int, most: int = MOST_MESSAGES
) -> Iterator[Reading]:
    """Share the messages, in the order given, among calls of about `room` tokens at most."""
    empty = Reading(owner, [], room).question.tokens + CHECK_WORD_TOKENS
    most = math.ceil(len(messages) / (math.ceil(len(messages) / most) or 1))
    taken: list[Message] = []
    seen: set[str | int] = set()
    size = empty
    for message in messages:
        if taken and (size + _cost(message, seen) > room or len(taken) == most):
            yield Reading(owner, taken, room)
            taken, seen, size = [], set(), empty
        size += _cost(message, seen)
        taken.append(message)
        seen.update([message.session, *(key for key, _ in _pieces(message.typed) if key)])
    if taken:
        yield Reading(owner, taken, room)


def _cost(message: Message, seen: set[str | int]) -> int:
    new = "".join(sentence for key, sentence in _pieces(message.typed) if key not in seen)
    line = as_data({"id": "m100", "typed": new}) if new else '"repeated": 1'
    return estimate_tokens(line) + _SESSION_TOKENS * (message.session not in seen)


def _pieces(typed: str) -> list[tuple[str, str]]:
    """Return each sentence with the key by which a repeat is known, or none for a short one."""
    sentences = _SENTENCE.findall(typed)
    keys = [" ".join(each.casefold().split()) for each in sentences]
    if all(len(key.encode()) < _SHORTEST_REPEAT for key in keys):
        return [(" ".join(keys), typed)]
    return [
        (key if len(key.encode()) >= _SHORTEST_REPEAT else "", sentence)
        for key, sentence in zip(keys, sentences, strict=True)
    ]
