"""Fits text to the width of a terminal without breaking a word."""

import os
import re
from typing import IO

_USUAL_SIZE = os.terminal_size((80, 24))
# Chinese and Japanese have no spaces, and a line may end after any of their characters.
_UNSPACED = "\u3000-\u30ff\u3400-\u9fff\uff00-\uff60"
# A command after a colon is there to be copied, so it counts as one word.
_COMMAND = r"""(?<=: )(?:shadowclone|chmod)(?: (?:"[^"]*"|'[^']*'|\S+))+?(?=(?<=[,.;]) |  |$)"""
_WORD = re.compile(rf"( *)({_COMMAND}|[{_UNSPACED}][、。，！？）」]*|[^ {_UNSPACED}]+)")
_MARGIN = re.compile(r".*  (?=\S)(?:[-+|] )?")


def size_of(stream: IO[str]) -> os.terminal_size:
    """Return the size of the stream's terminal, or the usual one if it does not say."""
    try:
        size = os.get_terminal_size(stream.fileno())
    except (OSError, ValueError):
        return _USUAL_SIZE
    return size if all(size) else _USUAL_SIZE


def width_of(text: str) -> int:
    """Return how many columns the text takes."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len  # Late, since a `learn` with nothing new seldom needs it.

    return cell_len(text)


def wrap(line: str, width: int, indent: int | None = None) -> list[str]:
    """Split a line between words. A word that is wider than a line is left whole.

    Later lines are indented by `indent`, or else as far as the line's last early column.
    """
    line = line.expandtabs()
    if width_of(line) <= width:
        return [line]
    if indent is None:
        margin = _MARGIN.match(line[: width // 3 + 1])
        indent = width_of(margin[0]) if margin else 0
    lines = [""]
    for gap, word in _WORD.findall(line):
        if lines[-1] and width_of(lines[-1] + gap + word) > width:
            lines.append("")
            gap = " " * indent
        if not lines[-1]:
            gap = gap[: max(width - width_of(word), 0)]
        lines[-1] += gap + word
    return lines
