"""Judges a batch of messages. This runs in worker processes, so it imports little."""

import zlib
from functools import lru_cache
from typing import NamedTuple

import msgspec

from shadowclone.agents.protocols.events import TextRef
from shadowclone.learn.authorship.composition import composition_of
from shadowclone.learn.habits.practices import practices
from shadowclone.learn.signals.assess import Assessment, assess_composition
from shadowclone.transcripts.gate import resolve_redacted


class Unjudged(NamedTuple):
    """A pointer to a message that waits to be judged, with its event's sender and context."""

    ref: TextRef
    sent_by: str | None
    context: bytes | None


class Judgement(NamedTuple):
    """The assessment of one message, with what was set aside and its passages."""

    assessment: Assessment
    aside: str | None
    """Why any of the message is set aside."""
    words: str | None
    """The user's own words that remain. None if nothing is set aside."""
    passages: bytes | None


def judge_message(text: str, sent_by: str | None = None, context: bytes | None = None) -> Judgement:
    """Set aside what the user did not compose in a message, and assess the rest."""
    composition = composition_of(text, sent_by, context)
    reason, passages = composition.reason, composition.passages
    return Judgement(
        assess_composition(composition),
        reason and reason.value,
        composition.words() if reason else None,
        msgspec.msgpack.encode((zlib.crc32(text.encode()), passages)) if passages else None,
    )


# Short messages such as "continue" make up much of any history.
_SHORT = 300
_judge_short = lru_cache(maxsize=32_768)(judge_message)


def load_language() -> None:
    """Load the cues and patterns that the first message would otherwise wait for."""
    judge_message("Ready.")
    for practice in practices().values():
        practice.spaced.search("")


def judge_batch(batch: list[Unjudged]) -> list[Judgement | None]:
    """Read and judge each message, and return the judgements in the same order.

    The judgement is None if the message's transcript has gone or changed since it was indexed.
    """
    texts = resolve_redacted([each.ref for each in batch])
    return [
        (_judge_short if len(text) < _SHORT else judge_message)(text, *each[1:]) if text else None
        for each, text in zip(batch, texts, strict=True)
    ]
