"""Replaces secrets in text.

Every pattern in this package is linear: a repeat is bounded or possessive, and an unbounded one
can start only where the run that it consumes begins.
"""

from shadowclone.redact import commands, named, prose, tokens

PLACEHOLDER = "[REDACTED]"


def redact(text: str) -> str:
    found = sorted(
        span for finder in (tokens, named, commands, prose) for span in finder.find(text)
    )
    pieces: list[str] = []
    position = 0
    for start, end in found:
        if start > position or not pieces:
            pieces += [text[position:start], PLACEHOLDER]
        position = max(position, end)
    return "".join([*pieces, text[position:]])
