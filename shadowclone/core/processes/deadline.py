"""Runs a client under a deadline that ends every process that it has started."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

import psutil

from shadowclone.core.processes import watchdog

_MAX_OUTPUT_BYTES = 64 * 1024 * 1024


class Launch(NamedTuple):
    command: list[str]
    stdin: str
    environ: Mapping[str, str]


class Finished(NamedTuple):
    code: int
    stdout: str
    stderr: str
    timed_out: bool


def run_bounded(
    launch: Launch,
    folder: Path,
    seconds: float,
    cancelled: threading.Event | None = None,
    watch: Callable[[str], None] | None = None,
) -> Finished:
    """Run a client to its end or its deadline, and hand `watch` each line of its output."""
    lifeline, held = os.pipe()
    guard = [sys.executable, "-I", "-S", watchdog.__file__, str(lifeline), str(seconds)]
    guard.append(str(Path(psutil.__file__).parents[1]))
    start, seen = time.monotonic(), 0
    with (
        tempfile.TemporaryFile() as stdin,
        tempfile.TemporaryFile() as stdout,
        tempfile.TemporaryFile() as stderr,
    ):
        stdin.write(launch.stdin.encode(errors="replace"))
        stdin.seek(0)
        process = None
        try:
            process = subprocess.Popen(
                [*guard, *launch.command],
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                cwd=folder,
                env=launch.environ,
                pass_fds=[lifeline],
                start_new_session=True,
            )
            while process.poll() is None and not (cancelled and cancelled.is_set()):
                time.sleep(0.02)
                if watch:
                    lines = os.pread(stdout.fileno(), _MAX_OUTPUT_BYTES, seen).split(b"\n")[:-1]
                    for line in lines:
                        seen += len(line) + 1
                        watch(line.decode(errors="replace"))
        finally:
            os.close(lifeline)
            os.close(held)
            code = process.wait() if process else watchdog.NOT_FOUND
        out, err = (_tail(file.fileno()) for file in (stdout, stderr))
    is_late = code == watchdog.TIMED_OUT and time.monotonic() - start >= seconds
    return Finished(code, out, err, is_late)


def _tail(descriptor: int) -> str:
    size = os.fstat(descriptor).st_size
    kept = min(size, _MAX_OUTPUT_BYTES)
    return os.pread(descriptor, kept, size - kept).decode(errors="replace")
