"""Builds the command lines that agents run as hooks, and recognises ours.

A line names nothing of this machine, since people carry their settings to others. It tries the
script that `install` leaves in the state folder, and then any `shadowclone` that it finds. Whatever
happens, it exits 0 and prints only what a shadowclone has answered.
"""

import os
import re
import shlex
import sys
from pathlib import Path
from typing import NamedTuple

from shadowclone.agents.protocols.hooks import Command
from shadowclone.agents.registry import hooks_of
from shadowclone.core.config.paths import Paths
from shadowclone.core.revisions.files import replace_file
from shadowclone.core.user_files import read_bytes

_USUAL_STATES = ("~/.local/share/shadowclone", "~/Library/Application Support/shadowclone")
# An agent that was started from a desktop has a bare PATH, so the places of uv and pipx are added.
_PROGRAMS = 'shadowclone "$HOME/.local/bin/shadowclone" /opt/homebrew/bin/shadowclone'
_PROGRAMS += " /usr/local/bin/shadowclone"
_ANSWER = 'out=$("$p" "$@" 2>/dev/null) && printf %s "$out" && break'
# A line to which the user has added a command of their own is theirs.
_OURS = re.compile(
    r"/bin/sh -c 'for p in .*; exit 0' shadowclone hook \S+ --agent \S+ --via \w+( --part \d)?$"
    r"""| -m shadowclone hook .* --via .*--state (?:[^\s'";&|]|'[^']*'|"'")+$"""
)
_VARIABLE, _SHIELDED = re.compile(r"\$(HOME|p|out)\b"), re.compile(r"\$\{(HOME|p|out)%\}")
_SERVES = "; exec shadowclone mcp"


class HookLine(NamedTuple):
    """One of our lines, as it stands in an agent's settings."""

    program: list[str]
    """The words before `hook`."""
    arguments: list[str]
    state: str | None
    """The state folder that it names, which it does only for one that is not in the usual place."""
    is_portable: bool
    """False for a line of the first release, which names one machine's Python."""

    def serves(self, paths: Paths) -> bool:
        """Return whether the line leads to this state folder, on this machine."""
        if self.state and (paths.expand(self.state) == paths.state or not self.is_portable):
            return paths.expand(self.state) == paths.state
        is_foreign = not (self.state and paths.expand(self.state).is_dir())
        return is_foreign and _moved_state(paths) is None


def is_ours(command: object) -> bool:
    return _OURS.search(str(command)) is not None


def read_line(paths: Paths, command: str) -> HookLine | None:
    """Return a line's parts, or None unless it is exactly in a form that we write."""
    try:
        words = shlex.split(_SHIELDED.sub(r"$\1", command))
        if words[1:6] == ["-E", "-P", "-m", "shadowclone", "hook"]:
            return HookLine(words[:5], words[5:-2], words[-1], is_portable=False)
        folder = os.path.dirname(shlex.split(words[2])[3]).replace("$HOME", "~", 1)
    except (ValueError, IndexError):
        return None
    state = None if folder in _USUAL_STATES else folder
    is_exact = words[:4] == _program(paths, state)
    return HookLine(words[:4], words[4:], state, is_portable=True) if is_exact else None


def hook_command(paths: Paths, agent: str, repo: Path | None) -> Command:
    """Return a function that builds the hook line for an event."""

    def command(event: str, *more: str) -> str:
        options = ("--agent", agent, "--via", "repo" if repo else "global", *more)
        line = shlex.join([*_program(paths, _moved_state(paths)), "hook", event, *options])
        # To a shell this is the same, and a client that fills in variables finds no such name.
        return _VARIABLE.sub(r"${\1%}", line) if hooks_of(agent).expands_variables else line

    return command


def server_command(paths: Paths) -> list[str]:
    """Return the command that starts the MCP server. It has no variable for a client to fill in."""
    folders = filter(None, (_moved_state(paths), *_USUAL_STATES))
    scripts = (f"{folder}/{paths.server_script.name}" for folder in folders)
    quoted = (f"~/{shlex.quote(s[2:])}" if s.startswith("~/") else shlex.quote(s) for s in scripts)
    tries = "; ".join(f"test -x {script} && exec {script}" for script in quoted)
    return ["/bin/sh", "-c", tries + _SERVES]


def server_line(entry: object) -> str:
    """Return the shell line of an entry among an agent's MCP servers, if `install` wrote it."""
    words = entry.get("args", entry.get("command")) if isinstance(entry, dict) else None
    line = str(words[-1]) if isinstance(words, list) and words else ""
    return line if line.startswith("test -x ") and line.endswith(_SERVES) else ""


def as_written_here(paths: Paths, command: str) -> str:
    """Return a line as this machine would spell it, if another's spelling works here too.

    Two machines that share their settings would otherwise rewrite each other's lines for ever.
    """
    line = read_line(paths, command)
    if line and line.is_portable and line.serves(paths):
        return shlex.join([*_program(paths, _moved_state(paths)), *line.arguments])
    return command


def write_hook_script(paths: Paths) -> None:
    """Leave in the state folder the scripts that name this Python. No revision holds them."""
    python = f"{shlex.quote(sys.executable)} -E -P -m shadowclone"
    server = (
        "#!/bin/sh\n"
        "# Agents start the MCP server by this script. `shadowclone install` writes it.\n"
        'export SHADOWCLONE_HOME="${0%/*}"\n'
        f"test -x {shlex.quote(sys.executable)} && exec {python} mcp{_SERVES}\n"
    )
    hook = (
        "#!/bin/sh\n"
        "# Hook lines start this script. `shadowclone install` writes it.\n"
        'set -- "$@" --state "${0%/*}"\n'
        f'ours() {{ {python} "$@"; }}\n'
        f"{_first_that_answers('ours')}\n"
    )
    for path, script in ((paths.hook_script, hook), (paths.server_script, server)):
        if read_bytes(path) != os.fsencode(script):
            replace_file(path, os.fsencode(script), 0o700)


def _program(paths: Paths, state: str | None) -> list[str]:
    name = paths.hook_script.name
    scripts = [f'"$HOME{folder[1:]}/{name}"' for folder in _USUAL_STATES]
    if state:
        rest = shlex.quote(f"{state.removeprefix('~')}/{name}")
        scripts.insert(0, f'"$HOME"{rest}' if state.startswith("~") else rest)
    return ["/bin/sh", "-c", _first_that_answers(*scripts), "shadowclone"]


def _first_that_answers(*programs: str) -> str:
    return f"for p in {' '.join(programs)} {_PROGRAMS}; do {_ANSWER}; done; exit 0"


def _moved_state(paths: Paths) -> str | None:
    state = paths.shorten(paths.state)
    return None if state in _USUAL_STATES else state
