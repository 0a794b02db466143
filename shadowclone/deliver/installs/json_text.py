"""Adds to and removes from a JSON text in place, so that all the rest stays byte for byte."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from tree_sitter import Node

from shadowclone.core.json_syntax import Dialect, as_plain_json, syntax_tree, tokens_of
from shadowclone.core.user_files import newline_of

Keys = Sequence[str | int]


class JsonItem(NamedTuple):
    """A member of an object or a list, by its offsets."""

    key: str | int
    start: int
    end: int
    comma: int | None
    """Where the comma after it is."""


class Container(NamedTuple):
    """An object or a list in a JSON text: the offsets of its brackets, and its items."""

    opening: int
    items: list[JsonItem]
    closing: int


def container_at(text: str, keys: Keys) -> Container:
    """Return the object or list that `keys` lead to. Of two equal keys the last counts."""
    node = syntax_tree(as_plain_json(text)).named_children[0]
    for key in keys:
        member = dict(_members(text, node))[key]
        node = member.child_by_field_name("value") or member
    uncommented, members = as_plain_json(text, Dialect.COMMENTS), _members(text, node)
    limits = [*(member.start_byte for _, member in members), node.end_byte][1:]
    items = []
    for (key, member), limit in zip(members, limits, strict=True):
        comma = uncommented.find(",", member.end_byte, limit)
        items.append(
            JsonItem(key, member.start_byte, member.end_byte, comma if comma > 0 else None)
        )
    return Container(node.start_byte, items, node.end_byte - 1)


def space_in(text: str, keys: Keys) -> str | None:
    """Return the white space before the closing bracket of a container, if that has no items."""
    container = container_at(text, keys)
    space = text[_end_of_text(text, container.closing) : container.closing]
    return None if container.items else space


def insert(text: str, keys: Keys, key: str | None, value: Any) -> str:
    """Append to an object, or to a list if `key` is None, in the layout of its neighbours.

    It goes after any comment, which so stays beside what it is about.
    """
    container, newline = container_at(text, keys), newline_of(text)
    unit = re.search(r"\n([ \t]+)[^\s*]", text)
    step, start = unit[1] if unit else "  ", _end_of_text(text, container.closing)
    head, end = text[:start], start
    line = text[text.rfind("\n", 0, container.opening) + 1 :]
    outer = newline + line[: len(line) - len(line.lstrip(" \t"))]
    if container.items:
        last = container.items[-1]
        _, broken, indent = text[_end_of_text(text, last.start) : last.start].rpartition("\n")
        before = newline * len(broken) + indent
        after = "" if last.comma is None else ","
        head = head if after else f"{head[: last.end]},{head[last.end :]}"
        if "\n" not in before and "//" in text[last.end : start]:
            before = outer + step
    else:
        is_compact = bool(keys) and "\n" not in text.strip()
        before, after = ("", "") if is_compact else (outer + step, outer)
        end = container.closing
    written = json.dumps(value, indent=step if "\n" in before else None)
    written = written.replace("\n", newline + before.rpartition("\n")[2])
    name = "" if key is None else f"{json.dumps(key)}: "
    return f"{head}{before}{name}{written}{after}{text[end:]}"


def remove(text: str, keys: Keys, space: str = "") -> str:
    """Remove the item at `keys`, undoing `insert`. Any comment within it stays.

    A container that is left with no items gets `space` before its closing bracket.
    """
    container = container_at(text, keys[:-1])
    number = max(n for n, each in enumerate(container.items) if each.key == keys[-1])
    item, is_last = container.items[number], number == len(container.items) - 1
    start = _end_of_text(text, item.start)
    head, gap, tail = text[:start], text[start : item.start], text[item.end :]
    if item.comma is not None:
        tail = text[item.end : item.comma] + text[item.comma + 1 :]
    elif number and (comma := container.items[number - 1].comma):
        head = head[:comma] + head[comma + 1 :]
    if len(container.items) == 1 and tail.lstrip()[0] in "]}":
        tail = space + tail.lstrip()
    elif not is_last and tail.lstrip()[0] != "/" and "\n" not in gap:
        tail = gap + tail.lstrip()
    kept = "".join(
        f"{newline_of(text)}{gap.rpartition(chr(10))[2]}{text[each.start_byte : each.end_byte]}"
        for each in tokens_of(text)
        if each.type == "comment" and item.start < each.start_byte < item.end
    ).replace("\r\r", "\r")
    head = (head + kept).removesuffix("\r")
    return head + newline_of(text) * _would_be_swallowed(head, tail) + tail


def _members(text: str, container: Node) -> list[tuple[str | int, Node]]:
    members: list[tuple[str | int, Node]] = []
    for number, member in enumerate(container.named_children):
        name = member.child_by_field_name("key")
        members.append(
            (json.loads(text[name.start_byte : name.end_byte]) if name else number, member)
        )
    return members


def _end_of_text(text: str, position: int) -> int:
    """Return where the white space before a position starts. A comment's own is part of that."""
    end = len(text[:position].rstrip())
    last = syntax_tree(text).descendant_for_byte_range(end - 1, end)
    is_comment = last and last.type == "comment"
    return len(text[: last.end_byte].rstrip("\r")) if last and is_comment else end


def _would_be_swallowed(head: str, tail: str) -> bool:
    """Return whether `tail` would start inside a comment that runs to the end of its line."""
    if re.match(r"[ \t]*[\r\n]", tail):
        return False
    comments = (each for each in tokens_of(head + tail) if each.type == "comment")
    return any(each.start_byte < len(head) < each.end_byte for each in comments)
