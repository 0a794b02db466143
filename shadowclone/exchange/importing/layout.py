"""Cuts a file into its sections, whether their titles are Markdown, tags, banners or bare lines."""

import re
from collections.abc import Iterator

from shadowclone.core.text import split_comments
from shadowclone.exchange.importing.context import Title, title_of
from shadowclone.exchange.importing.rewording import as_told_by
from shadowclone.exchange.importing.sentences import Force, force_of, is_ban, plain
from shadowclone.profile.blocks import Block, dedent, indent_of, strict_blocks

_TAG_LINE = re.compile(r"\s*<(/?)([A-Za-z][\w -]*?)(?: \w+=[^<>]*)?>\s*")
_ELEMENT = re.compile(r"\s*<([a-z][\w-]*)((?: [^<>]*)?)>(.+)</\1>\s*")
_BANNER = re.compile(r"\s*([=!~-])\1+ +(\w.{0,60}?) +\1{2,}\s*")
_NO_TEXT = re.compile(r"\s*(?:@\S+|> *\[![A-Z]+\])\s*")
_OF_HTML = {"a", "b", "blockquote", "center", "details", "div", "li", "ol", "p", "span", "ul"}
# Only its end tag ends what a tag encloses, so no heading may outrank it.
_OF_A_TAG, _BELOW_HEADINGS = -1, 7
_DEEPEST = 12


def as_markdown(lines: list[str]) -> list[str]:
    """Return each line as the Markdown that it stands for."""
    fences = (e for top in strict_blocks(lines) for e in (top, *top.walk()) if e.kind == "fence")
    code = {number for each in fences for number in each.lines}
    closed = {tag[2] for tag in filter(None, map(_TAG_LINE.fullmatch, lines)) if tag[1]} - _OF_HTML
    meant: list[str] = []
    # What a tag encloses is often indented, which would make code of it.
    margin: int | None = 0
    for number, line in enumerate(lines):
        if margin is None and line.strip():
            margin = indent_of(line)
        if number in code:
            line = dedent(line, margin or 0)
        elif tag := _TAG_LINE.fullmatch(line):
            name = tag[2].replace("_", " ").capitalize()
            line = f"###### <{tag[1]}{_kind_in(line) or name}>" if tag[2] in closed else ""
            margin = 0 if tag[1] else None
        elif element := _ELEMENT.fullmatch(line):
            line = _as_item(*element.groups())
        elif banner := _BANNER.fullmatch(line):
            line = f"###### {banner[2]}" if force_of(banner[2]) < Force.FIRM else banner[2]
        elif _NO_TEXT.fullmatch(line):
            line = ""
        else:
            line = re.sub(r"^( *)[・●▪◦] ?", r"\1- ", dedent(line, margin or 0))
        meant.append(line)
    return meant


def _kind_in(attributes: str) -> str:
    """Return the value, such as `forbidden`, that says what to do with an element's text."""
    values = (each.capitalize() for each in re.findall(r'="([^"]+)"', attributes))
    return next((each for each in values if title_of(each, 0).words_its_items), "")


def _as_item(tag: str, attributes: str, text: str) -> str:
    title = title_of(_kind_in(attributes) or tag.replace("_", " ").capitalize(), 0)
    if title.holds_no_rules or tag.startswith(("example", "summary")):
        return ""
    if title.words_its_items:
        return f"- {text if is_ban(text) else as_told_by(title, plain(text))}"
    names = re.findall(r' name="([^"]+)"', attributes) or [title.limit] * (tag not in _OF_HTML)
    return "- " + "".join(f"{each}: " for each in names if each) + text


def sections(
    blocks: list[Block], title_counts: bool
) -> Iterator[tuple[tuple[Title, ...], list[Block]]]:
    """Yield each run of blocks with the titles above it."""
    tops = [each for each in blocks if each.kind == "heading" and each.level == 1]
    file_title = tops[0] if len(tops) == 1 and not title_counts else None
    headings: list[tuple[int, Title]] = []
    start = 0
    for end, block in enumerate([*blocks, Block("heading", 0, 0)]):
        is_heading = block.kind == "heading"
        if not is_heading and not _is_title(block, blocks[end + 1 : end + 2]):
            continue
        titles, run = tuple(title for _, title in headings), blocks[start:end]
        # A title that is only a line of text ends with the list below it.
        if headings and headings[-1][0] == _BELOW_HEADINGS and run and run[0].kind == "list":
            yield titles, run[:1]
            yield titles[:-1], run[1:]
        else:
            yield titles, run
        start = end + 1
        if is_heading and (tag := re.fullmatch(r"<(/?)(.+)>", block.content)):
            opened = [n for n, (level, _) in enumerate(headings) if level == _OF_A_TAG]
            if not tag[1]:
                del headings[_DEEPEST:]
                headings.append((_OF_A_TAG, title_of(tag[2], block.first)))
            elif opened:
                del headings[opened[-1] :]
            continue
        level = block.level if is_heading else _BELOW_HEADINGS
        title = title_of(split_comments(block.content)[0], block.first)
        is_shown = block is not file_title or bool(re.match(r"when |for |in ", title.said))
        while headings and headings[-1][0] >= level:
            headings.pop()
        headings.append((level, title._replace(is_shown=is_shown)))


def _is_title(block: Block, following: list[Block]) -> bool:
    if block.kind != "paragraph" or "\n" in block.content:
        return False
    text = plain(block.content)
    if text.endswith((".", ":", "：", "。", "!")) or len(text.split()) > 6:
        return False
    is_bold = re.fullmatch(r"\W*\*\*[^*]+\*\*", block.content.strip())
    is_above_list = following and following[0].kind == "list"
    is_name = force_of(text) < Force.ORDER or title_of(text, 0).words_its_items
    return bool(is_name and (is_bold or is_above_list))
