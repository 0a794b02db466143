"""Says whether the plugin may act. Its client keeps it, so `uninstall` can only silence it."""

import os
import zlib
from collections.abc import Iterator
from pathlib import Path

from shadowclone.agents.protocols.hooks import Hooks
from shadowclone.agents.registry import AGENTS, has_part, hooks_of
from shadowclone.core.config.paths import Paths


def install_name(agent: str, repo: str | None) -> str:
    """Return the name of an agent's install, either in one repository or global."""
    return f"{agent}-{zlib.crc32(os.fsencode(repo)):08x}" if repo else f"{agent}-global"


def off_switch(paths: Paths, name: str) -> Path:
    """Return the empty file that `uninstall` leaves for the install of that name."""
    return paths.installs / f"{name}.off"


def is_silenced(paths: Paths, agent: str, folder: Path) -> bool:
    """Return whether an uninstall covers the folder, and no install does."""
    real = Path(os.path.realpath(folder))
    names = [install_name(agent, each) for each in (None, *map(str, (real, *real.parents)))]
    return any(os.path.exists(off_switch(paths, name)) for name in names) and not any(
        os.path.exists(paths.installs / f"{name}.json") for name in names
    )


def host_of(paths: Paths) -> str:
    """Return the agent that has started a hook of the plugin."""
    return next(each.name for each in _each_agent() if each.runs_plugin_hook(paths.environ))


def is_server_silenced(paths: Paths, folder: Path) -> bool:
    """Return whether the plugin's MCP server is silenced. One that was added by hand never is."""
    host = next((each for each in _each_agent() if each.runs_plugin_server(paths.environ)), None)
    return host is not None and (not paths.state.is_dir() or is_silenced(paths, host.name, folder))


def _each_agent() -> Iterator[Hooks]:
    """Yield each agent's hooks, loading one at a time so that a search can stop early."""
    return (hooks_of(agent) for agent in AGENTS if has_part(agent, "hooks"))
