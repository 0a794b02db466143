"""Runs a short-lived program, such as git, ssh or crontab, and collects its output."""

import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

NOT_RUN = 127
"""The exit code for a program that is missing, or did not end in time."""


class Completed(NamedTuple):
    """How a program ended. Its output keeps its line ends, and other bytes as surrogates."""

    code: int
    stdout: str = ""
    stderr: str = ""


def run_program(
    command: Sequence[str],
    environ: Mapping[str, str],
    folder: Path | None = None,
    given: str = "",
    seconds: float = 30,
) -> Completed:
    """Run a command with `given` on its standard input. It never raises for a failure."""
    stdin = given.encode(errors="surrogateescape")
    try:
        done = subprocess.run(
            command, cwd=folder, env=environ, input=stdin, capture_output=True, timeout=seconds
        )
    except (OSError, subprocess.TimeoutExpired):
        return Completed(NOT_RUN)
    streams = (each.decode(errors="surrogateescape") for each in (done.stdout, done.stderr))
    return Completed(done.returncode, *streams)
