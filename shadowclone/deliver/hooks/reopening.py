"""Gives the opening guidance at a later hook, in agents where no start hook can give it.

That is with the first prompt in some, and after a compaction in others.
"""

import os
from pathlib import Path

from shadowclone.agents.protocols.hook_events import COMPACT
from shadowclone.core.notes import replace_text
from shadowclone.deliver.hooks.fast_path import due_file
from shadowclone.deliver.hooks.request import HookRequest, Words


def note_opening_due(request: HookRequest) -> None:
    """Have the session's next hook give it the opening guidance, if the model has lost that."""
    is_lost = request.event == COMPACT or request.payload.get("source") == "clear"
    if is_lost and request.call.session and not request.call.subagent:
        replace_text(Path(due_file(request.paths.state, request.call.session)), "")


def take_opening_due(request: HookRequest) -> bool:
    """Return whether the model has lost the opening guidance. Of several hooks one is told."""
    if request.call.subagent:
        return False
    try:
        os.unlink(due_file(request.paths.state, request.call.session))
    except OSError:
        return False
    return True


def reopen(request: HookRequest, is_lost: bool) -> Words:
    """Return what a start hook would give: to a new session, or to one that has lost it."""
    from shadowclone.deliver.hooks.session_start import opening_words

    forgets = request.agent.forgets_context
    call = request.call._replace(is_resumed=forgets and not is_lost, has_rivals=forgets)
    payload = {**request.payload, "source": COMPACT if is_lost else ""}
    return opening_words(request._replace(call=call, payload=payload))
