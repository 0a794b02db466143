"""Reads the prompt that one of our scripts has passed on. It passes only what a person typed."""

from shadowclone.agents.parsing.pairing import is_for_the_client
from shadowclone.agents.protocols.hooks import Json, text_at
from shadowclone.agents.protocols.live import TypedPrompt, unmarked_prompt


def passed_prompt(payload: Json, transcript: str) -> TypedPrompt | None:
    text, folder = text_at(payload, "prompt").strip(), text_at(payload, "cwd")
    if not text or is_for_the_client(text):
        return None
    return unmarked_prompt(text, text_at(payload, "session_id"), folder, transcript)
