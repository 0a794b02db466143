"""Cuts a file into its sections, whether their titles are Markdown, tags, banners or bare lines."""

import re
from collections.abc import Iterator

from shadowclone.core.text import split_comments
from shadowclone.exchange.importing.context import Title, title_of
from shadowclone.exchange.importing.sentences import Force, force_of, plain
from shadowclone.profile.blocks import Block, dedent, indent_of, strict_blocks

_TAG_LINE = re.compile(r"\s*<(/?)([A-Za-z][\w -]*?)(?: \w+=[^<>]*)?>\s*")
_ELEMENT = re.compile(r"\s*<([a-z][\w-]*)((?: [^<>]*)?)>(.+)</\1>\s*")
_BANNER = re.compile(r"\s*([=!~-])\1+ +(\w.{0,60}?) +\1{2,}\s*")
_NO_TEXT = re.compile(r"\s*(?:@\S+|> *\[![A-Z]+\])\s*")
_BELOW_HEADINGS = 7


def as_markdown(lines: list[str]) -> list[str]:
    """Return each line as the Markdown that it stands for."""
    fences = (e for top in strict_blocks(lines) for e in (top, *top.walk()) if e.kind == "fence")
    code = {number for each in fences for number in each.lines}
    meant: list[str] = []
    # What a tag encloses is often indented, which would make code of it.
    margin: int | None = 0
    for number, line in enumerate(lines):
        if margin is None and line.strip():
            margin = indent_of(line)
        if number in code:
            line = dedent(line, margin or 0)
        elif tag := _TAG_LINE.fullmatch(line):
            line = f"###### {'' if tag[1] else tag[2].replace('_', ' ').capitalize()}"
            margin = 0 if tag[1] else None
        elif element := _ELEMENT.fullmatch(line):
            name = "".join(f"{e}: " for e in re.findall(r' name="([^"]+)"', element[2]))
            line = "" if element[1].startswith(("example", "summary")) else f"- {name}{element[3]}"
        elif banner := _BANNER.fullmatch(line):
            line = f"###### {banner[2]}" if force_of(banner[2]) < Force.FIRM else banner[2]
        elif _NO_TEXT.fullmatch(line):
            line = ""
        else:
            line = re.sub(r"^( *)[・●▪◦] ?", r"\1- ", dedent(line, margin or 0))
        meant.append(line)
    return meant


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
        level = block.level if is_heading else _BELOW_HEADINGS
        title = title_of(split_comments(block.content)[0], block.first)
        is_shown = block is not file_title or bool(re.match(r"when |for |in ", title.said))
        headings = [each for each in headings if each[0] < level]
        headings.append((level, title._replace(is_shown=is_shown)))
        start = end + 1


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
