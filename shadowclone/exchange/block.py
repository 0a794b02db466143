"""The marked block that `export` writes into a team's file, and that `import` reads back."""

import re
from pathlib import Path
from typing import NamedTuple

from shadowclone.core.errors import file_error
from shadowclone.core.user_files import newline_of
from shadowclone.profile.blocks import lines_with_ends
from shadowclone.profile.bullets import Bullet, BulletError
from shadowclone.profile.outline import read_outline, require_merged

BEGIN = "<!-- shadowclone export begin: rules for coding agents. Anyone may edit them. -->"
END = "<!-- shadowclone export end -->"
HEADING = "## Working rules"

_MARKER = re.compile(r"\s*<!--\s*shadowclone export (begin|end)\b.*-->\s*", re.IGNORECASE)
_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})")
_ESCAPE = re.compile(r"\\(?=@)|(?<=<)\\(?=[!/])|(?<=--)\\(?=>)")


class ExportBlock(NamedTuple):
    extent: range
    """Its lines, with the two markers. Empty, at the end of the file, if there is none."""
    bullets: list[Bullet]
    """Their lines are counted from the top of the file."""


def read_block(path: Path, text: str) -> ExportBlock:
    """Return the block in a file's text, or raise `UserError` with the line at fault."""
    lines, markers, fence = lines_with_ends(text), list[tuple[int, str]](), ""
    for number, line in enumerate(lines):
        if found := _FENCE.match(line):
            fence = found[1] if not fence else "" if found[1].startswith(fence) else fence
        elif not fence and (found := _MARKER.fullmatch(line)):
            markers.append((number, found[1].lower()))
    if not markers:
        return ExportBlock(range(len(lines), len(lines)), [])
    if [kind for _, kind in markers] != ["begin", "end"]:
        problem = "shadowclone's block needs one begin line and then one end line. Mend the file."
        raise file_error(path, f"{path}, line {markers[-1][0] + 1}: {problem}")
    (first, _), (last, _) = markers
    inside = (e.rstrip("\r\n") if first < n < last else "" for n, e in enumerate(lines))
    body = "\n".join("" if line.strip().lower() == HEADING.lower() else line for line in inside)
    return ExportBlock(range(first, last + 1), read_outline(path, body).bullets)


def require_no_conflict(path: Path, text: str) -> None:
    try:
        require_merged(text.split("\n"))
    except BulletError as error:
        raise file_error(path, f"{path}, line {error.line + 1}: {error}") from None


def with_items(text: str, block: ExportBlock, dropped: list[Bullet], added: list[str]) -> str:
    """Return the text with some bullets taken out of the block, and some lines added to its end."""
    lines, newline = lines_with_ends(text), newline_of(text)
    if not block.extent:
        gap = [""] * bool(text.strip()) + [""] * (bool(text) and not text.endswith("\n"))
        return text + "".join(each + newline for each in (*gap, BEGIN, HEADING, "", *added, END))
    for number in (each for bullet in dropped for each in bullet.every_line):
        lines[number] = ""
    last = max(number for number in block.extent[:-1] if lines[number].strip())
    gap = [""] * (bool(added) and len(dropped) == len(block.bullets))
    lines[last] += "".join(each + newline for each in (*gap, *added))
    return "".join(lines)


def unescaped(text: str) -> str:
    """Return a bullet's text without the backslashes that keep an agent from acting on it."""
    return _ESCAPE.sub("", text)
