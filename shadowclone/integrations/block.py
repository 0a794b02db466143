"""A marked block of ours in a text file. What the user writes inside it is moved out, not lost."""

import re
import zlib
from collections.abc import Collection
from typing import NamedTuple

from shadowclone.config.text import newline_of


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
    return markers.begin in text


def _extent(lines: list[str], markers: Markers, ours: set[int]) -> tuple[int, int]:
    """If a marker has been deleted, the block reaches as far as lines of ours do."""
    begins = [number for number, line in enumerate(lines) if line.strip() == markers.begin]
    ends = [number for number, line in enumerate(lines) if line.strip() == markers.end]
    if begins and ends and begins[0] < ends[-1]:
        return begins[0], ends[-1] + 1
    if not begins and not ends:
        return len(lines), len(lines)
    known = [n for n, line in enumerate(lines) if line.strip() and _checksum(line) in ours]
    return (begins or known)[0], (known if begins else ends)[-1] + 1


def _checksum(line: str) -> int:
    return zlib.crc32(line.strip().encode())
