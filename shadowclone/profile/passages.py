"""Recognises, by checksums of lines, the passage of a user's file that says what a rule says.

Standard library only: hooks use it.
"""

import re
import zlib
from collections.abc import Mapping

from shadowclone.core.front_matter import find_front_matter

OF_A_GLOBAL_FILE = -1
"""Stands among a passage's checksums, so that no repository's file can take its place."""

_OUR_COPY = re.compile(r"<!-- shadowclone begin\b.*?(?:<!-- shadowclone end -->|\Z)", re.DOTALL)
_COMMENT = re.compile(r"(?ms)^[ \t]*<!--.*?(?:-->|\Z)")


def without_copies(text: str) -> str:
    """Return a file's text with plain line ends, and blank where our guidance was copied in."""
    return _OUR_COPY.sub(blanked, re.sub(r"\r\n?", "\n", text))


def blanked(found: re.Match[str]) -> str:
    return "\n" * found[0].count("\n")


def line_checksums(text: str) -> list[int]:
    """Return one for each line, or 0 where no agent reads a word.

    The front matter counts into each, since it decides when the file is loaded.
    """
    text = without_copies(text)
    header = find_front_matter(text)
    start = zlib.crc32("".join(header[1].split()).encode()) if header else 0
    lines = ("".join(line.split()) for line in _COMMENT.sub(blanked, text).split("\n"))
    return [zlib.crc32(line.encode(), start) if line else 0 for line in lines]


def wording_of(text: str, trigger: Mapping[str, object] | None) -> str:
    """Return a checksum that changes when a rule is reworded or gets another trigger."""
    return f"{zlib.crc32(repr((text, sorted((trigger or {}).items()))).encode()):08x}"
