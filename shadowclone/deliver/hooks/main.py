"""Answers one call of `shadowclone hook`. Whatever goes wrong, the agent carries on.

Most calls find nothing to do, so all else is imported only once there is work.
"""

import json
import os
import select
import time
from itertools import pairwise

from shadowclone.agents.protocols.hook_events import NESTED, REHEARSAL, Payload
from shadowclone.core.config.state_folder import state_folder
from shadowclone.deliver.hooks.fast_path import Watch

PROBE = "probe"
"""An event by which `doctor` sees that a hook line runs, and with which state folder."""
REHEARSALS = "hooks/rehearsals"
"""Holds a state folder for each agent that `doctor --try` is running."""

_WAIT_SECONDS = 1.0
_MAX_PAYLOAD_BYTES = 16 * 1024 * 1024


def run_hook(arguments: list[str]) -> str:
    """Answer one hook call, and return what to print.

    Unknown events and options are passed over, since a hook line in an agent's settings can outlive
    the release that wrote it.
    """
    words = [word for argument in arguments for word in _split_option(argument)]
    options = dict(pairwise(words))
    event = next(iter(words), "")
    moved = {"SHADOWCLONE_HOME": options["--state"]} if "--state" in options else {}
    environ = {**os.environ, **moved}
    state = os.path.abspath(os.path.expanduser(state_folder(environ)))
    if event == PROBE:
        return f"{PROBE} {state}"
    if rehearsal := environ.get(REHEARSAL):
        state = environ["SHADOWCLONE_HOME"] = f"{state}/{REHEARSALS}/{os.path.basename(rehearsal)}"
    if environ.get(NESTED) or not os.path.isdir(state):
        return ""
    faults: list[str] = []
    payload, watch = _read_payload(faults), Watch(state)
    if not faults and watch.is_idle(event, payload):
        return ""
    from shadowclone.deliver.hooks.answers import answer

    return answer(environ, event, options, payload, faults, watch)


def _split_option(argument: str) -> list[str]:
    return argument.split("=", 1) if argument.startswith("--") else [argument]


def _read_payload(faults: list[str]) -> Payload:
    """Read the JSON object that the agent sends on standard input.

    Reading stops at the end of the document, because some agents leave the pipe open.
    """
    content, deadline = b"", time.monotonic() + _WAIT_SECONDS
    while len(content) < _MAX_PAYLOAD_BYTES and not os.isatty(0):
        if not select.select([0], [], [], max(0, deadline - time.monotonic()))[0]:
            break
        chunk = os.read(0, 1 << 20)
        content += chunk
        if not chunk:
            break
        if content.rstrip().endswith(b"}"):
            try:
                return dict(json.loads(content.decode("utf-8-sig", "replace")))
            except (ValueError, TypeError, RecursionError):
                continue
    if content.strip():
        faults.append("What the agent sent was not a JSON object.")
    return {}
