"""Runs git with no hook, no monitor and no prompt."""

import subprocess
from pathlib import Path

from shadowclone.config.paths import Paths
from shadowclone.errors import UserError
from shadowclone.redact.secrets import redact

_SETTINGS = (
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "gc.auto=0",
    "maintenance.auto=false",
)
# Set when we are started by a hook of git's, and they would aim us at the user's own index.
_REDIRECTING = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_COMMON_DIR",
)


def git(paths: Paths, folder: Path, *arguments: str | Path, given: str = "") -> str:
    settings = (word for each in _SETTINGS for word in ("-c", each))
    verb = next(str(each) for each in arguments if str(each)[0] != "-" and "=" not in str(each))
    command = ["git", *settings, *map(str, arguments)]
    return run_program(paths, folder, command, f"git {verb}", given)


def run_program(paths: Paths, folder: Path, command: list[str], name: str, given: str = "") -> str:
    environ = {key: value for key, value in paths.environ.items() if key not in _REDIRECTING}
    environ |= {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", "GH_PROMPT_DISABLED": "1"}
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            env=environ,
            input=given.encode(errors="surrogateescape"),
            capture_output=True,
            timeout=600,
        )
    except (OSError, subprocess.TimeoutExpired):
        raise UserError(f"{name} could not be run in {folder}, or did not end.") from None
    if done.returncode:
        said = redact(" ".join(done.stderr.decode(errors="replace").split()))
        raise UserError(f"{name} failed: {said[:300]}")
    return done.stdout.decode(errors="surrogateescape").removesuffix("\n")
