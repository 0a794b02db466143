"""Tells whether a person typed the prompt that Copilot CLI has given its hook."""

import os
import time
from collections.abc import Mapping
from contextlib import suppress

from shadowclone.agents.copilot_cli import transcripts
from shadowclone.agents.copilot_cli.locations import copilot_home
from shadowclone.agents.parsing.lines import CORRUPT, RawLine, last_lines
from shadowclone.agents.parsing.pairing import is_for_the_client
from shadowclone.agents.protocols.hooks import HELD, Json, text_at
from shadowclone.agents.protocols.live import TypedPrompt, unmarked_prompt
from shadowclone.core.config.paths import Paths

sent_text = transcripts.sent_text

_TRIES, _PAUSE_SECONDS = 20, 0.05


def typed_prompt(payload: Json, environ: Mapping[str, str]) -> TypedPrompt | None:
    session, folder = text_at(payload, "sessionId"), text_at(payload, "cwd")
    text = transcripts.typed_words(text_at(payload, "prompt"))
    if not text or text.startswith(HELD) or is_for_the_client(text) or payload.get("agentId"):
        return None
    above = copilot_home(Paths(environ)) / "session-state" / os.path.basename(session)
    transcript = str(above / "events.jsonl")
    for line in _lines_until(transcript, payload):
        with suppress(*CORRUPT):
            if (foretold := transcripts.entry_of(line.content).foretold) and foretold.text in text:
                return None  # Another tool's stop hook has sent it.
    return unmarked_prompt(text, session, folder, transcript)


def _lines_until(transcript: str, payload: Json) -> list[RawLine]:
    """Return the last lines, once they reach this call of the hook. The file lags behind."""
    mark = f'"timestamp":{payload.get("timestamp")}'.encode()
    for _ in range(_TRIES):
        lines = list(last_lines(transcript))
        is_begun = os.path.isdir(os.path.dirname(transcript))
        if not is_begun or any(mark in line.content for line in lines):
            break
        time.sleep(_PAUSE_SECONDS)
    return lines
