"""Builds prompt keys that end in a hint, which is a short hash of the prompt's words.

An agent's prompt history shares no id with its transcripts. The hint lets the index pair the
two without reading either again.
"""

import re

from shadowclone.agents.protocols.events import hint_of, stable_hash
from shadowclone.core.clock import DAY

HISTORY = "history:"
"""Opens the name of a transcript that is a prompt history."""
UNNAMED = "unnamed-"
"""Opens the name of a session whose id a history does not give."""
FORK_OF = "fork-of:"
"""Opens the parent of a fork, in a source where a plain parent marks a subagent."""
NO_HINT = 0

_HINT_BITS = 0xFFFF
_IMMATERIAL = re.compile(r"\[Image #\d+\]|[\s\\]+")
_SLASH_COMMAND = re.compile(r"/[\w:-]+(?:\s|$)")


def words_hint(text: str | None) -> int:
    """Return a 16-bit hash of a prompt, ignoring spaces, backslashes and image markers."""
    words = _IMMATERIAL.sub("", text or "")
    return (hint_of(words) or 1) if words else NO_HINT


def prompt_key(key: int, text: str | None) -> int:
    """Return `key` with its last 16 bits replaced by the hint of the prompt's words."""
    return key & ~_HINT_BITS | words_hint(text)


def hint_in(key: int) -> int:
    return key & _HINT_BITS


def is_for_the_client(typed: str) -> bool:
    """Return whether this is a slash or `!` command, which some stores keep among prompts."""
    return typed.startswith("!") or _SLASH_COMMAND.match(typed) is not None


def unnamed_session(folder: str, at: int | None) -> str:
    """Return a name for a session that has no id, made from its folder and day.

    One sitting then cannot pass for several sessions.
    """
    return f"{UNNAMED}{stable_hash(folder, (at or 0) // DAY) & 0xFFFF_FFFF_FFFF:012x}"
