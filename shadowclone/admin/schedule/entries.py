"""Renders the entry for each scheduler. The templates are in `deploy/schedule`."""

import os
import plistlib
import shlex
import shutil
import sys
from pathlib import Path

import jinja2

from shadowclone.agents.registry import all_facts
from shadowclone.core.config.paths import Paths
from shadowclone.core.errors import UserError

SCHEDULERS = ("cron", "launchd", "systemd")
LABEL = "dev.shadowclone.learn"

_COMMAND = [sys.executable, "-E", "-P", "-m", "shadowclone", "schedule", "run"]


def usual_scheduler(paths: Paths) -> str:
    if sys.platform == "darwin":
        return "launchd"
    path = paths.environ.get("PATH")
    has_systemd = shutil.which("systemctl", path=path) and paths.environ.get("XDG_RUNTIME_DIR")
    return "systemd" if has_systemd else "cron"


def render_entry(paths: Paths, scheduler: str, hours: int) -> dict[Path, str]:
    """Return a scheduler's files. For cron the file is ours, and its line goes into the crontab."""
    if scheduler not in SCHEDULERS:
        raise UserError(
            f"There is no scheduler '{scheduler}'. Choose from: {', '.join(SCHEDULERS)}."
        )
    environment = _environment(paths)
    if not all(value.isprintable() for value in (sys.executable, *environment.values())):
        raise UserError("A path holds a line break, which no scheduler can take. Rename it.")
    if scheduler == "launchd":
        job = {
            "Label": LABEL,
            "ProgramArguments": _COMMAND,
            "EnvironmentVariables": environment,
            "StartInterval": hours * 3600,
            "ProcessType": "Background",
        }
        return {paths.home / f"Library/LaunchAgents/{LABEL}.plist": plistlib.dumps(job).decode()}
    jinja = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__), trim_blocks=True, keep_trailing_newline=True
    )
    jinja.filters |= {"shell": shlex.join, "cron": _for_cron, "systemd": _for_systemd}
    facts = {
        "hours": hours,
        "cron_times": f"17 {'0' if hours == 24 else '*' if hours == 1 else f'*/{hours}'} * * *",
        "command": _COMMAND,
        "assignments": [f"{name}={value}" for name, value in environment.items()],
    }
    units = [paths.user_config / f"systemd/user/shadowclone.{end}" for end in ("service", "timer")]
    files = [paths.schedule / "crontab"] if scheduler == "cron" else units
    return {path: jinja.get_template(f"{path.name}.j2").render(facts) for path in files}


def _environment(paths: Paths) -> dict[str, str]:
    """Return the variables that say where things are, since a scheduler sets next to none."""
    agents = all_facts().values()
    programs = [*(each.engine.name for each in agents if each.engine), "node", "git"]
    found = filter(None, (shutil.which(name, path=paths.environ.get("PATH")) for name in programs))
    folders = dict.fromkeys(
        [*(os.path.dirname(os.path.abspath(each)) for each in found), "/usr/bin", "/bin"]
    )
    moved = {
        name: str(paths.expand(paths.environ[name]))
        for name in (*(name for each in agents for name in each.variables), *paths.VARIABLES)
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
