"""Starts a command of ours that the agent does not wait for."""

import os
import sys

from shadowclone.core.config.paths import Paths


def start_detached(paths: Paths, *arguments: str) -> None:
    if os.fork() == 0:
        try:
            os.setsid()
            os.chdir("/")
            # The agent waits for as long as anyone holds its pipes.
            for descriptor in (0, 1, 2):
                os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
            os.closerange(3, 1024)
            command = [sys.executable, "-E", "-P", "-m", "shadowclone", *arguments]
            os.execve(sys.executable, command, paths.environ)
        finally:
            os._exit(0)
