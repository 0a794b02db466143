"""Divides one message into the user's own words and what is set aside."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from shadowclone.learn.authorship.asides import PARAGRAPH_BREAK, Aside, Reason, blanked
from shadowclone.learn.authorship.documents import foreign_parts, known_parts
from shadowclone.learn.authorship.machine_output import printed_parts
from shadowclone.learn.authorship.passages import Passage, kept_passages, passages_of
from shadowclone.learn.authorship.recurrence import SNIPPET, Block
from shadowclone.learn.authorship.tags import tagged_parts
from shadowclone.profile.language.sentences import FENCE

_EACH_END = 5000
_TRIPLE_QUOTED = re.compile(r'""".*?(?:"""|\Z)', re.DOTALL)
_SEVERAL_SENTENCES = re.compile(r"[.!?]\s+\S|[\n。！？]\s*+\S|.{140}")


class MessageContext(msgspec.Struct, array_like=True, frozen=True):
    """What the rest of the history shows about one message."""

    echoed: list[int] = []
    """The passages that an agent wrote earlier."""
    blocks: list[Block] = []


class Composition(NamedTuple):
    """A message, with the stretches of it that the user did not compose marked as asides."""

    text: str
    asides: list[Aside]
    passages: list[Passage]
    """The sentences that might recur, as hashes. Empty for a single short sentence."""
    snippet: str = ""
    """The part of the user's words that they paste again and again."""
    doubtful: tuple[tuple[int, str], ...] = ()
    """The anchor and text of each block that may be a snippet or a wrapper."""

    def words(self, keeping: Reason | None = None) -> str:
        """Return what the user composed, with a blank line where something was cut out."""
        if not self.asides:
            return self.text
        left = blanked(self.text, (each for each in self.asides if each.reason is not keeping))
        return PARAGRAPH_BREAK.sub("\n\n", left).strip() if any(map(str.isalnum, left)) else ""

    @property
    def reason(self) -> Reason | None:
        """The reason that covers most of the text set aside, or None if there is none."""
        if not self.asides:
            return None
        sizes: Counter[Reason] = Counter()
        for start, end, reason in self.asides:
            sizes[reason] += end - start
        return max(sizes, key=sizes.__getitem__, default=None)


def encode_context(context: MessageContext) -> bytes:
    """Return the context as bytes to store: empty if nothing is known, as for most messages."""
    return msgspec.msgpack.encode(context) if context.echoed or context.blocks else b""


def decode_context(stored: bytes | None) -> MessageContext:
    return msgspec.msgpack.decode(stored, type=MessageContext) if stored else MessageContext()


def composition_of(
    text: str, sent_by: str | None = None, stored: bytes | None = None
) -> Composition:
    """Divide a message into the user's own words and asides.

    `sent_by` and `stored` are an event's `sent_by` and `context`.
    """
    if sent_by:
        return Composition(text, [Aside(0, len(text), Reason(sent_by))], [])
    asides, left = _by_layout(text)
    if not _SEVERAL_SENTENCES.search(left.strip()):
        return Composition(text, asides, [])
    located, context = list(passages_of(left)), decode_context(stored)
    asides += (Aside(s, e, Reason.AGENT) for s, e, each in located if each.whole in context.echoed)
    snippet, doubtful = [], []
    for verdict, anchor, wholes in context.blocks:
        spans = [(start, end) for start, end, each in located if each.whole in wholes]
        sentences = [text[start:end] for start, end in spans]
        if verdict == SNIPPET:
            snippet += sentences
            continue
        asides += (Aside(start, end, Reason(verdict)) for start, end in spans)
        doubtful += [(anchor, "\n".join(sentences))] if verdict == Reason.RECURRING else []
    passages = kept_passages([each for *_, each in located])
    return Composition(text, asides, passages, "\n".join(snippet), tuple(doubtful))


def _by_layout(text: str) -> tuple[list[Aside], str]:
    """Return the asides that the message shows by itself, and the text with them blanked."""
    asides: list[Aside] = []
    for finder in (known_parts, _fenced_parts, _middle, tagged_parts, printed_parts, foreign_parts):
        if found := [each for each in finder(text) if each.end > each.start]:
            asides += found
            text = blanked(text, found)
    return asides, text


def _fenced_parts(text: str) -> Iterator[Aside]:
    if "```" in text or "~~~" in text:
        yield from (Aside(*each.span(), Reason.CODE) for each in FENCE.finditer(text))
    elif '"""' in text:
        yield from (Aside(*each.span(), Reason.QUOTATION) for each in _TRIPLE_QUOTED.finditer(text))


def _middle(text: str) -> Iterator[Aside]:
    """Yield the middle of a huge paste as an aside.

    Only its two ends are then looked at, so that its size costs little.
    """
    if len(text) - text.count("\n") > 6 * _EACH_END:
        start = max(text.find("\n", _EACH_END, 2 * _EACH_END), _EACH_END)
        end = text.rfind("\n", -2 * _EACH_END, -_EACH_END)
        yield Aside(start, end if end > 0 else len(text) - _EACH_END, Reason.DOCUMENT)
