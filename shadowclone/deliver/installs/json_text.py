"""Adds to and removes from a JSON text in place, so that all the rest stays byte for byte."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from shadowclone.core.user_files import newline_of

Keys = Sequence[str | int]

_SPACE = re.compile(r"[ \t\r\n]*")
_DECODER = json.JSONDecoder()


class JsonItem(NamedTuple):
    """A member of an object or a list: its key, and the offsets of its start, value and end."""

    key: str | int
    start: int
    value: int
    end: int


class Container(NamedTuple):
    """An object or a list in a JSON text: the offsets of its brackets, and its items."""

    opening: int
    items: list[JsonItem]
    closing: int


def container_at(text: str, keys: Keys) -> Container:
    """Return the object or list that `keys` lead to. Of two equal keys the last counts."""
    container = _read_container(text, _skip(text, 0))
    for key in keys:
        container = _read_container(text, _item(container, key).value)
    return container


def inside_of(text: str, keys: Keys) -> str:
    """Return the text between the brackets of the container that `keys` lead to."""
    container = container_at(text, keys)
    return text[container.opening + 1 : container.closing]


def insert(text: str, keys: Keys, key: str | None, value: Any) -> str:
    """Append to an object, or to a list if `key` is None, in the layout of its neighbours."""
    container, newline = container_at(text, keys), newline_of(text)
    unit = re.search(r"\n([ \t]+)\S", text)
    step = unit[1] if unit else "  "
    if container.items:
        last = container.items[-1]
        gap = text[len(text[: last.start].rstrip()) : last.start]
        start, end, before, after = last.end, last.end, f",{gap}", ""
    else:
        line = text[text.rfind("\n", 0, container.opening) + 1 :]
        outer = newline + line[: len(line) - len(line.lstrip(" \t"))]
        is_compact = bool(keys) and "\n" not in text.strip()
        before, after = ("", "") if is_compact else (outer + step, outer)
        start, end = container.opening + 1, container.closing
    written = json.dumps(value, indent=step if "\n" in before else None)
    written = written.replace("\n", newline + before.rpartition("\n")[2])
    name = "" if key is None else f"{json.dumps(key)}: "
    return f"{text[:start]}{before}{name}{written}{after}{text[end:]}"


def remove(text: str, keys: Keys, inside: str = "") -> str:
    """Remove the item at `keys`, undoing `insert`.

    A container that is left empty gets `inside` between its brackets.
    """
    container = container_at(text, keys[:-1])
    item = _item(container, keys[-1])
    number = container.items.index(item)
    if len(container.items) == 1:
        return text[: container.opening + 1] + inside + text[container.closing :]
    if number:
        return text[: container.items[number - 1].end] + text[item.end :]
    return text[: item.start] + text[container.items[1].start :]


def _item(container: Container, key: str | int) -> JsonItem:
    return next(item for item in reversed(container.items) if item.key == key)


def _read_container(text: str, opening: int) -> Container:
    items: list[JsonItem] = []
    position = _skip(text, opening + 1)
    while text[position] not in "]}":
        start = position
        key: str | int = len(items)
        if text[opening] == "{":
            key, position = _DECODER.raw_decode(text, position)
            position = _skip(text, _skip(text, position) + 1)
        end = _DECODER.raw_decode(text, position)[1]
        items.append(JsonItem(key, start, position, end))
        position = _skip(text, end)
        position = _skip(text, position + 1) if text[position] == "," else position
    return Container(opening, items, position)


def _skip(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position
