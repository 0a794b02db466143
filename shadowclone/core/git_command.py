"""Makes the command line and environment under which git runs. Hooks use it, so it stays light."""

from collections.abc import Mapping
from pathlib import Path

REDIRECTING = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_COMMON_DIR",
)
"""Git sets these for its hooks. If one has started us, they would aim git at its repository."""

# A repository's config could name a monitor or hooks for git to run.
_SETTINGS = ("core.fsmonitor=false", "gc.auto=0", "maintenance.auto=false")
_NO_HOOKS = "core.hooksPath=/dev/null"
# A partial clone fetches whatever a command finds missing. Older git knows only the second.
_NO_LAZY_FETCH = {"GIT_NO_LAZY_FETCH": "1"}
_OFFLINE = {**_NO_LAZY_FETCH, "GIT_ALLOW_PROTOCOL": ""}
_ONLINE = {**dict.fromkeys(("clone", "fetch", "ls-remote"), _NO_LAZY_FETCH), "push": {}}


def git_command(
    environ: Mapping[str, str], arguments: tuple[str | Path, ...], with_hooks: bool = False
) -> tuple[list[str], dict[str, str]]:
    """Return the words and the environment for git, with no monitor, prompt or optional lock."""
    chosen = _SETTINGS if with_hooks else (_NO_HOOKS, *_SETTINGS)
    command = ["git", *(word for each in chosen for word in ("-c", each)), *map(str, arguments)]
    return command, without_prompts(environ) | _ONLINE.get(verb_of(arguments), _OFFLINE)


def verb_of(arguments: tuple[str | Path, ...]) -> str:
    return next((each for each in map(str, arguments) if each[:1] != "-" and "=" not in each), "")


def without_prompts(environ: Mapping[str, str]) -> dict[str, str]:
    kept = {name: value for name, value in environ.items() if name not in REDIRECTING}
    return kept | {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", "GH_PROMPT_DISABLED": "1"}
