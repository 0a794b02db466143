"""Answers a prompt with which the opening guidance may have to go."""

from contextlib import ExitStack, suppress
from pathlib import Path

from shadowclone.agents.protocols.hook_events import COMPACT
from shadowclone.agents.protocols.hooks import Json
from shadowclone.deliver.hooks.fast_path import session_file
from shadowclone.deliver.hooks.prompt_submit import prompt_words
from shadowclone.deliver.hooks.reopening import reopen, take_due_source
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
        source = _source_due(request, record)
        opening = Words() if source is None else reopen(request, source)
        words = opening.join(prompt_words(request))
    if agent.marks_headless and agent.is_headless(request.paths.environ):
        words = words.join(Words(agent.marks_headless))
    return request.reply(words)


def _source_due(request: HookRequest, record: Json) -> str | None:
    """Return why the opening guidance must go with this prompt, or None."""
    agent, source = request.agent, take_due_source(request)
    if agent.forgets_context:
        return source or ""
    if not agent.opens_with_prompt:
        return source
    may_look = agent.name in request.consent().sources
    before, now = (
        record.get("compactions"),
        agent.compactions(request.payload) if may_look else None,
    )
    is_first = "compactions" not in record
    record["compactions"] = now
    if before is not None and now is not None and now > before:
        return COMPACT
    return "" if source is None and is_first else source
