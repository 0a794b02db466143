"""Renders the entry for each scheduler from the templates in `deploy/schedule`."""

import os
import shlex
import shutil
import sys
from pathlib import Path

import jinja2

from shadowclone.config.paths import Paths
from shadowclone.errors import UserError

SCHEDULERS = ("cron", "launchd", "systemd")
LABEL = "dev.shadowclone.learn"

_PROGRAMS = ("claude", "codex", "cursor-agent", "node", "git")


def usual_scheduler(paths: Paths) -> str:
    if sys.platform == "darwin":
        return "launchd"
    path = paths.environ.get("PATH")
    has_systemd = shutil.which("systemctl", path=path) and paths.environ.get("XDG_RUNTIME_DIR")
    return "systemd" if has_systemd else "cron"


def render_entry(paths: Paths, scheduler: str, hours: int) -> dict[Path, str]:
    """For cron the file is ours, and its line is copied into the crontab."""
    units = paths.user_config / "systemd/user"
    templates = {
        "cron": {paths.schedule / "crontab": "crontab"},
        "launchd": {paths.home / f"Library/LaunchAgents/{LABEL}.plist": "launchd.plist"},
        "systemd": {units / n: n for n in ("shadowclone.service", "shadowclone.timer")},
    }
    if scheduler not in templates:
        raise UserError(
            f"There is no scheduler '{scheduler}'. Choose from: {', '.join(SCHEDULERS)}."
        )
    environment = _environment(paths)
    if not all(value.isprintable() for value in (sys.executable, *environment.values())):
        raise UserError("A path holds a line break, which no scheduler can take. Rename it.")
    jinja = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__), trim_blocks=True, keep_trailing_newline=True
    )
    jinja.filters |= {"shell": shlex.join, "cron": _for_cron, "systemd": _for_systemd}
    facts = {
        "label": LABEL,
        "hours": hours,
        "cron_times": f"17 {'0' if hours == 24 else '*' if hours == 1 else f'*/{hours}'} * * *",
        "command": [sys.executable, "-E", "-P", "-m", "shadowclone", "schedule", "run"],
        "environment": environment,
        "assignments": [f"{name}={value}" for name, value in environment.items()],
    }
    return {
        path: jinja.get_template(f"{name}.j2").render(facts)
        for path, name in templates[scheduler].items()
    }


def _environment(paths: Paths) -> dict[str, str]:
    """A scheduler starts with next to none, so all that says where things are is written out."""
    found = filter(None, (shutil.which(name, path=paths.environ.get("PATH")) for name in _PROGRAMS))
    folders = dict.fromkeys(
        [*(os.path.dirname(os.path.abspath(each)) for each in found), "/usr/bin", "/bin"]
    )
    moved = {
        name: str(paths.expand(paths.environ[name]))
        for name in paths.MOVERS
        if paths.environ.get(name)
    }
    return {
        "HOME": str(paths.home),
        "PATH": ":".join(folders),
        **moved,
        "SHADOWCLONE_HOME": str(paths.state),
    }


def _for_cron(line: str) -> str:
    return line.replace("%", "\\%")


def _for_systemd(word: str) -> str:
    escapes = {"\\": "\\\\", '"': '\\"', "%": "%%", "$": "$$"}
    return '"' + "".join(escapes.get(character, character) for character in word) + '"'
