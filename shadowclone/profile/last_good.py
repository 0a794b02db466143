"""Keeps an edit that hooks have delivered, until a command has taken it in.

Without it, a slip in the next edit would lose this one too. Standard library only.
"""

import zlib

from shadowclone.core import notes
from shadowclone.core.config.paths import Paths


def keep_edit(paths: Paths, scope: str, content: bytes) -> None:
    if kept_edits(paths).get(scope) != content:
        name = f"{zlib.crc32(scope.encode()):08x}"
        notes.leave(paths, notes.LAST_GOOD, name, scope=scope, text=content.decode())


def kept_edits(paths: Paths) -> dict[str, bytes]:
    return {note["scope"]: note["text"].encode() for _, note in notes.read(paths, notes.LAST_GOOD)}


def drop_kept_edits(paths: Paths) -> None:
    for path, _ in notes.read(paths, notes.LAST_GOOD):
        path.unlink(missing_ok=True)
