"""Lets `python -m shadowclone.flows.NAME` run a flow, in the same private Prefect as a command."""

import os
import sys
from typing import NoReturn


def run_command(*words: str) -> NoReturn:
    """Become that command. Worker processes would otherwise import the flow's module again."""
    os.execv(sys.executable, [sys.executable, "-P", "-m", "shadowclone", *words, *sys.argv[1:]])
