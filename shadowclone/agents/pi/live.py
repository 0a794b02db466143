"""Reads the prompt that our extension for Pi has passed on."""

from collections.abc import Mapping

from shadowclone.agents.javascript.live import passed_prompt
from shadowclone.agents.pi import transcripts
from shadowclone.agents.protocols.hooks import Json, text_at
from shadowclone.agents.protocols.live import TypedPrompt

sent_text = transcripts.sent_text


def typed_prompt(payload: Json, environ: Mapping[str, str]) -> TypedPrompt | None:
    return passed_prompt(payload, text_at(payload, "transcript_path"))
