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
    r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\betc)(?<!(?<!['’])\b\w)(?<!\.)[.!?]+[)\"']? +|[。！]"
)
_CLAUSE = re.compile(r"; +| +[-–—]+ +|—|: +|\? +|, +(?:so|and|but) +|, (?=don'?t |do not )")
_OBJECT = re.compile(
    r"(?:the|an?|all|any|every|each|your|my|our|me|it|them|only|one|new|existing|with|to|from|on|in"
    r"|for|as|by|at|up|out|early|first|what|that|before|after|when|whether|both|fast)\b|_"
)
_PRONOUN = re.compile(
    r"\b(?:it(?!'s| is| works)|them|they|these|those|there(?!'s| is| are)|this(?! \w)|that$)\b"
)
_NUMBER = re.compile(
    r"^(?:\[[ xX]\]|\d+(?:\.\d+)+(?:\.|(?= [A-Z][a-z]))|[A-Z]{1,3}-?\d+[.:]"
    r"|(?i:step|rule|convention|principle) \d+(?:[.:]| [-–—])) +"
)
_LONGEST_CONVENTION = 20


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
    """Return a line without emphasis, and without a box, number or signs in front."""
    pieces = re.split(r"(`+[^`]*`+)", " ".join(text.split()))
    pieces[::2] = [re.sub(r"(?<![/*])\*\*(?![/*])|~~[^~]+~~ ?", "", each) for each in pieces[::2]]
    text = re.sub(r"^([*_])(?![*_. ])(.*)\1$", r"\2", _NUMBER.sub("", "".join(pieces)))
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
    is_shouted = re.search(r"[a-z] (?:NEVER|ALWAYS) [a-z]", mask_quotes(sentence))
    if is_shouted or (is_label and pattern("asking_section").search(clauses[0])):
        return Force.FIRM
    if Force.ORDER in (forces[1:] if is_label else forces):
        return Force.FIRM if pattern("habit").search(said) else Force.ORDER
    if pattern("other_language").search(said) or pattern("need").search(said):
        return Force.ORDER
    is_fact = pattern("finite").search(said) or said.startswith(("you are", "i am", "i'm", "im "))
    is_terse = len(said.split()) <= 16 and pattern("convention").search(said) and not is_fact
    return Force.CONVENTION if is_terse or pattern("norm").search(said) else Force.NONE


def may_be_convention(text: str) -> bool:
    """Return whether a text that is listed as a convention could be followed."""
    said = _bare(text)
    is_short = 1 < len(said.split()) <= _LONGEST_CONVENTION or not said.isascii()
    if not is_short or said.endswith("?") or pattern("example_label").fullmatch(said.split(":")[0]):
        return False
    return force_of(text) > Force.NONE or not (is_reference(text) or pattern("fact").search(said))


def starts_with_verb(text: str) -> bool:
    said = _bare(text)
    return said.partition(" ")[0] in words("doubtful_verbs") or _is_imperative(said)


def is_order(text: str) -> bool:
    return _force_of_clause(_CLAUSE.split(_bare(text))[0]) >= Force.ORDER


def label_of(text: str) -> str:
    """Return the few words before a colon that say what a passage is about, if it has them."""
    label = _LABEL.match(text)
    is_topic = label and len(label[1].split()) <= 3 and not pattern("opener").match(text)
    return label[1] if label and is_topic and not force_of(label[1]) else ""


def is_firm(text: str) -> bool:
    return _force_of_clause(_bare(text)) == Force.FIRM


def is_ban(text: str) -> bool:
    return pattern("ban").match(_without_openers(_bare(text))) is not None


def leans_back(sentence: str) -> bool:
    """Return whether a sentence means something only after the one before it."""
    said = _without_openers(_bare(sentence)).rstrip(".!")
    is_dependent = pattern("dependent").match(_bare(sentence)) or pattern("dependent").match(said)
    if is_dependent or sentence.startswith(("and ", "or ")):
        return True
    # In "never edit it", nothing before the pronoun can be what it stands for.
    pronoun = _PRONOUN.search(said)
    before = pattern("auxiliary").sub("", said[: pronoun.start()]) if pronoun else ""
    is_half = said.endswith((" instead", " too")) and not re.search(r"[,;—]| - ", said)
    return bool(pronoun and len(before.split()) < 2) or is_half


def may_refer_back(sentence: str) -> bool:
    """Return whether a sentence from the middle of a paragraph may need what came before it."""
    return pattern("back_reference").search(_bare(sentence)) is not None or narrows(sentence)


def narrows(sentence: str) -> bool:
    """Return whether the sentence before it would say too much without it."""
    return pattern("narrows_earlier").search(_bare(sentence)) is not None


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
    if not rest:
        return verb.rstrip(".!") in ("stop", "ask")
    if pattern("no_order").search(said):
        return False
    if verb in words("verbs"):
        return True
    if verb not in words("doubtful_verbs"):
        # No list holds every verb, but few other words can stand before "the" or "them".
        is_verb = pattern("unlisted_verb").match(said) and verb not in words("not_verbs")
        return bool(is_verb)
    if _OBJECT.match(rest):
        return True
    subject = re.split(r"\b(?:that|which|when|if|before|after|so|where|until|unless)\b|,", rest)[0]
    noun, _, said_of_it = rest.partition(" ")
    second = said_of_it.partition(" ")[0]
    is_plural = re.fullmatch(r"\w+[^su]s", noun) and (
        second in words("verbs") or second in words("doubtful_verbs")
    )
    is_subject = is_plural or pattern("finite").search(subject)
    return not is_subject and len(rest.split()) > 1


def is_reference(sentence: str) -> bool:
    """Return whether it is an entry of a list of commands, files or tools."""
    said = _bare(sentence)
    names_one = re.match(
        r"(?:_|(?=\S*(?:/|\.\w))\S+)(?:,? [/&]? ?_)*(?: \([^()]*\))?(?::| [-–—#→]|$)", said
    )
    is_timed = re.search(r"\b(?:before|after|every|when)\b", said)
    ends_in_one = re.fullmatch(r"[^:_]+(?::| [-–—]) _[^a-z]*(?:\(.*\)|or _)?\.?", said)
    return bool(names_one or (ends_in_one and not is_timed))
