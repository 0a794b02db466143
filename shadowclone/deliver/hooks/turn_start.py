"""Answers a prompt with which the opening guidance may have to go."""

from contextlib import ExitStack, suppress
from pathlib import Path

from shadowclone.agents.protocols.hooks import Json
from shadowclone.deliver.hooks.fast_path import session_file
from shadowclone.deliver.hooks.prompt_submit import prompt_words
from shadowclone.deliver.hooks.reopening import reopen, take_opening_due
from shadowclone.deliver.hooks.request import HookRequest, Words
from shadowclone.deliver.hooks.sessions import locked_record


def answer_turn(request: HookRequest) -> Json | None:
    agent, call, record = request.agent, request.call, Json()
    with ExitStack() as stack:
        # A global install and a repository's may be called side by side, and must take turns.
        # With no record the guidance goes each time, since twice is better than never.
        if call.session and not call.subagent:
            with suppress(OSError):
                file = Path(session_file(request.paths.state, "turn", call.session))
                record = stack.enter_context(locked_record(file))
        is_first = agent.opens_with_prompt and not record
        is_lost = take_opening_due(request)
        is_lost = (agent.opens_with_prompt and _was_compacted(request, record)) or is_lost
        is_due = is_first or is_lost or agent.forgets_context
        opening = reopen(request, is_lost) if is_due else Words()
        words = opening.join(prompt_words(request))
    if agent.marks_headless and agent.is_headless(request.paths.environ):
        words = words.join(Words(agent.marks_headless))
    return request.reply(words)


def _was_compacted(request: HookRequest, record: Json) -> bool:
    """Return whether the transcript shows a compaction since the last prompt, and note this one."""
    agent, before = request.agent, record.get("compactions")
    may_look = agent.name in request.consent().sources
    now = record["compactions"] = agent.compactions(request.payload) if may_look else None
    return before is not None and now is not None and now > before
