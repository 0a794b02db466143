"""Works out shadowclone's own paths from the environment. An agent's are in its folder."""

import os
from collections.abc import Mapping
from pathlib import Path

from shadowclone.core.config.state_folder import state_folder


class Paths:
    """Where shadowclone keeps each of its files, for one environment."""

    VARIABLES = (
        "HISTFILE",
        "ZDOTDIR",
        "XDG_CONFIG_HOME",
        "XDG_DATA_HOME",
        "SHADOWCLONE_POLICY",
    )
    """The variables that move a path, besides the agents' own. A scheduled run needs them."""
    NAME_VARIABLES = ("fish_history",)
    """Likewise, those that hold a name and no path."""

    def __init__(self, environ: Mapping[str, str]) -> None:
        self.environ = dict(environ)
        # Noted now, since the process works in Prefect's home while a flow runs.
        self._start = _current_folder()
        self.home = Path(environ.get("HOME") or Path.home())
        self.state = self.expand(state_folder(environ))
        self.user_config = self.moved_by("XDG_CONFIG_HOME") or self.home / ".config"

        self.config = self.state / "config.toml"
        self.profile = self.state / "profile"
        self.skills = self.state / "skills"
        self.skill_records = self.state / "skill-records"
        self.additions = self.skill_records / "additions"
        self.drafts = self.state / "drafts"
        self.traces = self.state / "traces"
        self.report = self.state / "report.html"
        self.runs = self.state / "runs"
        self.evals = self.state / "evals"
        self.compiled = self.state / "compiled.jsonl"
        self.old_guards = self.state / "guards.json"
        self.old_standing = self.state / "standing.json"
        self.superseded = (self.old_guards, self.old_standing)
        """Files of the first release, which the first command takes into the profile."""
        self.remotes = self.state / "remotes.json"
        self.saved_mirror = self.state / "mirror.json"
        self.database = self.state / "shadowclone.db"
        self.prefect = self.state / "prefect"
        self.installs = self.state / "installs"
        self.schedule = self.state / "schedule"
        self.worker_log = self.state / "unattended.log"
        self.older_worker_log = self.state / "unattended.log.1"
        self.hooks = self.state / "hooks"
        self.hook_script = self.state / "hook.sh"
        self.server_script = self.state / "mcp.sh"
        self.hook_cache = self.hooks / "cache"
        """What hooks work out from the profile. It holds rules' words, and is safe to delete."""
        self.catch_up = self.hooks / "catch-up"
        """There from when a hook starts a command to catch up, until one has done so."""
        self.clones = self.state / "clones"
        """Holds a copy of each remote while `sync` runs."""
        self.locks = self.state / "locks"

    @property
    def user_data(self) -> Path:
        """Where programs that follow XDG on every platform keep their data."""
        return self.moved_by("XDG_DATA_HOME") or self.home / ".local/share"

    @property
    def ssh_config(self) -> Path:
        return self.home / ".ssh/config"

    @property
    def entries(self) -> list[Path]:
        """All that we keep in the state folder."""
        kept = (value for value in vars(self).values() if isinstance(value, Path))
        theirs = (self.home, self.user_config)
        return [path for path in kept if path.parent == self.state and path not in theirs]

    def is_bookkeeping(self, path: Path) -> bool:
        """Return whether a file changes along with the user's, but would mean nothing to them."""
        folders = (self.installs.resolve(), self.skill_records.resolve())
        return any(map(path.is_relative_to, folders)) or path.name == "schedule.json"

    def expand(self, path: str) -> Path:
        """Return an absolute path. `~` is this home, and `.` the folder that the user was in."""
        if path == "~" or path.startswith("~/"):
            path = f"{self.home}{path[1:]}"
        return Path(os.path.abspath(os.path.join(self._start, path)))

    def shorten(self, path: Path | str) -> str:
        """Return the path for display, with `~` in place of this home."""
        text = str(path)
        return "~" + text.removeprefix(str(self.home)) if text.startswith(f"{self.home}/") else text

    def moved_by(self, variable: str) -> Path | None:
        """Return the path that an environment variable names, if it is set."""
        value = self.environ.get(variable)
        return self.expand(value) if value else None


def _current_folder() -> str:
    try:
        return os.getcwd()
    except OSError:
        return ""  # It has been deleted, which matters only to a relative path.
