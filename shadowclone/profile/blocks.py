"""Parses Markdown into a tree of blocks, as CommonMark does, and forgives common slips.

They are a pasted "•", a list that fails to start by its indentation, its number or the HTML above
it, a rule's line without its dash, and a lead-in with no blank line above it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

from markdown_it import MarkdownIt

from shadowclone.profile.ids import ID_COMMENT

MARKER = re.compile(r"[ \t]*(?:[-*+•]|\d{1,9}[.)])(?:[^\S\r\n]+|$)")

_MAX_NESTING = 40
_PASTED = re.compile(r"^([ \t]*)(?:•[^\S\r\n]|[-*+][^\S \t\r\n])")
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")
_WRAPPER = re.compile(r"\s*<(?!!--|pre|script|style|textarea)")


class NestingError(ValueError):
    """Lists or quotations lie so deep in one another that the parser gives up."""

    def __init__(self, line: int) -> None:
        self.line = line


@dataclass(slots=True)
class Block:
    """A paragraph, a list, an item, and so on, with the range of its lines."""

    kind: str
    first: int
    end: int
    content: str = ""
    level: int = 0
    """Of a heading."""
    children: list["Block"] = field(default_factory=list)

    @property
    def lines(self) -> range:
        return range(self.first, self.end)

    def walk(self) -> Iterator["Block"]:
        for child in self.children:
            yield child
            yield from child.walk()


def split_lines(text: str) -> list[str]:
    """Return the lines as CommonMark counts them. `str.splitlines` knows more line ends."""
    return re.split(r"\r\n|\r|\n", text)


def lines_with_ends(text: str) -> list[str]:
    return re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text)


def parse_blocks(lines: list[str]) -> list[Block]:
    """Return the top-level blocks of a text, which is given as lines without their ends."""
    meant = [_PASTED.sub(r"\1- ", line) for line in lines]
    blocks = _blocks_past_ids(meant)
    mended = {n: line for block in blocks for n, line in _unstarted_items(block, meant)}
    if mended:
        meant = [mended.get(number, line) for number, line in enumerate(meant)]
        blocks = _blocks_past_ids(meant)
    if lead_ins := set(_swallowed_lead_ins(blocks, meant)):
        # A rule across the page ends the list, as a blank line above the lead-in would have.
        blocks = _blocks_past_ids(
            ["***" if n in lead_ins else line for n, line in enumerate(meant)]
        )
        for block in (each for each in blocks if each.first in lead_ins):
            block.kind, block.content = "paragraph", meant[block.first]
    return blocks


def strict_blocks(lines: list[str]) -> list[Block]:
    """Return the top-level blocks exactly as CommonMark reads them."""
    stack = [Block("document", 0, len(lines))]
    for token in _parser().parse("".join(f"{line}\n" for line in lines)):
        if token.nesting < 0:
            stack.pop()
        elif token.type == "inline":
            stack[-1].content = token.content
        else:
            first, end = token.map or (stack[-1].first, stack[-1].end)
            if token.level >= _MAX_NESTING - 2:
                raise NestingError(first)
            kind = token.type.removesuffix("_open").removeprefix("bullet_").removeprefix("ordered_")
            block = Block(kind, first, end, token.content)
            block.level = int(token.tag[1]) if kind == "heading" else 0
            stack[-1].children.append(block)
            if token.nesting:
                stack.append(block)
    return stack[0].children


def introduces(text: str) -> bool:
    """Return whether a text ends in a colon, even within emphasis or before a rule's id."""
    return ID_COMMENT.sub("", text).rstrip().rstrip("*_").endswith((":", "："))


def is_lead_in(text: str) -> bool:
    """Return whether a text is plainly there to introduce what follows."""
    return introduces(text) or re.fullmatch(r"(\*\*|__).*\1", text.strip()) is not None


def without_tags(html: str) -> str:
    return _TAG.sub(" ", html)


def code_lines(block: Block) -> set[int]:
    """Return the numbers of the lines of code within a block, with their fences."""
    return {n for each in block.walk() if each.kind in ("fence", "code_block") for n in each.lines}


def open_fence(text: str) -> int | None:
    """Return the line of a fence that is never closed, and so makes code of all the rest."""
    lines = [*split_lines(text), "", "end"]
    last = strict_blocks(lines)[-1]
    return last.first if last.kind == "fence" else None


def indent_of(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip(" \t"))].expandtabs(4))


def dedent(line: str, columns: int) -> str:
    """Take up to that much indentation off a line. Tabs beyond it stay tabs."""
    taken = position = 0
    while taken < columns and line[position : position + 1] in (" ", "\t"):
        taken += 4 - taken % 4 if line[position] == "\t" else 1
        position += 1
    return " " * (taken - columns) + line[position:]


@cache
def _parser() -> MarkdownIt:
    # A rule is delivered as it was spelled, so nothing inside a paragraph is parsed.
    parser = MarkdownIt("commonmark", {"maxNesting": _MAX_NESTING}).enable("table")
    return parser.disable(["inline", "text_join", "reference"])


def _blocks_past_ids(lines: list[str]) -> list[Block]:
    """Parse so that the comment after a rule ends no comment that the user has opened above it."""

    def without_id(line: str) -> str:
        marker = MARKER.match(line)
        is_alone = ID_COMMENT.match(line[marker.end() if marker else 0 :].lstrip())
        return line if is_alone else ID_COMMENT.sub("", line)

    return strict_blocks([without_id(line) if "<!--" in line else line for line in lines])


def _unstarted_items(block: Block, lines: list[str]) -> Iterator[tuple[int, str]]:
    """Yield, in a form that starts a list, the lines of another block that are meant as items."""
    first = lines[block.first]
    if block.kind == "code_block" and MARKER.match(first) and ID_COMMENT.search(first):
        yield from ((number, dedent(lines[number], indent_of(first))) for number in block.lines)
    is_wrapper = block.kind == "html_block" and _WRAPPER.match(first)
    if is_wrapper and any(MARKER.match(lines[number]) for number in block.lines):
        for number in (each for each in block.lines if _WRAPPER.match(lines[each])):
            is_closing = lines[number].lstrip().startswith("</")
            yield number, "***" if is_closing else without_tags(lines[number]).strip()
    indent = None
    for number in block.lines if block.kind == "paragraph" else ():
        line, marker = lines[number], MARKER.match(lines[number])
        is_numbered = line.lstrip()[:1].isdigit()
        if indent is not None:
            yield number, dedent(line, indent)
        elif marker and (not is_numbered or is_lead_in(lines[number - 1])):
            indent = indent_of(line)
            yield number, re.sub(r"^\d+", "1", line.lstrip())
        elif ID_COMMENT.search(line):
            yield number, f"- {line.lstrip()}"


def _swallowed_lead_ins(blocks: list[Block], lines: list[str]) -> Iterator[int]:
    """Yield the lines such as "Prefer:" that CommonMark gives to the item above them."""
    items = [item for each in blocks if each.kind == "list" for item in each.children]
    starts = {item.first for item in items}
    for item in (each for each in items if each.end in starts):
        last = max(number for number in item.lines if lines[number].strip())
        outer, is_part = indent_of(lines[item.first]), is_lead_in(lines[last])
        while is_part and last > item.first and indent_of(lines[last]) <= outer:
            yield last
            last -= 1
            is_part = lines[last].rstrip().endswith(",") or is_lead_in(lines[last])
