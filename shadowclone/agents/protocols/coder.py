"""What a coding client is given, and what it did."""

from pathlib import Path
from typing import Any, NamedTuple, Protocol

from msgspec import Struct

from shadowclone.agents.confinement import Hidden
from shadowclone.agents.protocols.engine import EngineContext
from shadowclone.core.processes.deadline import Finished, Launch

PROMPT_FILE = "prompt.md"
"""Beside the worktree while the agent works. It holds the profile."""


class RunLimits(Struct):
    minutes: float = 20
    turns: int = 50
    usd: float = 2


class Brief(NamedTuple):
    task: str
    guidance: str
    skills: Path | None
    """A folder that holds `skills/NAME/`, and nothing of the user's besides."""
    limits: RunLimits


class Work(Struct):
    """What a client does not say is None."""

    outcome: str
    """`finished`, `limit` or `failed`."""
    detail: str = ""
    commands: list[str] = []
    message: str = ""
    denials: list[str] | None = None
    cost_usd: float | None = None
    turns: int | None = None
    tokens: int | None = None
    model: str | None = None
    stops_all: bool = False
    """Whether any further run would fail in the same way."""


class Coder(Protocol):
    TOOLS: str
    """For the user to approve."""

    def require_ready(self, context: EngineContext) -> None: ...

    def impurity(self, context: EngineContext, tasks: list[str]) -> str | None:
        """What of the user's would reach the model although it is not in the brief."""

    def launch(
        self, context: EngineContext, brief: Brief, hidden: Hidden, folder: Path, scratch: Path
    ) -> Launch: ...

    def acts_in(self, event: dict[str, Any]) -> list[tuple[str, str]]:
        """The tool and its subject, for each act that one line of the stream begins."""

    def read(self, finished: Finished) -> Work: ...
