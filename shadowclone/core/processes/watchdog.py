"""Runs a command, and ends all that it started: when it ends, at its deadline, or with its parent.

    watchdog.py LIFELINE_FD SECONDS LIBRARY_FOLDER COMMAND...

It is a process of its own because a parent that is killed with -9 can clean up nothing.
"""

import contextlib
import ctypes
import os
import select
import signal
import subprocess
import sys
import time

TIMED_OUT = 124
NOT_FOUND = 127

_PR_SET_CHILD_SUBREAPER = 36
_GRACE_SECONDS = 2


def main() -> int:
    lifeline, deadline = int(sys.argv[1]), time.monotonic() + float(sys.argv[2])
    # It runs in the command's environment, whose HOME may not lead to our libraries.
    sys.path.append(sys.argv[3])
    if sys.platform == "linux":
        # Orphans come to us, so that even one that has left the process group is found.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    try:
        child = subprocess.Popen(sys.argv[4:], start_new_session=True)
    except OSError:
        return NOT_FOUND
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(TIMED_OUT))
    try:
        while child.poll() is None:
            if time.monotonic() > deadline or select.select([lifeline], [], [], 0.03)[0]:
                return TIMED_OUT
        return child.returncode
    finally:
        _end(child)


def _end(child: "subprocess.Popen[bytes]") -> None:
    for number in (signal.SIGTERM, signal.SIGKILL):
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            os.killpg(child.pid, number)
            deadline = time.monotonic() + _GRACE_SECONDS
            child.wait(_GRACE_SECONDS)
            # A wrapper ends at once, and the client within it still has to remove its litter.
            while time.monotonic() < deadline:
                os.waitpid(-child.pid, os.WNOHANG)  # Raises once none of the group is left.
                time.sleep(0.02)
    while orphans := _children():
        for orphan in orphans:
            with contextlib.suppress(OSError):
                os.kill(orphan, signal.SIGKILL)
                os.waitpid(orphan, 0)


def _children() -> list[int]:
    import psutil  # Only now, so that the command starts without waiting for it.

    return [child.pid for child in psutil.Process().children()]


if __name__ == "__main__":
    sys.exit(main())
