"""Tells whether the client that has started this hook is running with nobody at it."""

import os
import re
import stat
from collections.abc import Collection
from contextlib import suppress

import psutil

_FOR_EDITORS = ("--acp", "--experimental-acp")


def is_called_headless(program: str, options: Collection[str]) -> bool:
    """Return whether that client was given one of these options, or takes no keys.

    `program` is a pattern for its path. Some clients tell a hook nothing of how they were started.
    """
    with suppress(psutil.Error):
        for process in psutil.Process().parents():
            words = process.cmdline()
            named = [word for word in words if not word.startswith("-")][:2]  # Node may be first.
            if any(re.search(program, word) for word in named):
                given = {word.partition("=")[0] for word in words}
                is_piped = given.isdisjoint(_FOR_EDITORS) and _is_piped(process)
                return is_piped or not given.isdisjoint(options)
    return False


def _is_piped(process: psutil.Process) -> bool:
    with suppress(OSError):  # Only Linux shows another process's input.
        if not stat.S_ISCHR(os.stat(f"/proc/{process.pid}/fd/0").st_mode):
            return True
    return process.terminal() is None
