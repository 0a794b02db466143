"""Takes a model's reply apart, so that one bad item costs none of the others."""

import re
from typing import Any, TypeVar

import msgspec

from shadowclone.agents.protocols.answers import CutOff
from shadowclone.core.redact.secrets import PLACEHOLDER, redact
from shadowclone.learn.signals.firmness import MAX_RULE_CHARACTERS

T = TypeVar("T")

LONGEST_RULE = 2 * MAX_RULE_CHARACTERS

_MOST_ITEMS = 500
_ASCII_RUN = re.compile(r"[!-~]+")
# An address, a path or shell syntax in a rule must be the user's own.
_IS_POTENT = re.compile(r"://|[|$~]|&&|^/|^@|\w\.(?:com|net|org|io|sh|dev)\b")


class ReplyItems:
    """Reads the lists of a reply, and counts the items that it has to drop."""

    def __init__(self, reply: Any, *fields: str) -> None:
        """Raise `msgspec.ValidationError` unless the reply has one of these lists."""
        self.is_cut_off = isinstance(reply, CutOff)
        self.dropped = 0
        self._data = reply.data if self.is_cut_off else reply
        if not isinstance(self._data, dict) or not any(map(self._has_list, fields)):
            raise msgspec.ValidationError
        if self.is_cut_off:
            last = [name for name in self._data if self._has_list(name)][-1]
            is_open = last == list(self._data)[-1]
            self._data = {**self._data, last: self._data[last][: -1 if is_open else None]}

    def of(self, field: str, kind: type[T]) -> list[T]:
        return self.each(self._data[field], kind) if self._has_list(field) else []

    def each(self, items: list[Any], kind: type[T]) -> list[T]:
        read = []
        for item in items[:_MOST_ITEMS]:
            try:
                read.append(msgspec.convert(_without_nulls(item), kind, strict=False))
            except msgspec.ValidationError:
                self.dropped += 1
        self.dropped += len(items[_MOST_ITEMS:])
        return read

    def _has_list(self, field: str) -> bool:
        return isinstance(self._data.get(field), list)


def is_safe(text: str, source: str) -> bool:
    """Return whether a model's wording may be stored. `source` is what it was drawn from."""
    words = (word.strip("`'\".,;:()") for word in _ASCII_RUN.findall(text))
    return (
        3 <= len(text) <= LONGEST_RULE
        and PLACEHOLDER not in text
        and redact(text) == text
        and all(word in source for word in words if _IS_POTENT.search(word))
    )


def _without_nulls(item: Any) -> Any:
    return {k: v for k, v in item.items() if v is not None} if isinstance(item, dict) else item
