"""Reduces a command to its shape: the same text, with holes for paths, numbers and strings."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from shadowclone.core.shell_parser import parse, text_of

MAX_CHARACTERS = 1000
_PLAIN = re.compile(r"[\w@%+=:,./~-]+")
_FLAG_VALUE = re.compile(r"--?[A-Za-z][\w-]*=|-(?=\d+$)")
_PATH = re.compile(r".*/.*|\.\.?|~|[\w@+.-]*\.[A-Za-z]\w{0,9}")
_UNFIT = re.compile(r"<<|\$\{?[\d@*#]|\0")
# These run what they are handed, so that nothing handed to them is mere data.
_RUN_ALL = frozenset("eval ssh watch su source . trap alias hyperfine foreach -exec".split())
_RUN_STRINGS = frozenset("psql mysql sqlite3 parallel tmux xargs concurrently".split())
_INTERPRETER = re.compile(
    r"(?:ba|z|da|fi)?sh|python[\d.]*|node|tsx|ts-node|deno|ruby|php|perl|osascript|g?awk|sed"
)
_CODE_FLAG = re.compile(r"-\w{0,3}[cex]|--(?:eval|command|cmd|exec\w*|run|script|print)=?")
_SEARCHERS = frozenset({"grep", "rg", "ag"})
_FEEDS_SHELL = re.compile(
    r"\|&?\s*(?:sudo\s+)?(?:\S*/)?(?:(?:ba|z|da)?sh|python[\d.]*|node|psql)\b(?! -m)"
)


class Hole(NamedTuple):
    """A place in a command whose value can vary, and whether that value would be run as code."""

    kind: str
    """`path`, `num` or `str`."""
    is_code: bool


class Shape(NamedTuple):
    pieces: tuple[str, ...]
    """The text before, between and after the holes."""
    holes: tuple[Hole, ...]

    def filled(self, values: list[str]) -> str:
        return "".join(p + v for p, v in zip(self.pieces, [*values, ""], strict=True))

    def __str__(self) -> str:
        return self.filled([f"<{hole.kind}>" for hole in self.holes])


def shape_of(command: str) -> tuple[Shape, tuple[str, ...]] | None:
    """Return a command's shape and what stood in its holes, or None if it cannot be a script."""
    if len(command) > MAX_CHARACTERS or _UNFIT.search(command):
        return None
    source = command.strip().encode(errors="replace")
    root = parse(source)
    if root.has_error:
        return None
    pieces, holes, values, position = [], [], [], 0
    feeds_shell = _FEEDS_SHELL.search(command)
    for start, end, hole in sorted(_holes(root, source)):
        pieces.append(source[position:start].decode())
        values.append(source[start:end].decode())
        holes.append(Hole(hole.kind, True) if feeds_shell else hole)
        position = end
    pieces.append(source[position:].decode())
    # Spacing is no part of a shape, unless quotes may give it a meaning.
    spaced = (p if "'" in p or '"' in p else re.sub(r"[ \t]+", " ", p) for p in pieces)
    return Shape(tuple(spaced), tuple(holes)), tuple(values)


def _holes(node: Node, source: bytes) -> Iterator[tuple[int, int, Hole]]:
    if node.type == "command":
        yield from _argument_holes(node, source)
    elif node.type == "file_redirect":
        for target in node.children_by_field_name("destination"):
            found = _span(target)
            if found and found[2] != "num":
                yield found[0], found[1], Hole(found[2], False)
    else:
        for child in node.named_children:
            yield from _holes(child, source)


def _argument_holes(command: Node, source: bytes) -> Iterator[tuple[int, int, Hole]]:
    name = command.child_by_field_name("name")
    before = [text_of(name).rpartition("/")[2]] if name else [""]
    for assignment in (each for each in command.children if each.type == "variable_assignment"):
        if (value := assignment.child_by_field_name("value")) and text_of(value).isdigit():
            yield value.start_byte, value.end_byte, Hole("num", False)
    for argument in command.children_by_field_name("argument"):
        if found := _span(argument):
            start, end, kind = found
            lead = source[argument.start_byte : start].decode() or before[-1]
            yield start, end, Hole(kind, kind != "num" and _is_code(kind, lead, before))
        before.append(text_of(argument))


def _is_code(kind: str, lead: str, before: list[str]) -> bool:
    if before[0] in _RUN_ALL or {"foreach", "-exec"}.intersection(before):
        return True
    operands = [word for word in before if not word.startswith("-")]
    # An interpreter's first operand is its program.
    if operands and _INTERPRETER.fullmatch(operands[-1]):
        return True
    is_code_flag = bool(_CODE_FLAG.fullmatch(lead)) and _SEARCHERS.isdisjoint(before)
    if is_code_flag and any(map(_INTERPRETER.fullmatch, before)):
        return True
    return kind == "str" and (
        is_code_flag or bool(_RUN_STRINGS.union(_RUN_ALL).intersection(before))
    )


def _span(node: Node) -> tuple[int, int, str] | None:
    """Return where the data in one argument lies, and its kind, or None for a bare word."""
    if node.type == "concatenation":
        first, *rest = node.children
        is_flag = len(rest) == 1 and _FLAG_VALUE.fullmatch(text_of(first))
        return _span(rest[0]) if is_flag else None
    if node.type in ("string", "raw_string"):
        is_literal = all(child.type == "string_content" for child in node.named_children)
        return (node.start_byte, node.end_byte, "str") if is_literal else None
    text = text_of(node)
    if node.type not in ("word", "number") or not _PLAIN.fullmatch(text):
        return None
    flag = _FLAG_VALUE.match(text)
    lead = flag[0] if flag else ""
    value, start = text[len(lead) :], node.start_byte + len(lead.encode())
    if value.isascii() and value.isdigit():
        return start, node.end_byte, "num"
    is_path = _PATH.fullmatch(value) and not value.startswith("-")
    return (start, node.end_byte, "path") if is_path else None
