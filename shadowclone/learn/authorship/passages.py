"""Reduces a message to hashes of its sentences, so that it can be compared without its text."""

import re
import zlib
from collections.abc import Iterator
from typing import NamedTuple

from shadowclone.profile.language.words import split_words

_SENTENCE = re.compile(r"[^\s](?:[^\n.!?。！？]++|[.!?](?!\s|$))*+[.!?。！？]*+")
# What a template fills in: addresses, paths, and anything with a digit.
_SLOT = re.compile(r"(?<![!-~])[!-~]*?[/\d][!-~]*+")
_SPEAKS = re.compile(
    r"\b(?:I|(?i:me|my|we|our|let'?s|yo|eu|je|nous|ich|wir|я|мы|quiero|quero))\b|[我私僕]"
)
_FILLED = re.compile(r"\d|\w/|^\W*[A-Z]\w+: ?[\w-]+\W*$")
_ORDERS = re.compile(r"\b(?:always|never|do not|don'?t)\b", re.IGNORECASE)
_EDGE_WORDS = 4
_MOST_PASSAGES = 80


class Passage(NamedTuple):
    """One sentence, as hashes and a few traits, without its text."""

    whole: int
    head: int
    tail: int
    """Hashes of its first and last few words. One of the two survives most rewordings."""
    size: int
    paragraph: int
    speaks: bool
    """Whether it says "I" or "we"."""
    is_filled: bool
    """Whether it has a label, a number or a path, as the lines that a program fills in do."""
    orders: bool
    """Whether it says "always", "never" or "do not"."""


def passages_of(text: str) -> Iterator[tuple[int, int, Passage]]:
    """Yield each sentence with its start and end."""
    paragraph = position = 0
    for sentence in _SENTENCE.finditer(text):
        paragraph += text.count("\n", position, sentence.start()) > 1
        position = sentence.end()
        said = sentence[0][:600]
        if words := [word.text for word in split_words(_SLOT.sub(" ", said))]:
            edge = _EDGE_WORDS if said.isascii() else 2 * _EDGE_WORDS
            whole, head, tail = (_hash(each) for each in (words, words[:edge], words[-edge:]))
            speaks = _SPEAKS.search(said) is not None
            traits = (speaks, bool(_FILLED.search(said)), bool(_ORDERS.search(said)))
            size = len(said.encode())
            yield *sentence.span(), Passage(whole, head, tail, size, paragraph, *traits)


def kept_passages(passages: list[Passage]) -> list[Passage]:
    """Return the passages to store: all of a short message, and the two ends of a long one.

    A wrapper stands at one end of a message, so the middle is not needed.
    """
    half = _MOST_PASSAGES // 2
    return passages if len(passages) <= _MOST_PASSAGES else passages[:half] + passages[-half:]


def _hash(words: list[str]) -> int:
    return zlib.crc32(" ".join(words).encode())
