"""What every engine offers."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from shadowclone.agents.parsing.markup import MARKER as MARKER
from shadowclone.agents.protocols.routing import Routing
from shadowclone.core.config.options import Options
from shadowclone.core.config.paths import Paths
from shadowclone.core.config.settings import Settings
from shadowclone.core.processes.deadline import Finished, Launch


class Question(NamedTuple):
    instructions: str
    prompt: str
    schema: dict[str, Any]

    @property
    def text(self) -> str:
        return f"{self.instructions}\n\n{self.prompt}"


class Reply(NamedTuple):
    data: Any = None
    """None if the model answered, but not with JSON."""
    cost: float | None = None
    failure: str | None = None
    """In our own words, since a provider's message may quote the request."""
    is_transient: bool = False
    stops_run: bool = False
    model: str | None = None
    """The one that answered, if the client says."""


class EngineContext(NamedTuple):
    paths: Paths
    options: Options
    model: str | None
    """As the user named it for this run."""
    routing: Routing


class Engine(Protocol):
    def routing(self, settings: Settings, model: str | None, repository: Path | None) -> Routing:
        """Work out where requests would go. It sends no words."""

    def launch(
        self, context: EngineContext, question: Question, scratch: Path, dollars: float
    ) -> Launch:
        """`scratch` is for this call alone, and `scratch/empty` is where the call runs."""

    def read(self, finished: Finished) -> Reply: ...


def events_of(finished: Finished) -> list[dict[str, Any]]:
    parsed = (json_in(line) for line in finished.stdout.split("\n") if line.startswith("{"))
    return [event for event in parsed if isinstance(event, dict)]


def json_in(text: object) -> Any:
    """The JSON that a reply consists of, in a code fence or not. None if there is none."""
    try:
        answer = re.sub(r"(?s)\A\s*<think>.*?</think>", "", str(text))
        return json.loads(re.sub(r"\A\s*```\w*|```\s*\Z", "", answer))
    except (ValueError, RecursionError):
        return None


def failure_for(status: int | None, login: str, cost: float | None = None) -> Reply:
    if status in (401, 403):
        return Reply(None, cost, f"The engine is not logged in. {login}", stops_run=True)
    if status is None or status in (408, 429) or status >= 500:
        cause = f"HTTP {status}" if status else "no answer"
        return Reply(None, cost, f"The provider is busy or down ({cause}).", is_transient=True)
    return Reply(None, cost, f"The provider refused the request (HTTP {status}).")


def usage_limit(when: str | None, cost: float | None = None) -> Reply:
    advice = f"Try again after {when}" if when else "Try again once it has reset"
    return Reply(None, cost, f"The usage limit is reached. {advice}.", stops_run=True)
