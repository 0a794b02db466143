"""Gives the opening guidance at a later hook, in agents where no start hook can give it.

That is with the first prompt in some, and after a compaction in others.
"""

import os
from pathlib import Path

from shadowclone.agents.protocols.hook_events import COMPACT
from shadowclone.agents.protocols.hooks import text_at
from shadowclone.core.notes import replace_text
from shadowclone.deliver.hooks.fast_path import due_file
from shadowclone.deliver.hooks.request import HookRequest, Words

_RESUME = "resume"


def note_opening_due(request: HookRequest) -> None:
    """Have the session's next hook give it the opening guidance."""
    source = COMPACT if request.event == COMPACT else text_at(request.payload, "source")
    # A first prompt brings it anyway, and may come before the start hook has run.
    if not request.call.session or request.call.subagent or source in ("", "startup"):
        return
    # A session may be resumed after a compaction, with no prompt in between.
    if not (source == _RESUME and os.path.exists(_file_of(request))):
        replace_text(_file_of(request), source)


def take_due_source(request: HookRequest) -> str | None:
    """Return why the opening guidance is due, or None. Of several hooks only one is told."""
    try:
        if request.call.subagent:
            return None
        source = _file_of(request).read_text("utf-8")
        os.unlink(_file_of(request))
    except OSError:
        return None
    return source


def reopen(request: HookRequest, source: str) -> Words:
    """Return what a start hook would give, had it been called for that reason."""
    from shadowclone.deliver.hooks.session_start import opening_words

    forgets = request.agent.forgets_context
    is_resumed = source == _RESUME or (forgets and source != COMPACT)
    call = request.call._replace(is_resumed=is_resumed, has_rivals=forgets)
    return opening_words(request._replace(call=call, payload={**request.payload, "source": source}))


def _file_of(request: HookRequest) -> Path:
    return Path(due_file(request.paths.state, request.call.session))
