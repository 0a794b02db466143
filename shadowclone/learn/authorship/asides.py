"""A stretch of a message that the user did not compose, and why."""

import re
from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

PARAGRAPH_BREAK = re.compile(r"\n(?:[^\S\n]*+\n)++")


class Reason(StrEnum):
    """Why a stretch of a message is set aside.

    It is stored with events and shown in JSON, so the values never change.
    """

    SCHEDULED = "scheduled"
    HEADLESS = "headless"
    NOTICE = "notice"
    PLAN = "plan"
    AGENT = "agent"
    WRAPPER = "wrapper"
    RECURRING = "recurring"
    """It may be a wrapper, or the user's own saved snippet."""
    MARKUP = "markup"
    CODE = "code"
    LOG = "log"
    DIFF = "diff"
    REVIEW = "review"
    DOCUMENT = "document"
    QUOTATION = "quotation"


class Aside(NamedTuple):
    start: int
    end: int
    reason: Reason


def blanked(text: str, asides: Iterable[Aside]) -> str:
    """Return the text with line breaks in place of the asides, so that no position moves."""
    pieces, position = [], 0
    for start, end, _ in sorted(asides):
        start = max(start, position)
        if end > start:
            pieces += [text[position:start], "\n" * (end - start)]
            position = end
    return "".join([*pieces, text[position:]])
