"""What the module of an agent offers."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from shadowclone.config.paths import Paths

Json = dict[str, Any]
Command = Callable[..., str]
"""Makes a hook line from an event and any further arguments."""

SESSION_START = "session-start"
SUBAGENT_START = "subagent-start"
SESSION_END = "session-end"
PRE_TOOL_USE = "pre-tool-use"


class HookFile(NamedTuple):
    path: Path
    entries: list[tuple[tuple[str, ...], Json]]
    """The keys that lead to a list, and what we add to that list."""
    version: int | None = None
    """For a format that needs one at its top."""


class Copy(NamedTuple):
    """A file with guidance in a block of ours, for an agent that no hook reaches for certain."""

    path: Path
    front_matter: str = ""
    """Empty for a file that is the user's, in which we are a guest."""
    max_characters: int = 1 << 30


class Call(NamedTuple):
    """What a hook was told."""

    session: str
    folder: str
    is_resumed: bool = False
    """Whether the model may still have what this session was given before."""
    subagent: str = ""
    fork_transcript: str = ""
    """For a fork that starts with a copy of what its parent was given."""


class Tool(NamedTuple):
    """What an agent is about to do."""

    command: str
    files: list[str]
    """Those that it would edit."""
    folder: str = ""


class Agent(Protocol):
    NAME: str

    def advice(self, repo: Path | None) -> str:
        """What the user must know or do after installing."""

    def is_present(self, paths: Paths) -> bool: ...

    def hook_file(self, paths: Paths, repo: Path | None, command: Command) -> HookFile | None:
        """For one repository, or for all if `repo` is None."""

    def copies(self, paths: Paths, repo: Path | None) -> list[Copy]:
        """Filled in order, each with the rules that are left."""

    def read_call(self, payload: Json) -> Call | None:
        """None if another agent is running this one's hooks."""

    def context_reply(self, event: str, text: str, news: str) -> Json:
        """`text` is for the model, and `news` a line for the user."""

    def read_tool(self, payload: Json) -> Tool: ...

    def guard_reply(self, reason: str, denies: bool) -> Json | None:
        """None if it cannot warn without also approving."""


def with_news(text: str, news: str) -> str:
    """For an agent whose hooks cannot speak to the user."""
    return f"{text}\nPass this on to the user, once: {news}\n" if news else text


def text_at(payload: Json, key: str) -> str:
    """A string, or the first of a list of them."""
    value = payload.get(key)
    value = value[0] if isinstance(value, list) and value else value
    return value if isinstance(value, str) else ""


def table_at(payload: Json, key: str) -> Json:
    value = payload.get(key)
    return value if isinstance(value, dict) else {}
