"""The only way from a `TextRef` to text."""

import io
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from shadowclone.observe.lines import READ_ERRORS, open_transcript, read_span
from shadowclone.observe.registry import ADAPTERS
from shadowclone.observe.source import PROSE, Moment, TextRef
from shadowclone.redact.secrets import redact


def resolve_redacted(refs: Sequence[TextRef]) -> list[str | None]:
    """The redacted text behind each pointer, opening each transcript once.

    None where the transcript has gone or changed, and for a command in which redaction fired:
    a partly redacted command only looks safe.
    """
    texts: dict[TextRef, str | None] = {}
    for (source, path), group in groupby(sorted(set(refs)), lambda ref: ref[:2]):
        try:
            texts.update(_resolve_in(source, Path(path), list(group)))
        except READ_ERRORS:
            continue
    return [texts.get(ref) for ref in refs]


def _resolve_in(
    source: str, path: Path, refs: list[TextRef]
) -> Iterator[tuple[TextRef, str | None]]:
    # A small buffer, since the records lie far apart.
    with open_transcript(path, io.DEFAULT_BUFFER_SIZE) as file:
        position = 0
        for span, group in groupby(refs, lambda ref: ref.span):
            record = read_span(file, position, span)
            position = span.offset + span.length
            moments: list[Moment] = list(ADAPTERS[source].moments(record)) if record else []
            for ref in group:
                if ref.part == PROSE:
                    yield ref, redact(ADAPTERS[source].prose(record)) if record else None
                elif ref.part < len(moments) and (text := moments[ref.part].text):
                    safe = redact(text)
                    yield ref, None if ref.is_command and safe != text else safe
