"""What a rule asks for and what it forbids, as two sets of terms.

A meaning depends on its text alone and on no statistics of the history, so two runs that see
the same words in another order, or a backtest that sees only the past, agree about it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import groupby, pairwise

from snowballstemmer.english_stemmer import EnglishStemmer

from shadowclone.profile.language.clauses import Segment, split_segments
from shadowclone.profile.language.lexicon import Lexicon, Phrases, cue_file, expand, lexicon_for
from shadowclone.profile.language.words import HAN, KANA, fold, split_words

_CHARACTER = re.compile(f"[{KANA}{HAN}]")
_KATAKANA = re.compile("[\u30a0-\u30ff]")
_HIRAGANA = re.compile("[\u3040-\u309f]")
_WORDLIKE_TOOLS = frozenset({"any", "just", "make", "go", "get", "try", "more", "time", "which"})
_BEFORE_NAME = [
    [word] for word in "use using run running prefer with never not of than over".split()
]
_AFTER_NAME = [[], *([word] for word in "for instead rather not never over here and or".split())]
_NOT_TERMS = frozenset(
    {"common", "lasting", "everywhere", "every", "reminder", "contrast", "this_project"}
)


@dataclass(frozen=True)
class Meaning:
    """The terms that a rule asks for, and those that it forbids."""

    wanted: frozenset[str]
    unwanted: frozenset[str]
    order: tuple[frozenset[str], frozenset[str]] | None = None
    """What is to come first and what second, if it says "... before ..."."""

    @property
    def terms(self) -> frozenset[str]:
        return self.wanted | self.unwanted


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    return str(EnglishStemmer().stemWord(word)) if word.isascii() and word.isalpha() else word


@cache
def stems_of(key: str) -> frozenset[str]:
    """Return the stems of the words listed under `key` in the `meaning` table of topics.toml."""
    return frozenset(stem(fold(word)) for word in expand(cue_file("topics")["meaning"][key]))


@cache
def _synonyms() -> Phrases:
    phrases = Phrases()
    for line in cue_file("topics")["meaning"]["synonyms"].strip().splitlines():
        term, _, listing = line.partition(":")
        phrases.add(listing, term)
    return phrases


@lru_cache(maxsize=50_000)
def meaning_of(text: str) -> Meaning:
    # What a rule quotes is its subject, so the quotation marks are dropped and it is read.
    text = re.sub(r"""[`"“”「」]|(?<!\w)'|'(?!\w)""", " ", text[:1000])
    words = [word.text for word in split_words(text)]
    if not words:
        return Meaning(frozenset(), frozenset())
    lexicon = lexicon_for(text, words)
    wanted: set[str] = set()
    unwanted: set[str] = set()
    conditions: set[str] = set()
    negative = False
    for segment in split_segments(text.replace(". ", ", "), lexicon):
        if not segment.words:
            continue
        if (wanted or unwanted) and _is_aside(segment):
            break
        # "Never use var, let or const": a list goes on in the sense in which it began.
        continues = negative and not segment.heads and "contrast" not in segment.cues
        yes, no = _read_segment(segment, lexicon, continues and "negator" not in segment.cues)
        if "condition" in segment.heads and "negator" not in segment.cues:
            conditions |= yes
            continue
        wanted, unwanted, negative = wanted | yes, unwanted | no, bool(no) and not yes
    (wanted if wanted or not unwanted else unwanted).update(conditions)
    shared = wanted & unwanted
    if shared and wanted - shared:
        wanted -= shared & stems_of("general")
    order = None
    if "before" in words[1:] and not unwanted:
        at = words.index("before")
        first, second = (frozenset(map(stem, part)) & wanted for part in (words[:at], words[at:]))
        order = first - stems_of("general"), second - stems_of("general")
    return Meaning(frozenset(wanted), frozenset(unwanted - shared), order)


def _is_aside(segment: Segment) -> bool:
    """Return whether the segment only gives a reason, as "..., it's too slow" does.

    Restatements of the rule will not share it.
    """
    return not segment.is_directive and segment.words[0].text in (
        *("it", "its", "they", "theyre", "that", "thats", "this", "i", "we", "you", "the"),
    )


def _read_segment(segment: Segment, lexicon: Lexicon, negative: bool) -> tuple[set[str], set[str]]:
    words = [word.text for word in segment.words]
    sides: tuple[list[str], list[str]] = ([], [])
    prefers = bool(segment.heads & {"liking", "wish", "convention"}) or "prefer" in words
    index = 0
    while index < len(words):
        labels, end = lexicon.cues.longest_at(words, index)
        synonym, synonym_end = _synonyms().longest_at(words, index)
        if "reason" in labels and index:
            break
        if _names_tool(words, index):
            sides[negative].append(words[index])
            end = index
        elif "negator" in labels or (prefers and words[index] == "over"):
            if lexicon.language == "ja":
                sides = ([], [*sides[0], *sides[1]])  # It negates what stands before it.
            else:
                # Only a negative verb undoes a negation: "don't forget", but "no, never".
                negative = not negative or not words[index].startswith(("skip", "forget", "omit"))
        elif "exception" in labels and negative:
            # "Never push without asking" means "ask before pushing".
            sides, negative = ([*sides[0], *sides[1]], []), False
        elif words[index] == "without":
            negative = True
        elif synonym:
            sides[negative].extend(next(iter(synonym)).split())
            end = synonym_end
        elif not labels & _NOT_TERMS:
            if lexicon.unspaced or words[index] not in lexicon.common:
                sides[negative].append(words[index])
            end = index
        index = max(end, index + 1)
    return set(_terms(sides[0])), set(_terms(sides[1]))


def _names_tool(words: list[str], index: int) -> bool:
    """Return whether an ordinary word is used as the name of a tool here.

    Tools are called "just", "make" and "go" too. Only a name can stand where these do.
    """
    if words[index] not in _WORDLIKE_TOOLS or words[index - 1 : index] not in _BEFORE_NAME:
        return False
    return words[index + 1 : index + 2] in _AFTER_NAME


def _terms(words: list[str]) -> Iterator[str]:
    for is_katakana, run in groupby(words, lambda word: bool(_KATAKANA.match(word))):
        if is_katakana:
            yield "".join(run)
            continue
        for word, following in pairwise([*run, ""]):
            if not _CHARACTER.match(word):
                yield stem(word)
            elif _CHARACTER.match(following) and not _HIRAGANA.search(word + following):
                # With no spaces to go by, pairs of characters stand in for words.
                yield word + following
