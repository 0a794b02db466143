"""How a command ended, and the search for that in a transcript that is still being written."""

import os
from collections.abc import Iterator
from typing import NamedTuple

SUCCEEDED, FAILED = "succeeded", "failed"
BACKGROUND = "background"
"""It was sent to the background, or ran out of time and was left there."""
REFUSED = "refused"
"""It never ran."""
UNKNOWN = "unknown"
"""It was started, and nothing will ever say how it ended."""

_SEARCHED_BYTES = 256 << 20
_MOST_LINES = 8


class Outcome(NamedTuple):
    ending: str
    at: float = 0
    """When it ended, in seconds, if that is on record."""


def outcome_of(code: object) -> Outcome:
    return Outcome(SUCCEEDED if code == 0 else FAILED)


def lines_with(transcript: str, call: str) -> Iterator[bytes]:
    """Yield the last few lines of a JSON Lines file that hold a call's id, the latest first.

    Nothing is decoded. A command's output cannot pass for a field, since its quotes are escaped.
    """
    if not (call and os.path.isfile(transcript) and os.path.getsize(transcript)):
        return
    import mmap  # Late, since most calls search no transcript.

    quoted = f'"{call}"'.encode(errors="replace")
    with open(transcript, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as text:
        end, first = len(text), max(0, len(text) - _SEARCHED_BYTES)
        for _ in range(_MOST_LINES):
            if (found := text.rfind(quoted, first, end)) < 0:
                return
            start, stop = text.rfind(b"\n", 0, found) + 1, text.find(b"\n", found)
            yield text[start : stop if stop > 0 else None]
            end = start
