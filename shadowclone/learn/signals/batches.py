"""Assesses a batch of messages. This runs in worker processes, so it imports little."""

from functools import lru_cache

from shadowclone.learn.signals.assess import Assessment, assess
from shadowclone.observe.source import TextRef
from shadowclone.redact.gate import resolve_redacted

# Short messages such as "continue" make up much of any history.
_SHORT = 300
_assess_short = lru_cache(maxsize=32_768)(assess)


def assess_batch(refs: list[TextRef]) -> list[Assessment | None]:
    """None for a message whose transcript has gone or changed since it was indexed."""
    texts = resolve_redacted(refs)
    return [(_assess_short if len(t) < _SHORT else assess)(t) if t else None for t in texts]
