"""Records what each install did, in a file that changes in the same revision as the rest."""

import shlex
from pathlib import Path

import msgspec

from shadowclone.core.config.paths import Paths
from shadowclone.core.errors import UserError
from shadowclone.core.revisions.plan import Plan
from shadowclone.deliver.hooks.plugin import install_name


class Footprint(msgspec.Struct, omit_defaults=True):
    """What is needed to leave one file as it was found. It holds none of the user's content."""

    kind: str
    """`hooks` for any JSON settings, `script`, `copy`, `paths` or `exclude`."""
    existed: bool = True
    blank: str | None = None
    """The white space of a settings file that held nothing else."""
    empty: dict[str, str] = {}
    """The white space inside each container that was there already, and empty."""
    added_version: bool = False
    listed: dict[str, str] = {}
    """The path of a copy that we added to a list, by the list's key."""
    front_matter: str = ""
    lines: list[int] = []
    """Checksums of the lines in our block, by which the user's additions are told apart."""


class Install(msgspec.Struct, omit_defaults=True):
    """The record of one install: for one agent, and one repository or all."""

    agent: str
    repo: str | None = None
    subagent: bool = False
    live: bool = False
    """Whether it has the hook that sees each prompt."""
    mcp: bool = True
    """Whether the MCP server is wanted, in an agent that an install can give it to."""
    old_client: str = ""
    """The client's version, if that is too old for hooks."""
    files: dict[str, Footprint] = {}
    folders: list[str] = []
    """The folders that we made."""

    @property
    def name(self) -> str:
        return install_name(self.agent, self.repo)

    @property
    def folder(self) -> Path | None:
        return Path(self.repo) if self.repo else None

    def command(self, verb: str) -> str:
        """Return the command that would `install` or `uninstall` it."""
        where = ["--repo", self.repo] if self.repo else ["--global"]
        return shlex.join(["shadowclone", verb, "--agent", self.agent, *where])

    def label(self, paths: Paths) -> str:
        """Return what the user is shown for it."""
        return f"{self.agent} in {paths.shorten(self.repo)}" if self.repo else self.agent


def read_installs(paths: Paths, plan: Plan | None = None) -> list[Install]:
    """Return the installs, global ones first. With a plan, as they will be once it is applied."""
    plan = Plan("") if plan is None else plan
    folder = paths.installs.resolve()
    planned = (c.path for c in plan if c.path.parent == folder and c.path.suffix == ".json")
    installs = []
    for path in sorted({*folder.glob("*.json"), *planned}):
        try:
            if content := plan.content(path):
                installs.append(msgspec.json.decode(content, type=Install))
        except msgspec.DecodeError:
            message = f"{path} is damaged. Delete it, and install again."
            raise UserError(message, command=shlex.join(["rm", str(path)])) from None
    return sorted(installs, key=lambda install: install.repo is not None)


def plan_record(plan: Plan, paths: Paths, install: Install, keep: bool = True) -> None:
    """Plan to write the install's record, or to delete it if `keep` is False."""
    content = msgspec.json.encode(install, order="deterministic") if keep else None
    plan.edit(paths.installs / f"{install.name}.json", lambda _: content)
