"""Finds the copies of the guidance that an agent loads, whichever agent they were written for."""

import json
import os
from contextlib import suppress
from pathlib import Path

from shadowclone.agents.registry import AGENTS, instructions_of
from shadowclone.core.config.paths import Paths
from shadowclone.core.scope.git_files import find_root
from shadowclone.deliver.hooks.plugin import install_name


def recorded_copies(paths: Paths, agent: str, folder: Path | None) -> list[Path]:
    """Return the files that an install has a copy in, and that the agent loads in that folder."""
    real = Path(os.path.realpath(folder)) if folder else None
    root = real and (find_root(real, Path(os.path.realpath(paths.home))) or real)
    loaded: list[Path] = []
    for place in dict.fromkeys([None, root]):
        # The user's own files are not even listed unless there is a copy to look for.
        if copies := {file for each in AGENTS for file in _copies_of(paths, each, place)}:
            instructions = instructions_of(agent)
            files = instructions.within(place) if place else instructions.everywhere(paths)
            loaded += [file for file in files if os.path.realpath(file) in copies]
    return loaded


def _copies_of(paths: Paths, agent: str, repo: Path | None) -> list[str]:
    record = paths.installs / f"{install_name(agent, str(repo) if repo else None)}.json"
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        files = json.loads(record.read_bytes())["files"]
        return [os.path.realpath(name) for name, each in files.items() if each["kind"] == "copy"]
    return []
