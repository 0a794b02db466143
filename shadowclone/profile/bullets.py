"""Reads one item of a list as a rule, and writes a rule as one."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from shadowclone.profile.blocks import MARKER, Block, code_lines, dedent, indent_of
from shadowclone.profile.guard_lines import GuardSpec, guard_line, is_guard_line, read_guard_line
from shadowclone.profile.ids import ID_COMMENT

# A text that starts like this would open a block of its own, or be struck out.
_OPENS_BLOCK = re.compile(r"\\*(?:(?:[-+*•]|\d{1,9}[.)]|#{1,6})(?:\s|$)|>|```|~~|<(?!\\))")
_STRUCK = re.compile(r"(?:\[.\] )?[*_]*(~~|<(?:s|del|strike)>)(?:(?!\1).)+(?:~~|</\w+>)[*_.]*")
_COMMENT_ALONE = re.compile(r"<!--(?:(?!-->).)*-->", re.DOTALL)
_ENDS_CLAUSE = tuple(":：.。!！?？,，")


class Bullet(NamedTuple):
    """One rule as it is written in a file."""

    condition: str
    """The headings, lead-in and outer items above it, as the start of a sentence."""
    body: str
    id: str | None
    provenance: str | None
    """Both are None for a bullet that carries no comment of ours."""
    guard: GuardSpec | None
    lines: Sequence[int]
    """Those of its body. A rule that is nested in it has lines of its own."""
    guard_lines: Sequence[int] = ()
    head_end: int = 0
    """The last line of its first paragraph, where our comment belongs."""

    @property
    def first(self) -> int:
        return self.lines[0]

    @property
    def text(self) -> str:
        """The rule as agents get it, which means the same wherever it stands."""
        if self.condition and "\n" in self.body and _OPENS_BLOCK.match(self.body):
            return f"{self.condition.rstrip()}\n{self.body}"
        return self.condition + self.body


class Omission(NamedTuple):
    """A part of a file that no agent gets."""

    kind: str
    first: int
    text: str


class BulletError(ValueError):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(cause)
        self.line = line


def as_condition(text: str) -> str:
    """Return a heading or a lead-in as the start of a rule's text."""
    text = re.sub(r"^(\*{1,3}|_{1,3})([^*_]+)\1(?=[:：]?$)", r"\2", " ".join(text.split()))
    return text and text + (" " if text.endswith(_ENDS_CLAUSE) else ": ")


def read_item(item: Block, lines: list[str], condition: str) -> Iterator[Bullet | Omission]:
    """Yield the rule in an item, and then the nested items that carry an id of their own."""
    code = code_lines(item) - {item.first}
    head_end = _head_end(item, lines)
    head = _head(item, lines, head_end)
    if _STRUCK.fullmatch(head):
        yield Omission("struck-out bullet", item.first, head)
        return
    inner = _inner_items(item)
    guards = [each for each in inner if is_guard_line(_head(each, lines, each.end - 1))]
    nested = list(_nested_rules(item, lines, condition + as_condition(head)))
    apart = {n for each in (*guards, *(block for block, _ in nested)) for n in each.lines}
    own = _trimmed([number for number in item.lines if number not in apart], lines)
    rest = _rest([n for n in own if n > head_end], lines, code, content_indent(lines[item.first]))
    body = "\n".join([_unescaped(head), *rest]).strip("\n")
    if _COMMENT_ALONE.fullmatch("\n".join([head, *rest]).strip()):
        yield Omission("comment", item.first, body)
    elif body and not (nested and not guards and body.endswith((":", "："))):
        found = (ID_COMMENT.search(lines[number]) for number in own if number not in code)
        comment = next(filter(None, found), None)
        rule_id = comment[1].lower() if comment else None
        provenance = (comment[2] or "declared").lower() if comment else None
        spent = [n for each in guards for n in _trimmed(list(each.lines), lines)]
        guard = _guard_in(guards, lines)
        yield Bullet(condition, body, rule_id, provenance, guard, own, spent, head_end)
    for block, above in nested:
        yield from read_item(block, lines, above)


def write_item(marker: str, body: str, comment: str, guard: GuardSpec | None) -> list[str]:
    """Return the lines of an item that reads back as this body and guard."""
    indent = " " * content_indent(marker + "x")
    head, *rest = body.split("\n")
    if rest and _OPENS_BLOCK.match(head):
        head, rest = "", [head, *rest]
    head = re.sub(r"<(?=\\*!--)", r"<\\", head)
    head = f"\\{head}" if _OPENS_BLOCK.match(head) or _STRUCK.fullmatch(head) else head
    rest = [re.sub(r"(?i)<(?=\\*!--\s*rule\s)", r"<\\", line) for line in rest]
    if guard:
        rest += [*([""] if rest else []), f"- {guard_line(guard)}"]
    return [marker + f"{head} {comment}".strip(), *(line and indent + line for line in rest)]


def content_indent(line: str) -> int:
    """Return the column in which the content of the item on this line starts."""
    marker = MARKER.match(line)
    if not marker:
        return indent_of(line)
    sign, whole = (len(each.expandtabs(4)) for each in (marker[0].rstrip(), marker[0]))
    return whole if sign < whole <= sign + 4 and line[marker.end() :] else sign + 1


def _head_end(item: Block, lines: list[str]) -> int:
    """Return the last of the lines that an editor may have wrapped from the item's first."""
    opening = item.children[0] if item.children else item
    if opening.kind != "paragraph" or opening.first != item.first:
        return item.first
    indent = content_indent(lines[item.first])
    for number in range(item.first, opening.end - 1):
        # What is indented under "like this:" is meant as code, even with no blank line.
        introduces = ID_COMMENT.sub("", lines[number]).rstrip().endswith((":", "："))
        if introduces and indent_of(lines[number + 1]) > indent:
            return number
    return opening.end - 1


def _head(item: Block, lines: list[str], end: int) -> str:
    text = " ".join(lines[item.first : end + 1])
    marker = MARKER.match(text)
    return " ".join(ID_COMMENT.sub(" ", text[marker.end() if marker else 0 :]).split())


def _unescaped(head: str) -> str:
    is_escaped = head[:1] == "\\" and (_OPENS_BLOCK.match(head) or _STRUCK.fullmatch(head[1:]))
    return re.sub(r"<\\(?=\\*!--)", "<", head[1:] if is_escaped else head)


def _rest(numbers: list[int], lines: list[str], code: set[int], indent: int) -> list[str]:
    """Return the lines below the head, without the blank ones that change no meaning."""
    rest: list[str] = []
    is_parted = False
    for number in numbers:
        line = dedent(lines[number], indent).rstrip()
        line = line if number in code else ID_COMMENT.sub("", line).rstrip()
        line = re.sub(r"(?i)<\\(?=\\*!--\s*rule\s)", "<", line)
        if not line and number not in code:
            is_parted = True
            continue
        marker = MARKER.match(line)
        starts_list = marker and number not in code and not marker[0].strip()[:1].isdigit()
        rest += ["", line] if is_parted and not starts_list else [line]
        is_parted = False
    return rest


def _trimmed(numbers: list[int], lines: list[str]) -> list[int]:
    while len(numbers) > 1 and not lines[numbers[-1]].strip():
        numbers.pop()
    return numbers


def _inner_items(item: Block) -> list[Block]:
    lists = (each for each in item.children if each.kind == "list")
    return [inner for each in lists for inner in each.children if inner.first > item.first]


def _nested_rules(item: Block, lines: list[str], condition: str) -> Iterator[tuple[Block, str]]:
    for inner in _inner_items(item):
        end = _head_end(inner, lines)
        if any(ID_COMMENT.search(line) for line in lines[inner.first : end + 1]):
            yield inner, condition
        else:
            above = condition + as_condition(_head(inner, lines, end))
            yield from _nested_rules(inner, lines, above)


def _guard_in(items: list[Block], lines: list[str]) -> GuardSpec | None:
    """Return the one guard that a rule's guard lines add up to."""
    whole = None
    for item in items:
        try:
            guard = read_guard_line(_head(item, lines, item.end - 1))
        except ValueError as error:
            raise BulletError(item.first, str(error)) from None
        if whole and (whole["mode"], whole["paused"]) != (guard["mode"], guard["paused"]):
            raise BulletError(item.first, "a rule's guard has one mode, so make both lines agree")
        if whole:
            guard["commands"][:0], guard["paths"][:0] = whole["commands"], whole["paths"]
        whole = guard
    return whole
