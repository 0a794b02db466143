"""Reads the steps of a procedure out of one message."""

import re
from typing import NamedTuple

from shadowclone.agents.protocols.events import stable_hash
from shadowclone.core.redact.secrets import PLACEHOLDER
from shadowclone.profile.language.meaning import meaning_of
from shadowclone.profile.language.sentences import mask_quotes, own_words

_FEWEST_STEPS, _MOST_STEPS, _FEWEST_TERMS = 3, 20, 5
_LONGEST = 4000
_NUMBERED = re.compile(
    r"^ {0,3}(?:step )?\d{1,2}(?:[.):][ \t]+|[、．])|(?<=\s)\d[.)] (?=\w)", re.I | re.MULTILINE
)
_BULLETED = re.compile(r"^ ?[-*•][ \t]+", re.MULTILINE)
_ORDER = r"(?:first(?:ly)?|then|next|after that|afterwards|finally|lastly|at the end)"
_SEQUENCE = re.compile(rf"(?:^|[,;.:] +|\band )(?:and )?{_ORDER}\b|\bthen\b|->|→", re.I)
_BREAK = re.compile(
    rf"[,;.]\s+|\n+|\s*(?:->|→)\s*|\s+(?=(?:and )?then\b)|\s+(?=and {_ORDER}\b)", re.I
)
_LEAD_IN = re.compile(rf"^(?:(?:and|please|ok(?:ay)?|so|now|hey|{_ORDER})\b[\s,:]*)+", re.I)
_OCCASION = re.compile(r"\s*(?:to|when|whenever|before|for|every time)\b", re.I)
# A step tells the agent to do something. These begin a story, a bug report or a rule.
_NO_STEP = re.compile(
    r"(?:i|it|its|the|this|that|there|they|he|she|a|an|my|nothing|when|if|but|why|what"
    r"|never|always|don'?t|prefer)\b",
    re.I,
)
_OTHER_LIST = re.compile(
    r"\b(?:stack|rules|repro\w*|notes|options|requirements|context|issues|problems|errors)\b", re.I
)


class Spelling(NamedTuple):
    """A procedure as one message gives it."""

    title: str
    steps: list[str]
    terms: frozenset[int]
    whole: str
    """The message, if it is a list over several lines, whose details the steps may lack."""


def spelling_in(message: str) -> Spelling | None:
    if len(message) > _LONGEST or PLACEHOLDER in message:
        return None
    text = own_words(message)
    masked, whole = mask_quotes(text), ""
    lists = (list(marker.finditer(masked)) for marker in (_NUMBERED, _BULLETED))
    if items := next((each for each in lists if len(each) >= _FEWEST_STEPS), None):
        title, *pieces = _between(text, items)
        steps = [piece.partition("\n")[0] for piece in pieces]
        whole = message.strip() if "\n" in pieces[0] else ""
    elif marker := _SEQUENCE.search(masked):
        start = masked.rfind(": ", 0, marker.end()) + 1
        title = text[:start]
        steps = _between(text[start:], list(_BREAK.finditer(masked[start:])))
        if not title and (
            _OCCASION.match(steps[0]) or re.match("first", "".join(steps[1:2]), re.I)
        ):
            title = steps.pop(0)
    else:
        return None
    steps = [step for each in steps if (step := _LEAD_IN.sub("", each.strip()).strip(" .,;:"))]
    orders = sum(not _NO_STEP.match(step) for step in steps)
    title = re.split(r"[.!?]\s|\n", title.strip())[-1].strip(" :：,")
    if not _FEWEST_STEPS <= orders <= _MOST_STEPS or 4 * orders < 3 * len(steps):
        return None
    terms = frozenset(stable_hash(term) for step in steps for term in meaning_of(step).terms)
    if len(terms) < _FEWEST_TERMS or _OTHER_LIST.search(title):
        return None
    return Spelling(_LEAD_IN.sub("", title) if len(title) <= 120 else "", steps, terms, whole)


def _between(text: str, marks: list[re.Match[str]]) -> list[str]:
    starts, ends = [0, *(m.end() for m in marks)], [*(m.start() for m in marks), len(text)]
    return [text[start:end] for start, end in zip(starts, ends, strict=True)]
