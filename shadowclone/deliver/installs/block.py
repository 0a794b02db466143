"""Writes and removes a marked block of ours in a text file.

What the user writes inside it is moved out, not lost.
"""

import re
import zlib
from collections.abc import Collection
from typing import NamedTuple

from shadowclone.core.user_files import newline_of
from shadowclone.profile.compiler import TITLE


class Markers(NamedTuple):
    begin: str
    end: str


GUIDANCE = Markers(
    "<!-- shadowclone begin: a copy of your profile. Edit the profile, not this. -->",
    "<!-- shadowclone end -->",
)


def checksums(body: str) -> list[int]:
    return sorted({_checksum(line) for line in body.splitlines()})


def with_block(text: str, markers: Markers, body: str, written: Collection[int]) -> str:
    """Put `body` in the block, or remove the block if it is empty.

    `written` are the checksums of the body that we last put there.
    """
    lines = re.findall(r"[^\n]*\n|[^\n]+", text)
    ours = {*written, *checksums(body), *checksums("\n".join([*markers, " "]))}
    block = [markers.begin, *body.splitlines(), markers.end] if body else []
    start, end = _extent(lines, markers, ours)
    newline = newline_of("".join(lines[-2:]) if start == end else lines[start])
    if start == end and not block:
        return text
    theirs = [line for line in lines[start:end] if _checksum(line) not in ours]
    head, tail = "".join(lines[:start]), "".join(theirs + lines[end:])
    middle = "".join(line + newline for line in block)
    if not text or text.endswith("\n") or tail:
        return head + middle + tail
    # The file has no final line break, and is left without one.
    head += newline if head and not head.endswith("\n") else ""
    return (head + middle).removesuffix(newline)


def has_block(text: str, markers: Markers) -> bool:
    return markers.begin.partition(":")[0] in text


def _extent(lines: list[str], markers: Markers, ours: set[int]) -> tuple[int, int]:
    """Return the range of lines that the block takes up.

    If markers have been deleted, the block is the unbroken run of lines that we wrote.
    """
    sums = [_checksum(line) for line in lines]
    begins, ends, titles = (
        [n for n, each in enumerate(sums) if each == _checksum(m)] for m in (*markers, TITLE)
    )
    if begins and ends and begins[0] < ends[-1]:
        return begins[0], ends[-1] + 1
    anchors = begins or ends or (titles if _checksum(TITLE) in ours else [])
    if not anchors:
        return len(lines), len(lines)
    start, end = anchors[0], anchors[0] + 1
    while ends and not begins and start and sums[start - 1] in ours and start not in titles:
        start -= 1
    while (begins or not ends) and end < len(lines) and sums[end] in ours:
        end += 1
    while not lines[end - 1].strip():
        end -= 1
    return start, end


def _checksum(line: str) -> int:
    """Return a line's checksum, which survives a formatter and the rewording of a marker."""
    line = re.sub(r"^(<!-- shadowclone (?:begin|end))\b.*", r"\1", line.strip())
    return zlib.crc32(re.sub(r"^[*+] |[\s\\]", lambda m: "-" * (len(m[0]) > 1), line).encode())
