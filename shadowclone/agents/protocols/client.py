"""What an agent's `client.py` states: its program, what each version can do, and a rehearsal."""

from collections.abc import Callable, Mapping
from enum import StrEnum
from typing import NamedTuple

from shadowclone.agents.protocols.hooks import Json


class Ability(StrEnum):
    """Something that we can do in an agent, by its name in the manual."""

    GUIDANCE = "Guidance"
    BLOCKS = "Guards that block"
    WARNS = "Guards that warn"
    EXIT_CODES = "A step's exit code"
    HOLDS_STOP = "A step before finishing"
    TIMELY = "Rules that wait for a command or an edit"
    LIVE = "Live capture"
    SESSION_END = "Learning after a session"
    SKILLS = "Skills"
    MCP = "MCP"
    REHEARSAL = "`doctor --try`"


class RehearsalTask(NamedTuple):
    """What `doctor --try` asks of an agent."""

    prompt: str
    command: str
    """The one shell command that it must be free to run."""
    folder: str


class RehearsalRun(NamedTuple):
    """How to have a client answer one prompt and end, with the user's own settings."""

    options: list[str]
    stdin: str = ""
    settings: Mapping[str, Json] = {}
    """Files to put in the scratch repository, by name."""


class ClientFacts(NamedTuple):
    """An agent's program for the command line."""

    title: str
    program: str
    rehearsal: Callable[[RehearsalTask], RehearsalRun]
    hooks_since: str = ""
    """The first version that our hooks work in. An older one gets a file."""
    additions: Mapping[str, str] = {}
    """Later versions, each with what we cannot do before it."""
    package: str = ""
    """Its name on npm."""
    seen_version: str = ""
    seen: frozenset[Ability] = frozenset()
    """What `make test-clients` shows on that version of the real client."""
