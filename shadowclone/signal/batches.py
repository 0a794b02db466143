"""Assesses a batch of messages. This runs in worker processes, so it imports little."""

from functools import lru_cache

from shadowclone.observe.source import TextRef
from shadowclone.redact.gate import resolve_redacted
from shadowclone.signal.assess import Assessment, assess
from shadowclone.signal.sentences import own_words

# Short messages such as "continue" make up much of any history.
_assess = lru_cache(maxsize=4096)(assess)


def assess_batch(refs: list[TextRef]) -> list[Assessment | None]:
    """None for a message whose transcript has gone or changed since it was indexed."""
    texts = resolve_redacted(refs)
    return [_assess(own_words(text)) if text else None for text in texts]
