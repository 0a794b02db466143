"""Tells whether a sentence of an instruction file is an order, or only says how things are."""

import re
import tomllib
import unicodedata
from enum import IntEnum
from functools import cache
from importlib.resources import files
from itertools import pairwise
from typing import Any

from shadowclone.profile.language.sentences import mask_quotes

_LABEL = re.compile(r"([^:：.!?`]{2,45}?)(?:[:：] +|： *| [-–—] )(?=\S)")
_END = re.compile(
    r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\betc)(?<!\b\w)(?<!\.)[.!?]+[)\"']? +|[。！]"
)
_CLAUSE = re.compile(r"; +| +[-–—]+ +|—|: +|\? +|, +(?:so|and|but) +")
_OBJECT = re.compile(
    r"(?:the|an?|all|any|every|each|your|my|our|me|it|them|only|one|new|existing|with|to|from|on|in"
    r"|for|as|by|at|up|out|early|first|what|that|before|after|when|whether|both|fast)\b|_"
)
_PRONOUN = re.compile(r"\b(?:it|them|they|these|those|there(?! (?:is|are))|this(?! \w)|that$)\b")


class Force(IntEnum):
    NONE = 0
    CONVENTION = 1
    """Such as "Two spaces, no tabs". It is a rule only among rules."""
    ORDER = 2
    """An imperative, which may also be one step of a task."""
    FIRM = 3
    """It says always, never or must, and so is a rule wherever it stands."""


@cache
def _cues() -> dict[str, Any]:
    return tomllib.loads((files(__package__) / "cues.toml").read_text("utf-8"))


@cache
def words(name: str) -> frozenset[str]:
    return frozenset(_cues()["words"][name].split())


@cache
def pattern(name: str) -> re.Pattern[str]:
    return re.compile(_cues()["patterns"][name].replace("\n", ""), re.IGNORECASE)


def plain(text: str) -> str:
    """Return a line without bold marks, a checkbox, or the emoji and signs that it starts with."""
    text = re.sub(r"^\[[ xX]\] +", "", " ".join(text.split()))
    pieces = re.split(r"(`+[^`]*`+)", text)
    pieces[::2] = [re.sub(r"(?<![/*])\*\*(?![/*])", "", each) for each in pieces[::2]]
    text = "".join(pieces)
    signs = ("So", "Mn", "Cf", "Zs")
    start = next((n for n, c in enumerate(text) if unicodedata.category(c) not in signs), len(text))
    return text[start:].lstrip("!> ")


def sentences_in(text: str) -> list[str]:
    ends = [0, *(found.end() for found in _END.finditer(mask_quotes(text))), len(text)]
    return [piece for a, b in pairwise(ends) if (piece := text[a:b].strip())]


def force_of(sentence: str) -> Force:
    """Return how firmly a sentence tells the reader what to do."""
    said = _bare(sentence)
    label = _LABEL.match(said)
    if said.endswith("?") or (label and pattern("example_label").fullmatch(label[1])):
        return Force.NONE
    clauses = [each for each in _CLAUSE.split(re.sub(r"\([^()]*\)", "", said)) if each.strip()]
    forces = list(map(_force_of_clause, clauses))
    if Force.FIRM in forces or pattern("obligation").search(re.sub(r"\([^()]*\)", "", said)):
        return Force.FIRM
    if not forces or is_reference(sentence):
        return Force.NONE
    # An order that follows a label or a fact, as in "Imports: sort them".
    is_label = bool(label) and len(clauses) > 1 and len(clauses[0].split()) <= 2
    if Force.ORDER in (forces[1:] if is_label else forces):
        return Force.ORDER
    if pattern("other_language").search(said):
        return Force.ORDER
    is_fact = pattern("finite").search(said) or said.startswith(("you are", "i am", "i'm"))
    is_terse = len(said.split()) <= 16 and pattern("convention").search(said) and not is_fact
    return (
        Force.CONVENTION if is_terse or re.match(r"we (?:use|write|indent)\b", said) else Force.NONE
    )


def starts_with_verb(text: str) -> bool:
    first = _bare(text).partition(" ")[0]
    return first in words("verbs") or first in words("doubtful_verbs")


def is_ban(text: str) -> bool:
    return pattern("ban").match(_without_openers(_bare(text))) is not None


def leans_back(sentence: str) -> bool:
    """Return whether a sentence means something only after the one before it."""
    said = _without_openers(_bare(sentence)).rstrip(".!")
    if pattern("dependent").match(_bare(sentence)) or pattern("dependent").match(said):
        return True
    # In "never edit it", nothing before the pronoun can be what it stands for.
    pronoun = _PRONOUN.search(said)
    before = (
        re.sub(r"\b(?:do|not|don't|never|always|you|must|should)\b", "", said[: pronoun.start()])
        if pronoun
        else ""
    )
    is_half = said.endswith((" instead", " too")) and not re.search(r"[,;—]| - ", said)
    return bool(pronoun and len(before.split()) < 2) or is_half


def may_refer_back(sentence: str) -> bool:
    """Return whether a sentence from the middle of a paragraph may need what came before it."""
    return pattern("back_reference").search(_bare(sentence)) is not None


def points_elsewhere(text: str) -> bool:
    return pattern("pointer").search(_bare(text)) is not None


def _bare(text: str) -> str:
    """Return the text in lower case, with `_` for each quotation, link or piece of code."""
    text = re.sub(r"\[([^\[\]]*)\]\([^()]*\)", "_", mask_quotes(text.replace("’", "'")))
    return re.sub(r"__+", "_", text).replace("*", "").lower().strip()


def _without_openers(said: str) -> str:
    while found := pattern("opener").match(said):
        said = said[found.end() :]
    return said


def _force_of_clause(clause: str) -> Force:
    said = _without_openers(clause.strip())
    if pattern("firm").match(said):
        return Force.FIRM
    if _is_imperative(said) or (said.startswith("no ") and not pattern("finite").search(said)):
        return Force.ORDER
    if pattern("condition").match(said):
        return max(map(_force_of_clause, said.split(", ")[1:4]), default=Force.NONE)
    return Force.NONE


def _is_imperative(said: str) -> bool:
    verb, _, rest = said.partition(" ")
    verb = verb.rstrip(",")
    if not rest or re.match(r"(?:of|is|are|cases?)\b|[&/]", rest):
        return False
    if verb in words("verbs"):
        return True
    if verb not in words("doubtful_verbs"):
        return False
    if _OBJECT.match(rest):
        return True
    subject = re.split(r"\b(?:that|which|when|if|before|after|so|where|until|unless)\b|,", rest)[0]
    is_subject = pattern("finite").search(subject) or re.match(
        r"\w+s (?:use|run|follow|and)\b", rest
    )
    return not is_subject and len(rest.split()) > 1


def is_reference(sentence: str) -> bool:
    """Return whether it is an entry of a list of commands, files or tools."""
    said = _bare(sentence)
    names_one = re.match(r"(?:_|\S*[/.]\S*)(?:,? [/&]? ?_)*(?: \([^()]*\))?(?::| [-–—#→]|$)", said)
    is_timed = re.search(r"\b(?:before|after|every|when)\b", said)
    ends_in_one = re.fullmatch(r"[^:_]+(?::| [-–—]) _[^a-z]*(?:\(.*\)|or _)?\.?", said)
    return bool(names_one or (ends_in_one and not is_timed))
