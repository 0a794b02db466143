"""Times a command in a process of its own, inside an emptied environment."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

SHADOWCLONE = [sys.executable, "-m", "shadowclone"]


class Cost(NamedTuple):
    seconds: float
    peak_megabytes: float
    """Of the largest single process, workers included."""
    output: str
    seconds_to_output: float
    """Until the first line was printed."""


def environment(home: Path) -> dict[str, str]:
    return {"HOME": str(home), "SHADOWCLONE_HOME": str(home / "state"), "PATH": os.defpath}


def measure(home: Path, command: list[str], stdin: str = "") -> Cost:
    start = time.perf_counter()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=environment(home), text=True, **pipes) as process:
        process.stdin.write(stdin)
        process.stdin.close()
        output = process.stdout.readline()
        seconds_to_output = time.perf_counter() - start
        output += process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        raise SystemExit(f"Failed: {' '.join(command)}")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return Cost(seconds, megabytes, output, seconds_to_output)


def shadowclone(home: Path, *arguments: str) -> Cost:
    return measure(home, [*SHADOWCLONE, *arguments])


def verdict(name: str, value: float, limit: float, unit: str = "") -> bool:
    print(f"{name:<46}{value:>9.3g}{unit:<4} limit {limit:g}{unit}", end="")
    print("" if value <= limit else "  MISSED")
    return value <= limit
