"""Reads a Markdown file into its rules, each with its condition, and names all that is no rule."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from shadowclone.core.errors import file_error
from shadowclone.core.text import split_comments
from shadowclone.profile.blocks import (
    MARKER,
    Block,
    NestingError,
    introduces,
    is_lead_in,
    parse_blocks,
    split_lines,
    without_tags,
)
from shadowclone.profile.bullets import (
    Bullet,
    BulletError,
    Omission,
    as_condition,
    content_indent,
    is_struck,
    read_list,
)

OPENING_LINE = "Each bullet is a rule. Add, edit or delete them as you like."
OWN_SECTION = "Added by shadowclone"

_OWN_TITLE = re.compile(rf"everywhere|{OWN_SECTION}|local:/.*", re.IGNORECASE)
_SCOPE = re.compile(r"[\w.-]+/\S+")
_FRONT_MATTER = re.compile(
    r"\A\s*(---|\+\+\+)[ \t]*\n(?:(?:#.*|[ \t]*)\n)*[\w\"'.-]+ ?[:=].*\n"
    r"(?:.*\n)*?(?:\1|\.\.\.)[ \t]*\n"
)
# A title such as "My rules" names the file, and limits nothing.
_TITLE_WORDS = frozenset(
    "my our personal own global general coding code agent agents ai for and the rules preferences "
    "profile instructions guidelines conventions notes shadowclone how i work".split()
)
_CONFLICT = ("<<<<<<< ", ">>>>>>> ")
# Every rule below a condition repeats it.
_MAX_CONDITION = 500
_KINDS = {"fence": "code", "code_block": "code", "table": "table", "blockquote": "quotation"}


@dataclass
class Outline:
    """The rules in a file, the rest of it, and where a new rule has no condition."""

    bullets: list[Bullet] = field(default_factory=list)
    omissions: list[Omission] = field(default_factory=list)
    own_end: int | None = None
    """The line after the last item or line of our own section, if there is one."""
    own_marker: str = ""
    """How that last item starts. Empty if the section has no list yet."""


@lru_cache(maxsize=256)
def read_outline(path: Path, text: str) -> Outline:
    """Return the outline of a file's text, or raise `UserError` with the line at fault."""
    lines = split_lines(text)
    try:
        return _Reader(lines, path.stem).read()
    except NestingError as error:
        line, cause = error.line, "this is nested too deeply, so indent it less"
    except BulletError as error:
        line, cause = error.line, str(error)
    raise file_error(path, f"{path}, line {line + 1}: {cause}")


class _Reader:
    def __init__(self, lines: list[str], name: str) -> None:
        self._lines, self._name, self._outline = lines, name, Outline()
        self._headings: list[tuple[int, Omission]] = []
        self._lead_ins: list[Omission] = []
        self._unused: set[Omission] = set()
        self._is_own = self._follows_text = False

    def read(self) -> Outline:
        require_merged(self._lines)
        self._set_front_matter_aside()
        blocks = _with_whole_lists(parse_blocks(self._lines), self._lines)
        for position, block in enumerate(blocks):
            self._require_closed(block)
            self._take(block)
            is_last = all(each.kind == "heading" for each in blocks[position + 1 : position + 2])
            if self._is_own and not self._lead_ins and (block.kind == "list" or is_last):
                self._note_own_end(block)
        self._outline.omissions = sorted(self._unused, key=lambda each: each.first)
        return self._outline

    def _set_front_matter_aside(self) -> None:
        if found := _FRONT_MATTER.match("\n".join(self._lines) + "\n"):
            count = found[0].count("\n")
            first = next(number for number, line in enumerate(self._lines) if line.strip())
            self._unused.add(Omission("front matter", first, "\n".join(self._lines[1 : count - 1])))
            self._lines[:count] = [""] * count

    def _require_closed(self, block: Block) -> None:
        """Refuse an open fence or comment, below which every rule would look deleted."""
        opening = self._lines[block.first].strip()
        if block.kind == "fence" and block.content.count("\n") == block.end - block.first - 1:
            fence = opening[: len(opening) - len(opening.lstrip(opening[0]))]
            raise BulletError(block.first, f"this is never closed. Add {fence}")
        is_open = block.kind == "html_block" and block.end >= len(self._lines) - 1
        for start, end in (("<!--", "-->"), ("<pre", "</pre>"), ("<script", "</script>")):
            if is_open and opening.startswith(start) and end not in block.content:
                raise BulletError(block.first, f"this is never closed. Add {end}")

    def _take(self, block: Block) -> None:
        if block.kind == "list":
            self._take_list(block)
        elif block.kind == "heading":
            self._take_heading(block)
        elif block.kind == "hr":
            self._lead_ins = []
        elif (text := _prose_of(block)) is not None:
            self._take_text(block, text)
        else:
            source = "\n".join(self._lines[block.first : block.end])
            self._unused.add(Omission(_KINDS.get(block.kind, "comment"), block.first, source))
            if self._follows_text and block.kind in _KINDS:
                self._lead_ins = []  # It was this that they introduced.

    def _take_heading(self, block: Block) -> None:
        text = " ".join(split_comments(block.content)[0].split())
        # A file that was renamed to another scope still has the title that we gave it.
        below = next(filter(str.strip, self._lines[block.end : block.end + 4]), "")
        is_named = text.endswith(f"/{self._name}") or below.startswith(OPENING_LINE[:20])
        is_title = _OWN_TITLE.fullmatch(text) or (_SCOPE.fullmatch(text) and is_named)
        self._is_own = bool(is_title and block.level == 1) or text == OWN_SECTION
        outer = [each for each in self._headings if each[0] < block.level and not self._is_own]
        self._headings, self._lead_ins = outer, []
        if block.level == 1 and text and _TITLE_WORDS.issuperset(text.lower().split()):
            self._unused.add(Omission("title", block.first, text))
        elif text and not self._is_own:
            self._headings.append((block.level, self._condition("heading", block.first, text)))

    def _take_text(self, block: Block, text: str) -> None:
        text = " ".join(" ".join(text.split()).replace(OPENING_LINE, "").split())
        if text.startswith("(") and text.rstrip(".").endswith(")") and self._lead_ins:
            self._unused.add(Omission("text", block.first, text))
            return
        # Of several paragraphs, a plain lead-in stands for the prose above it.
        above = self._lead_ins[-3:] if self._follows_text and text else []
        leading = [each for each in above if is_lead_in(each.text) or each.text.endswith(",")]
        self._lead_ins = leading if is_lead_in(text) else above
        if text:
            self._lead_ins.append(self._condition("text", block.first, text))
        self._follows_text = True

    def _condition(self, kind: str, line: int, text: str) -> Omission:
        """Return a heading or paragraph as a condition. It is an omission until a rule has it."""
        if len(text) > _MAX_CONDITION:
            self._unused.add(Omission(kind, line, text))
            text = re.split(r"(?<=[.!?]) |(?<=。)(?=.)", text)[-1]
            return Omission(kind, line, text if len(text) <= _MAX_CONDITION else "")
        self._unused.add(found := Omission(kind, line, text))
        return found

    def _take_list(self, block: Block) -> None:
        above = [*(heading for _, heading in self._headings), *self._lead_ins]
        condition = "".join(as_condition(each.text) for each in above)
        self._follows_text = False
        if any(is_struck(each.text) for each in above):
            source = "\n".join(self._lines[block.first : block.end])
            self._unused.add(Omission("struck-out bullet", block.first, source))
            return
        for found in read_list(block.children, self._lines, condition):
            if isinstance(found, Omission):
                self._unused.add(found)
            else:
                self._outline.bullets.append(found)
                self._unused.difference_update(above)

    def _note_own_end(self, block: Block) -> None:
        outline = self._outline
        if block.kind != "list" and outline.own_marker:
            return
        outline.own_end = max(n for n in block.lines if self._lines[n].strip()) + 1
        if block.kind == "list":
            marker = MARKER.match(self._lines[block.children[-1].first])
            is_plain = marker and marker[0].strip() in "-*+"
            outline.own_marker = f"{marker[0].rstrip()} " if marker and is_plain else "- "


def _prose_of(block: Block) -> str | None:
    """Return the words of a paragraph, a plain quotation or an HTML element. None for the rest."""
    if block.kind == "paragraph":
        return split_comments(block.content)[0]
    if block.kind == "blockquote" and all(each.kind == "paragraph" for each in block.children):
        return " ".join(each.content for each in block.children)
    if block.kind == "html_block" and (tagged := split_comments(block.content)[0].strip()):
        return without_tags(tagged)
    return None


def _with_whole_lists(blocks: list[Block], lines: list[str]) -> list[Block]:
    """Join lists that only differ in their marker, and give "Like this:" the code that follows."""
    kept: list[Block] = []
    for block in blocks:
        item = kept[-1].children[-1] if kept and kept[-1].kind == "list" else None
        if item and block.kind == "list":
            kept[-1].children += block.children
            kept[-1].end = block.end
            continue
        if item and block.kind == "fence" and block.content.count("\n") < len(block.lines) - 1:
            last = max(number for number in item.lines if lines[number].strip())
            if introduces(lines[last]):
                indent = " " * content_indent(lines[item.first])
                lines[block.first : block.end] = [indent + lines[n] for n in block.lines]
                item.children.append(block)
                item.end = kept[-1].end = block.end
                continue
        kept.append(block)
    return kept


def require_merged(lines: list[str]) -> None:
    """Raise `BulletError` at the first of git's conflict markers."""
    for number, line in enumerate(lines):
        if line.startswith(_CONFLICT):
            raise BulletError(number, "a merge conflict is unresolved. Mend the file.")
