"""Reads the prompt that our plugin for OpenCode has passed on."""

from collections.abc import Mapping

from shadowclone.agents.javascript.live import passed_prompt
from shadowclone.agents.opencode.locations import opencode_database
from shadowclone.agents.protocols.hooks import Json, text_at
from shadowclone.agents.protocols.live import TypedPrompt
from shadowclone.core.config.paths import Paths


def typed_prompt(payload: Json, environ: Mapping[str, str]) -> TypedPrompt | None:
    address = f"{opencode_database(Paths(environ))}#{text_at(payload, 'session_id')}"
    return passed_prompt(payload, address)


def sent_text(record: bytes) -> str:
    """Return nothing, since a database has no lines. The index holds each typed prompt."""
    return ""
