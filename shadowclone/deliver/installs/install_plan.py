"""Defines `InstallPlan`, which an install and an uninstall both return."""

from dataclasses import dataclass, field
from pathlib import Path

from shadowclone.core.config.paths import Paths
from shadowclone.core.errors import UserError
from shadowclone.core.revisions.plan import Plan
from shadowclone.core.storage import read_only
from shadowclone.deliver.installs.records import Install


@dataclass
class InstallPlan:
    """A planned install or removal, and what it would do for each agent."""

    plan: Plan
    is_applied: bool = False
    agents: list[str] = field(default_factory=list)
    copied: dict[str, list[str]] = field(default_factory=dict)
    problems: list[UserError] = field(default_factory=list)
    """The errors that each kept an agent, or one of its files, out of the plan."""
    lost: list[Install] = field(default_factory=list)
    """The installs whose folder has gone. If it was only moved, their files are still in it."""
    untrusted: list[str] = field(default_factory=list)
    """The agents that trust a hook by its text, and whose hooks of ours are to change."""
    old_clients: dict[str, str] = field(default_factory=dict)
    """The versions of the clients that are too old for hooks."""
    silenced: list[str] = field(default_factory=list)
    """The agents in which the plugin is told to stop."""


def require_writable(paths: Paths, plan: Plan) -> None:
    """Raise if an agent's file or its folder is read-only, which would fail the whole plan."""
    for path in (change.path for change in plan if not paths.is_bookkeeping(change.path)):
        require_writable_file(path)


def require_writable_file(path: Path) -> None:
    if problem := read_only(path) or read_only(path.parent):
        raise problem
