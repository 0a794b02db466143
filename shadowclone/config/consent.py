"""What the user has allowed us to read. Standard library only: hooks obey it too."""

import os
from typing import Any, NamedTuple

from shadowclone.config.document import complaint
from shadowclone.config.paths import Paths
from shadowclone.errors import UserError
from shadowclone.scope import names

CONSENT_KEYS = ("sources", "exclude")

GIT_METADATA = "git-metadata"
AGENT_COMMANDS = "agent-commands"

SOURCES = {
    "claude-code": "What you typed to Claude Code, and when you interrupted or refused it. "
    "Never tool output, file contents or thinking.",
    "codex": "What you typed to Codex, and when you interrupted or refused it. "
    "Never tool output, file contents, thinking or auth.json.",
    GIT_METADATA: "The remote of each folder that you worked in. To place a deleted worktree, "
    "also the worktree and branch names of those repositories and of the ones beside it.",
    AGENT_COMMANDS: "The shell commands that agents ran, in the transcripts that you allow. "
    "Never their output.",
}


class Consent(NamedTuple):
    sources: frozenset[str]
    excluded: tuple[str, ...]

    def excludes(self, *scopes: str | None) -> bool:
        """Whether any of these names for one place lies within something excluded."""
        return any(
            names.contains(excluded, scope)
            for excluded in self.excluded
            for scope in scopes
            if scope
        )

    @property
    def has_blind_exclusions(self) -> bool:
        """Whether an owner or repository is excluded that we may not look up."""
        remote = any(not names.is_local(scope) for scope in self.excluded)
        return remote and GIT_METADATA not in self.sources


def read_consent(paths: Paths, config: dict[str, Any]) -> Consent:
    sources = config.get("sources", {})
    if not isinstance(sources, dict):
        raise complaint(paths.config, "sources", "write a [sources] table of NAME = true lines.")
    for name, enabled in sources.items():
        if name not in SOURCES:
            raise complaint(paths.config, name, _no_such_source(name))
        if not isinstance(enabled, bool):
            raise complaint(paths.config, name, f"set {name} to true or false, without quotes.")
    targets = config.get("exclude", [])
    if not isinstance(targets, list) or not all(isinstance(each, str) for each in targets):
        raise complaint(paths.config, "exclude", 'write exclude = ["github.com/acme", "~/work"].')
    excluded = []
    for target in targets:
        scope = parse_target(paths, target)
        if scope is None:
            raise complaint(paths.config, target, no_such_target(target))
        excluded.append(scope)
    return Consent(frozenset(name for name in sources if sources[name]), tuple(excluded))


def source_named(name: str) -> str:
    if name.lower() not in SOURCES:
        raise UserError(_no_such_source(name))
    return name.lower()


def parse_target(paths: Paths, target: str) -> str | None:
    """The scope of an owner, a repository, a remote URL or a folder, as a user writes it."""
    target = target.strip()
    folder = target.removeprefix(names.LOCAL)
    if folder.startswith(("/", "~", ".")):
        return names.local(os.path.realpath(paths.expand(folder)))
    # A bare "acme/api" would be read as a host and an owner, and match nothing.
    if ":" not in target and "." not in target.partition("/")[0]:
        return None
    return names.from_remote(target if ":" in target else f"https://{target}")


def no_such_target(target: str) -> str:
    return (
        f"'{target}' is no owner, repository or folder. "
        "Write it like github.com/acme, github.com/acme/api or ~/work/api."
    )


def _no_such_source(name: str) -> str:
    return f"There is no source '{name}'. Choose from: {', '.join(SOURCES)}."
