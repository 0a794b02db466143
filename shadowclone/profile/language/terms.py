"""Turns English words into the terms by which two demands are compared."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

from shadowclone.profile.language.lexicon import cue_file, expand

Terms = frozenset[str]

_WORD = re.compile(r"(?<![\w-])--?[a-z][\w-]*|\.?\w+(?:[./]\w+)*(?:\+\+|#)?")
_ENDING = re.compile(r"(?:(?<=\w\w[^su])s|(?<=\w{3})(?:ing|ed|ings))$")
_NUMBERS = "two three four five six seven eight nine ten".split()
# Only a capital or its place tells the language from the verb, and the type from the pronoun.
_GO = re.compile(r"(?<=\s)Go\b|^Go(?= only| code| files|$)|(?<=\bin )go\b|(?<=\bfor )go\b")
_ANY = re.compile(r"\bany(?: types?\b|(?= *$| (?:in|as|for|is|anywhere)\b))")

# Terms that reading a sentence can give it, though it lacks their words.
_IMPLIED = {
    "go": ["golang"],
    "any": ["anytyp"],
    "first": ["implement"],
    "cod": ["implement"],
    "out": ["commit"],
    "indent": ["spac"],
    "only": ["ask"],
    "automatically": ["ask"],
}


class Family(NamedTuple):
    """Choices that rule each other out, such as the package managers of one language."""

    name: str
    members: Terms
    purposes: Terms
    """What every member is for. To name it does not narrow a rule."""
    kind: str
    """`tools`, `manners` or `others`, as demands.toml explains."""


@lru_cache(maxsize=50_000)
def root_of(word: str) -> str:
    """Return a word without its ending. Thousands of rules are read, so it is kept cheap."""
    if word in _NUMBERS:
        return str(_NUMBERS.index(word) + 2)
    if not word.isalpha() or word in ("named", "string", "strings"):
        return word.replace("strings", "string")
    word = _ENDING.sub("", re.sub(r"(?<=\w\w)ie[sd]$", "y", word))
    return re.sub(r"(?<=\w{3})e$|(?<=([^s]))\1$", "", word) if len(word) > 3 else word


def roots_in(text: str) -> list[str]:
    return [root_of(word) for word in _WORD.findall(text.lower())]


def terms_in(text: str) -> list[str]:
    """Return a text's terms in order, with synonyms made one and idle words left out."""
    roots = roots_in(_ANY.sub("anytype", _GO.sub("golang", text)).replace("'s ", " "))
    found: list[str] = []
    at = 0
    while at < len(roots):
        phrases = _phrases().get(roots[at], ())
        fits = (each for each in phrases if roots[at : at + len(each[0])] == each[0])
        words, terms = next(fits, ([roots[at]], [roots[at]]))
        found += terms
        at += len(words)
    return found


def possible_terms(text: str) -> set[str]:
    """Return, quickly, every term that the text may hold, and the families of those."""
    return set().union(*map(_possible, text.lower().split()))


@cache
def listed(key: str) -> Terms:
    """Return the words under a key of demands.toml, as roots."""
    return frozenset(map(root_of, expand(cue_file("demands")[key])))


def families_in(terms: Iterable[str]) -> list[Family]:
    """Return the families that have one of these terms as a member."""
    return sorted({family for term in terms for family in _families().get(term, ())})


@lru_cache(maxsize=50_000)
def _possible(chunk: str) -> Terms:
    roots = roots_in(chunk)
    terms = {*roots, *(term for root in roots for term in _stands_for().get(root, ()))}
    terms.update(*(_IMPLIED.get(root, ()) for root in roots))
    return frozenset(terms).union(family.name for family in families_in(terms))


@cache
def _stands_for() -> dict[str, set[str]]:
    found = defaultdict(set)
    for phrases in _phrases().values():
        for words, terms in phrases:
            found[max(words, key=len)].update(terms)
    return found


@cache
def _phrases() -> dict[str, list[tuple[list[str], list[str]]]]:
    """Map a root to the phrases that it begins, longest first, each with the terms it means."""
    vocabulary, found = cue_file("demands"), defaultdict(list)
    lines = [*vocabulary["synonyms"].strip().splitlines(), f":any,{vocabulary['idle']}"]
    for meant, _, listing in (line.partition(":") for line in lines):
        for words in map(roots_in, expand(listing)):
            found[words[0]].append((words, roots_in(meant)))
    return {root: sorted(each, key=lambda pair: -len(pair[0])) for root, each in found.items()}


@cache
def _families() -> dict[str, list[Family]]:
    found = defaultdict(list)
    for kind, lines in cue_file("demands")["choices"].items():
        for line in lines.strip().splitlines():
            members, purposes = (frozenset(roots_in(each)) for each in line.split(";"))
            for member in members:
                found[member].append(Family(f"<{line}>", members, purposes, kind))
    return found
