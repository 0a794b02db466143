"""Splits text into comparable words, in any script."""

import re
import unicodedata
from functools import lru_cache

import msgspec

KANA = "\u3040-\u30ff"
HAN = "\u3400-\u9fff"
# Vowel signs are not word characters to `re`, which would cut Indic and Thai words apart.
_LETTER = rf"(?:[^\W{KANA}{HAN}]|[\u0300-\u036f\u0900-\u0963\u0966-\u0e7f])"
_WORD = re.compile(rf"[{KANA}{HAN}]|(?:--)?{_LETTER}++(?:['’.-]{_LETTER}++)*+")
_ASCII_WORD = re.compile(r"(?:--)?\w++(?:['.-]\w++)*+", re.ASCII)
_ACCENTS = re.compile("[\u0300-\u036f'’]")


class Word(msgspec.Struct, gc=False):
    text: str
    start: int
    end: int


# Most messages are one sentence, so the same text is split as a message and as a sentence.
@lru_cache(maxsize=2)
def split_words(text: str) -> list[Word]:
    pattern = _ASCII_WORD if text.isascii() else _WORD
    return [Word(fold(match[0]), match.start(), match.end()) for match in pattern.finditer(text)]


@lru_cache(maxsize=50_000)
def fold(word: str) -> str:
    """Return the word in lower case, without accents or apostrophes."""
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", word.casefold()))
    return unicodedata.normalize("NFC", bare)
