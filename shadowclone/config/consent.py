"""What the user has allowed us to read. Standard library only: hooks obey it too."""

import os
from typing import Any, NamedTuple

from shadowclone.config.document import complaint
from shadowclone.config.paths import Paths
from shadowclone.config.policy import Policy, read_policy
from shadowclone.errors import UserError
from shadowclone.scope import names

CONSENT_KEYS = ("sources", "exclude", "forgotten", "unattended", "repos")

GIT_METADATA = "git-metadata"
AGENT_COMMANDS = "agent-commands"
AGENT_INSTRUCTIONS = "agent-instructions"
SKILLS = "skills"
SHELL = "shell"

SOURCES = {
    "claude-code": "What you typed to Claude Code, and when you interrupted or refused it. "
    "Never tool output, file contents or thinking.",
    "codex": "What you typed to Codex, and when you interrupted or refused it. "
    "Never tool output, file contents, thinking or auth.json.",
    "claude-prompts": "Claude Code's list of the prompts that you typed, which outlives its "
    "transcripts. Never what you pasted.",
    "cursor": "What you typed to Cursor's editor and CLI, and when you interrupted or refused it. "
    "To place a chat, also the names of the folders on the way to its project. "
    "Never tool output, file contents, thinking or your login.",
    "antigravity": "What you typed to Antigravity, in its logs, databases and prompt history. "
    "Never tool output, file contents, thinking or your login.",
    "gemini-cli": "What you typed to Gemini CLI, and when you interrupted or refused it. "
    "Never tool output, file contents, thinking or your login.",
    "copilot-cli": "What you typed to Copilot CLI, and when you interrupted or refused it. "
    "Never tool output, file contents or thinking.",
    "opencode": "What you typed to OpenCode, and when you interrupted or refused it. "
    "Never tool output, file contents, thinking or your login.",
    "pi": "What you typed to Pi, and when you interrupted it. "
    "Never tool output, file contents or thinking.",
    SHELL: "The commands in your zsh, bash and fish history, whatever folder you ran them in. "
    "One that seems to hold a secret is dropped whole.",
    GIT_METADATA: "The remote of each folder that you worked in. To place a deleted worktree, "
    "also the worktree and branch names of those repositories and of the ones beside it.",
    AGENT_COMMANDS: "The shell commands that agents ran, in the transcripts that you allow, "
    "and whether each succeeded. Never their output.",
    AGENT_INSTRUCTIONS: "CLAUDE.md and AGENTS.md, global and at the top of your repositories. "
    "Only learn --deep reads them, and shows them to the model so that it does not repeat them.",
    SKILLS: "The skills in your agents' folders, so that an edit in one reaches the others.",
}


class Standing(NamedTuple):
    """What may happen without asking."""

    learn: bool = False
    distill: str = ""
    """The engine that may be used."""
    skills: bool = False
    maintain: str = ""
    """The engine that may be shown skills."""
    route: str = ""
    """A hash of where the engine sent its requests when that was allowed."""


class Consent(NamedTuple):
    """What the user has allowed, less what a policy forbids."""

    sources: frozenset[str]
    excluded: tuple[str, ...]
    standing: Standing = Standing()
    policy: Policy = Policy()
    forgotten: tuple[str, ...] = ()
    """The ids of sessions."""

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
    forgotten = config.get("forgotten", [])
    if not isinstance(forgotten, list) or not all(isinstance(each, str) for each in forgotten):
        raise complaint(paths.config, "forgotten", 'write forgotten = ["SESSION-ID"].')
    policy, excluded = read_policy(paths), []
    for path, target in (*((paths.config, each) for each in targets), *policy.blocked):
        scope = parse_target(paths, target)
        if scope is None:
            raise complaint(path, target, no_such_target(target))
        excluded.append(scope)
    allowed = {name for name in sources if sources[name] and not policy.forbidder("sources", name)}
    # A blocked owner cannot be recognised without remotes, and must not be read by mistake.
    if GIT_METADATA not in allowed and not all(map(names.is_local, excluded[len(targets) :])):
        allowed.clear()
    return Consent(
        frozenset(allowed),
        tuple(excluded),
        _read_standing(paths, config, policy),
        policy,
        tuple(forgotten),
    )


def _read_standing(paths: Paths, config: dict[str, Any], policy: Policy) -> Standing:
    table = config.get("unattended", {})
    for key, value in table.items() if isinstance(table, dict) else [("unattended", None)]:
        default = Standing._field_defaults.get(key)
        if default is None or not (value is False or isinstance(value, type(default))):
            form = 'learn and skills = true or false, and distill and maintain = "ENGINE" or false'
            raise complaint(paths.config, key, f"an [unattended] table holds {form}.")
    standing = Standing(**{key: value for key, value in table.items() if value})
    if policy.forbidder("unattended"):
        return Standing()
    return standing._replace(distill="", maintain="") if policy.forbidder("distill") else standing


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
