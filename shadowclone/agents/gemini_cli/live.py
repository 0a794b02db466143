"""Tells whether a person typed the prompt that Gemini CLI has given its hook."""

from collections.abc import Mapping
from contextlib import suppress

from shadowclone.agents.gemini_cli import messages
from shadowclone.agents.parsing.lines import CORRUPT, last_lines
from shadowclone.agents.protocols.hooks import HELD, Json, text_at
from shadowclone.agents.protocols.live import TypedPrompt, unmarked_prompt

sent_text = messages.sent_text


def typed_prompt(payload: Json, environ: Mapping[str, str]) -> TypedPrompt | None:
    prompt, transcript = text_at(payload, "prompt"), text_at(payload, "transcript_path")
    text, folder = messages.typed_words(prompt), text_at(payload, "cwd")
    if not text or prompt.startswith((HELD, "<hook_context>")) or _is_reason(transcript):
        return None
    return unmarked_prompt(text, text_at(payload, "session_id"), folder, transcript)


def _is_reason(transcript: str) -> bool:
    """Return whether a stop hook has just held the agent. Its reason then comes as a prompt."""
    for line in reversed(list(last_lines(transcript))):
        with suppress(*CORRUPT):
            if (is_held := messages.is_after_hold(line.content)) is not None:
                return is_held
    return False
