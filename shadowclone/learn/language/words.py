"""Splits text into comparable words, in any script."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

KANA = "\u3040-\u30ff"
HAN = "\u3400-\u9fff"
# Vowel signs are not word characters to `re`, which would cut Indic and Thai words apart.
_LETTER = rf"(?:[^\W{KANA}{HAN}]|[\u0300-\u036f\u0900-\u0963\u0966-\u0e7f])"
_WORD = re.compile(rf"[{KANA}{HAN}]|(?:--)?{_LETTER}++(?:['’.-]{_LETTER}++)*+")
_ACCENTS = re.compile("[\u0300-\u036f'’]")


class Word(NamedTuple):
    text: str
    start: int
    end: int


# Most messages are one sentence, which is split once as each.
@lru_cache(maxsize=2)
def split_words(text: str) -> list[Word]:
    return [Word(fold(match[0]), *match.span()) for match in _WORD.finditer(text)]


@lru_cache(maxsize=50_000)
def fold(word: str) -> str:
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", word.casefold()))
    return unicodedata.normalize("NFC", bare)
