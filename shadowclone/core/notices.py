"""Warnings that wait for a person, since a background command may be the one that has them."""

import zlib
from contextlib import suppress

from shadowclone.core import notes
from shadowclone.core.config.paths import Paths

SECRET, RULES, INSTRUCTIONS = "a secret", "your rules", "a file of instructions"


def leave_notice(paths: Paths, about: str, text: str) -> None:
    notes.leave(paths, notes.NOTICE, f"{zlib.crc32(text.encode()):08x}", about=about, text=text)
    notes.leave(paths, notes.NEWS, notes.NOTICE, rules=[], revisions=[])


def read_notices(paths: Paths, *, clear: bool) -> list[str]:
    """Return their texts, oldest first."""
    found = sorted(notes.read(paths, notes.NOTICE), key=lambda each: each[1]["at"])
    for path, _ in found if clear else ():
        with suppress(OSError):
            path.unlink()
    return [note["text"] for _, note in found]


def headline(paths: Paths) -> str:
    """Name only their subjects, since a hook's line may reach the model."""
    subjects = " and ".join(sorted({note["about"] for _, note in notes.read(paths, notes.NOTICE)}))
    return subjects and f"shadowclone has a warning about {subjects}. See: shadowclone doctor"
