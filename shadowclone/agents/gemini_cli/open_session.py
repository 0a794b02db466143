"""Looks for marks in the transcript of a session that is going on. No text is decoded."""

import re

from shadowclone.agents.parsing.mapping import mapped


def latest_reply(transcript: str) -> str:
    """Return the id of the model's latest message, which is on disk before its tools run."""
    with mapped(transcript) as content:
        # A tool's output cannot pass for this, since its quotes are escaped.
        if (found := content.rfind(b'"type":"gemini"')) < 0:
            return ""
        named = re.match(rb'{"id":"([\w-]+)"', content[content.rfind(b"\n", 0, found) + 1 : found])
    return named[1].decode() if named else ""


def count_of(transcript: str, reply: str) -> int:
    """Return how many of the model's messages consist of just that text."""
    written = f'"type":"gemini","content":[{{"text":"{reply}"}}]'.encode()
    with mapped(transcript) as content:
        return len(re.findall(re.escape(written), content))
