"""Cuts a message into the sentences that the user wrote, leaving out what they pasted."""

import re
from collections.abc import Iterator

# Cues are sought in this much of a message. Anything longer is nearly all pasted.
MAX_CHARACTERS = 8000

_FENCE = re.compile(r"^[ \t]*+(```|~~~).*?(?:^[ \t]*+\1|\Z)|```.*?```", re.DOTALL | re.MULTILINE)
_PASTED_LINE = re.compile(
    r"\s*+(?:[>$#|⎿●│+@]\s|//|/\*|@@|[+-]{3}|at \S++ \(|File \"|Traceback|\[?\d{2,4}[-:/]\d\d"
    r"|\[?(?:INFO|WARN|WARNING|ERROR|DEBUG|FAIL|FAILED)\b|(?i:\w*(?:error|warning|hint)):|\S+:\d+:)"
    r"|(?:\t| {4})\s*+[^-*\d\s]|.*[{}]\s*+$|.*\);\s*+$"
)
_BULLET = re.compile(r"^\s*+(?:[-*•]|\d{1,2}[.)])\s++")
_QUOTED = re.compile(
    r"""`[^`\n]{1,200}+`|"[^"\n]{1,400}+"|“[^”\n]{1,400}+”|「[^」\n]{1,400}+」"""
    r"|(?<!\w)'[^'\n]{1,200}+'(?!\w)"
)
_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<![.!?])[.!?]++(?=\s|$)|[。！？।]++")
_DOCUMENT = re.compile(r"^(?:#{1,4} \S|---\s*+$|(?:name|description):\s)", re.MULTILINE)
_PRESENTS_TEXT = re.compile(
    r"\b(?:says?|said|wrote|reads|following|below|here(?:'s| is| are)|this|output|readme|review)\b"
    r"[^\n]{0,60}:[ \t]*+\n",
    re.IGNORECASE,
)


def sentences_of(text: str) -> Iterator[tuple[str, bool]]:
    """Each sentence, and whether it may be part of a document that was pasted without a mark."""
    is_long = len(text) > 2000
    text = _FENCE.sub("\n", text[:MAX_CHARACTERS])
    marks = (found.end() for each in (_DOCUMENT, _PRESENTS_TEXT) if (found := each.search(text)))
    pasted_from = min(marks, default=600 if is_long else len(text))
    position = 0
    for line in text.split("\n"):
        in_document, position = position >= pasted_from, position + len(line) + 1
        if not line.strip() or _PASTED_LINE.match(line):
            continue
        line = _BULLET.sub("", line).replace("**", "")
        start = 0
        for end in (*(match.end() for match in _END.finditer(mask_quotes(line))), len(line)):
            if sentence := line[start:end].strip():
                yield sentence, in_document
            start = end


def mask_quotes(text: str) -> str:
    """Blank out quoted words, keeping every position: they are mentioned, not said."""
    return _QUOTED.sub(lambda quoted: "_" * len(quoted[0]), text)
