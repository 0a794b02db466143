"""The one way to run git: with no monitor, no prompt and, unless they are asked for, no hooks."""

import os
from collections.abc import Mapping
from pathlib import Path

from shadowclone.core.config.paths import Paths
from shadowclone.core.errors import UserError
from shadowclone.core.processes.programs import NOT_RUN, Completed, run_program
from shadowclone.core.text import one_line, valid_unicode, without_escapes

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
_SAID_KEPT = 1500
_LONGEST_SECONDS = 600


def try_git(
    environ: Mapping[str, str],
    folder: Path,
    *arguments: str | Path,
    given: str = "",
    with_hooks: bool = False,
    seconds: float = _LONGEST_SECONDS,
) -> Completed:
    """Run git in a folder, and leave it to the caller what its exit code means.

    `with_hooks` is only for the user's own checkout, where no agent has written.
    """
    chosen = _SETTINGS if with_hooks else (_NO_HOOKS, *_SETTINGS)
    command = ["git", *(word for each in chosen for word in ("-c", each)), *map(str, arguments)]
    return run_program(command, _without_prompts(environ), folder, given, seconds)


def git(
    paths: Paths, folder: Path, *arguments: str | Path, given: str = "", with_hooks: bool = False
) -> str:
    """Run git in a folder and return its output, or raise with what it said."""
    verb = next(str(each) for each in arguments if str(each)[0] != "-" and "=" not in str(each))
    done = try_git(paths.environ, folder, *arguments, given=given, with_hooks=with_hooks)
    return _output_of(done, f"git {verb}", folder)


def gh(paths: Paths, folder: Path, *arguments: str, given: str) -> str:
    """Run GitHub's command line in a checkout, on the same terms as `git`."""
    environ = _without_prompts(paths.environ)
    done = run_program(["gh", *arguments], environ, folder, given, _LONGEST_SECONDS)
    return _output_of(done, "gh", folder)


def has_hook(paths: Paths, folder: Path, name: str) -> bool:
    """Return whether git would run that hook, which `core.hooksPath` may have moved."""
    hook = git(paths, folder, "rev-parse", "--git-path", f"hooks/{name}", with_hooks=True)
    return os.access(folder / hook, os.X_OK)


def _without_prompts(environ: Mapping[str, str]) -> dict[str, str]:
    kept = {name: value for name, value in environ.items() if name not in REDIRECTING}
    return kept | {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", "GH_PROMPT_DISABLED": "1"}


def _output_of(done: Completed, name: str, folder: Path) -> str:
    if done == Completed(NOT_RUN):
        raise UserError(f"{name} could not be run in {folder}, or did not end.")
    if not done.code:
        return done.stdout.removesuffix("\n")
    from shadowclone.core.redact.secrets import redact  # Late, since hooks run git too.

    # A hook may give its reason on either stream.
    output = f"{done.stdout}\n{done.stderr}" if name == "git push" else done.stderr
    said, half = one_line(redact(without_escapes(valid_unicode(output)))), _SAID_KEPT // 2
    said = said if len(said) <= _SAID_KEPT else f"{said[:half]} ... {said[-half:]}"
    raise UserError(f"{name} failed:", quoted=said)
