"""Finds a model's JSON in what it said, which may hold reasoning or prose, or break off."""

import json
import re
from contextlib import suppress
from typing import Any, NamedTuple

from pydantic_core import from_json

_REASONING = re.compile(
    r"(?s)\A(?:\s*<(?:think|thinking|reasoning)>.*?|[^{]*?)</(?:think|thinking|reasoning)>"
)
_UNFINISHED_REASONING = re.compile(r"\s*<(?:think|thinking|reasoning)>")
_OPENING = re.compile(r'\{\s*"')
_MOST_OBJECTS = 200


class CutOff(NamedTuple):
    """The part of an answer that came before it broke off. Its last item may be incomplete."""

    data: dict[str, Any]


def answer_in(text: object) -> dict[str, Any] | CutOff | None:
    """Return the JSON object that a model meant as its answer, or None if it gave none."""
    said = _REASONING.sub("", text) if isinstance(text, str) else ""
    if _UNFINISHED_REASONING.match(said):
        return CutOff({})
    found, position = list[tuple[int, dict[str, Any], bool]](), 0
    while len(found) < _MOST_OBJECTS and (opening := _OPENING.search(said, position)):
        data, position, is_whole = _object_at(said, opening.start())
        found.append((position - opening.start(), data, is_whole))
    if not found:
        return None
    # Reasoning may hold a draft of the answer, and the prose after it a piece of one.
    keys = max(found, key=lambda each: each[0])[1].keys()
    like = [each for each in found if keys & each[1].keys()]
    if not like:
        return None
    _, data, is_whole = like[-1]
    return data if is_whole else CutOff(data)


def _object_at(said: str, start: int) -> tuple[dict[str, Any], int, bool]:
    """Return as much of an object as can be read, where it ends, and whether it is whole."""
    try:
        return *json.JSONDecoder(strict=False).raw_decode(said, start), True
    except json.JSONDecodeError as error:
        with suppress(ValueError):
            return from_json(said[start : error.pos], allow_partial=True), error.pos, False
        return {}, error.pos, False
    except (ValueError, RecursionError):
        return {}, len(said), False
