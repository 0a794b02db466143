"""Hides files and folders from a whole client, with bubblewrap."""

from collections.abc import Collection
from functools import lru_cache
from pathlib import Path

from shadowclone.core.config.paths import Paths
from shadowclone.core.processes.programs import run_program

_START = ("bwrap", "--dev-bind", "/", "/")


@lru_cache(maxsize=2)
def can_mask(paths: Paths, around_sandbox: bool = False) -> bool:
    """Return whether bubblewrap starts here. Some systems let it, but not a second one inside."""
    inner = (*_START, "--unshare-all") if around_sandbox else ()
    return run_program([*_START, *inner, "/bin/sh", "-c", ":"], paths.environ, Path("/")).code == 0


def masking(hidden: Collection[Path], scratch: Path, spared: Collection[Path] = ()) -> list[str]:
    """Return the words to put before a command. `spared` lie in what is hidden, and stay."""
    return [*_START, *mounts(hidden, scratch, spared)] if hidden else []


def mounts(hidden: Collection[Path], scratch: Path, spared: Collection[Path] = ()) -> list[str]:
    """Return bubblewrap's options that make each of these resolved paths look empty."""
    (blank := scratch / "blank").touch()
    words = []
    for path in sorted({*hidden, *spared}):
        if path in spared:
            words += ["--bind", str(path), str(path)]
        elif path.is_dir():
            words += ["--tmpfs", str(path)]
        elif path.exists():
            words += ["--ro-bind", str(blank), str(path)]
    return words
