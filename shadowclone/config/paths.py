"""Every path that shadowclone uses, worked out from the environment in one place."""

import os
from collections.abc import Mapping
from pathlib import Path


class Paths:
    def __init__(self, environ: Mapping[str, str]) -> None:
        self.environ = dict(environ)
        self.home = Path(environ.get("HOME") or Path.home())
        self.state = self._folder("SHADOWCLONE_HOME") or _default_state()
        self.claude = self._folder("CLAUDE_CONFIG_DIR") or self.home / ".claude"
        self.codex = self._folder("CODEX_HOME") or self.home / ".codex"

        self.config = self.state / "config.toml"
        self.profile = self.state / "profile"
        self.standing = self.state / "standing.json"
        self.database = self.state / "shadowclone.db"
        self.prefect = self.state / "prefect"
        self.locks = self.state / "locks"

    @property
    def entries(self) -> list[Path]:
        """All that we keep in the state folder."""
        kept = (value for value in vars(self).values() if isinstance(value, Path))
        return [
            path
            for path in kept
            if path.parent == self.state and path not in (self.home, self.claude, self.codex)
        ]

    def expand(self, path: str) -> Path:
        """An absolute path, with `~` meaning this home."""
        if path == "~" or path.startswith("~/"):
            path = f"{self.home}{path[1:]}"
        return Path(os.path.abspath(path))

    def shorten(self, path: Path | str) -> str:
        text = str(path)
        return "~" + text.removeprefix(str(self.home)) if text.startswith(f"{self.home}/") else text

    def _folder(self, variable: str) -> Path | None:
        value = self.environ.get(variable)
        return self.expand(value) if value else None


def _default_state() -> Path:
    # Imported late: installed hooks name the state folder, and must start fast.
    import platformdirs

    return platformdirs.user_data_path("shadowclone", appauthor=False)
