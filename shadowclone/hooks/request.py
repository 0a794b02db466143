"""One call of a hook."""

import os
from pathlib import Path
from typing import NamedTuple

from shadowclone.agents.shapes import Agent, Call, Json
from shadowclone.config.paths import Paths


class Request(NamedTuple):
    paths: Paths
    agent: Agent
    event: str
    call: Call
    via: str
    """What put this hook there: `global`, `repo` or `plugin`."""
    part: int
    """Which part of the guidance is wanted, or 0 for all of it."""
    payload: Json
    faults: list[str]
    """Problems that did not stop the answer, for `doctor`."""

    @property
    def folder(self) -> Path:
        return Path(self.call.folder or os.getcwd())
