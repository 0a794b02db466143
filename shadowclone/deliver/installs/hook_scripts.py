"""Writes and removes the file of code by which some clients call our hooks.

Its first line has a checksum of the rest, so an edit is seen on any machine, and never lost.
"""

import re
import shlex
import zlib
from pathlib import Path

from shadowclone.core.errors import UserError
from shadowclone.core.user_files import decode

_HEADER = "// Written by `shadowclone install` ({}). `shadowclone uninstall` removes it."


def with_script(path: Path, script: str, before: bytes | None) -> bytes:
    wanted = f"{_header_of(script)}\n{script}"
    is_current = _require_unedited(path, before) == _header_of(script)
    return before if before and is_current else wanted.encode()


def without_script(path: Path, before: bytes | None) -> None:
    _require_unedited(path, before)


def _require_unedited(path: Path, content: bytes | None) -> str:
    """Return the file's first line, unless the file holds anything that we did not write."""
    header, _, rest = decode(path, content).strip().partition("\n")
    if header and header.strip() != _header_of(rest):
        away = shlex.join(["mv", str(path), f"{path}.mine"])
        message = f"{path} was edited, or is not ours. Move it away, and try again."
        raise UserError(message, command=away)
    return header.strip()


def _header_of(script: str) -> str:
    """Return the first line for a script, which other line ends or indents do not change."""
    letters = re.sub(r"\s+", "", script).encode()
    return _HEADER.format(f"{zlib.crc32(letters):08x}")
