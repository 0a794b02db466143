"""What the user has allowed us to read. Standard library only: hooks obey it too."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from shadowclone.core.config.paths import Paths
from shadowclone.core.config.policy import Policy, read_policy
from shadowclone.core.config.sync_remotes import SyncRemote, read_sync_remotes
from shadowclone.core.config.targets import no_such_target, parse_exclusion
from shadowclone.core.config.toml_file import config_error
from shadowclone.core.scope import names
from shadowclone.core.scope.addresses import lies_within
from shadowclone.core.scope.folder import FolderScopes, scopes_of
from shadowclone.core.scope.remotes import Remotes

CONSENT_KEYS = ("sources", "exclude", "forgotten", "unattended", "repos", "sync")

GIT_METADATA = "git-metadata"
SSH_HOSTS = "ssh-hosts"
AGENT_COMMANDS = "agent-commands"
AGENT_INSTRUCTIONS = "agent-instructions"
RULE_FILES = "rule-files"
AGENT_MEMORIES = "agent-memories"
SKILLS = "skills"
SHELL = "shell"

OTHER_SOURCES = {
    SHELL: "The commands in your zsh, bash and fish history, whatever folder you ran them in. "
    "One that seems to hold a secret is dropped whole.",
    GIT_METADATA: "The remotes of each folder that you worked in. To place a deleted worktree, "
    "also the worktree and branch names of those repositories and of the ones beside it.",
    SSH_HOSTS: "The host that an SSH alias in a remote stands for, as ssh -G reads it from "
    "~/.ssh/config. Never a key.",
    AGENT_COMMANDS: "The shell commands that agents ran, in the transcripts that you allow, "
    "and whether each succeeded. Never their output.",
    AGENT_INSTRUCTIONS: "CLAUDE.md and AGENTS.md, global and at the top of your repositories. "
    "Rules can be imported from them, and yours are checked against them for conflicts. "
    "learn --deep shows them to the model, redacted, so that it does not repeat them. Where the "
    "global AGENTS.md cannot be hidden from Codex, as on macOS, Codex sends it with each call.",
    SKILLS: "The skills in your agents' folders, so that an edit in one reaches the others. "
    "They are checked against your rules and guards.",
    RULE_FILES: "For import: your agents' other instruction files, such as .cursor/rules, "
    ".claude/rules, .github/instructions and GEMINI.md, and the files that they name with @.",
    AGENT_MEMORIES: "For import: the notes that your agents keep about you. To place them, also "
    "the names of the folders on the way to each project. What is found only waits for review.",
}
"""What is read of each source that is no agent's transcripts. `agents` describes those."""


class StandingConsent(NamedTuple):
    """What may happen without asking."""

    learn: bool = False
    distill: str = ""
    """The engine that may be used."""
    skills: bool = False
    maintain: str = ""
    """The engine that may be shown skills."""
    route: str = ""
    """A hash of where the engine sent its requests when that was allowed."""
    cross_vendor: bool = False
    """Whether the engine may be sent what was typed to another vendor's agent."""
    live: bool = False
    """Whether a prompt may become a rule as it is typed."""
    sync: bool = False
    """Whether rules may be exchanged with the user's remotes."""

    @property
    def names_engine(self) -> bool:
        """Whether the user chose the engine. Consent with no route was written by hand."""
        return self.cross_vendor or not self.route


class Consent(NamedTuple):
    """What the user has allowed, less what a policy forbids."""

    sources: frozenset[str]
    excluded: tuple[str, ...]
    standing: StandingConsent = StandingConsent()
    policy: Policy = Policy()
    forgotten: tuple[str, ...] = ()
    """The ids of the sessions that the user has had forgotten."""
    sync_remotes: tuple[SyncRemote, ...] = ()
    knows_repositories: bool = False
    """Whether the remote of the folder at hand may be read, to tell which rules apply in it.

    Synced rules are filed by repository, so a sync remote allows it unless git-metadata is off.
    """

    def excludes(self, *scopes: str) -> bool:
        """Return whether any of these scopes lies within something excluded, by its name alone."""
        return any(lies_within(each, scope) for each in self.excluded for scope in scopes)

    @property
    def excludes_remotes(self) -> bool:
        """Whether an owner or a repository is excluded. Remotes may then be read for that."""
        return not all(map(names.is_local, self.excluded))

    def remotes(self, paths: Paths, afresh: bool = False) -> Remotes:
        """Return a reader of remotes that resolves and keeps only what is allowed."""
        kept = paths.remotes if GIT_METADATA in self.sources else None
        ssh_config = paths.ssh_config if SSH_HOSTS in self.sources else None
        return Remotes(paths.environ, kept, ssh_config, afresh=afresh)

    def scopes_of(self, paths: Paths, folder: Path) -> FolderScopes:
        remotes = self.remotes(paths) if self.knows_repositories else None
        return scopes_of(folder, paths.home, remotes)


class KnownNames(Protocol):
    """Checks names against the registry of agents, which lies above this package."""

    def source_problem(self, name: str) -> str | None:
        """Return what to tell the user if there is no such source."""

    def engine_spellings(self) -> Iterator[tuple[str, str]]:
        """Yield each name that an engine goes by, and its proper name."""

    def skills_agent_problem(self, name: str) -> str | None:
        """Return what to tell the user if there is no such agent that takes skills."""


def read_consent(paths: Paths, config: dict[str, Any], names_known: KnownNames) -> Consent:
    """Return the consent in a parsed config.toml, narrowed by any policy. Raise on a mistake."""
    sources = config.get("sources", {})
    if not isinstance(sources, dict):
        raise config_error(paths.config, "sources", "write a [sources] table of NAME = true lines.")
    for name, enabled in sources.items():
        if problem := names_known.source_problem(name):
            raise config_error(paths.config, name, problem)
        if not isinstance(enabled, bool):
            raise config_error(paths.config, name, f"set {name} to true or false, without quotes.")
    targets = config.get("exclude", [])
    if not isinstance(targets, list) or not all(isinstance(each, str) for each in targets):
        raise config_error(
            paths.config, "exclude", 'write exclude = ["github.com/acme", "~/work"].'
        )
    forgotten = config.get("forgotten", [])
    if not isinstance(forgotten, list) or not all(isinstance(each, str) for each in forgotten):
        raise config_error(paths.config, "forgotten", 'write forgotten = ["SESSION-ID"].')
    policy, excluded = read_policy(paths, names_known), []
    for path, target in (*((paths.config, each) for each in targets), *policy.blocked):
        scope = parse_exclusion(paths, target)
        if scope is None:
            raise config_error(path, target, no_such_target(target))
        excluded.append(scope)
    allowed = {
        name for name in sources if sources[name] and not policy.forbidding_file("sources", name)
    }
    remotes = read_sync_remotes(paths, config.get("sync", []))
    is_unasked = GIT_METADATA not in sources and not policy.forbidding_file("sources", GIT_METADATA)
    return Consent(
        frozenset(allowed),
        tuple(dict.fromkeys(excluded)),
        _read_standing(paths, config, policy),
        policy,
        tuple(forgotten),
        remotes,
        GIT_METADATA in allowed or (is_unasked and any(each.url for each in remotes)),
    )


def _read_standing(paths: Paths, config: dict[str, Any], policy: Policy) -> StandingConsent:
    table = config.get("unattended", {})
    for key, value in table.items() if isinstance(table, dict) else [("unattended", None)]:
        default = StandingConsent._field_defaults.get(key)
        if default is None or not (value is False or isinstance(value, type(default))):
            form = (
                "learn, live, skills, sync and cross_vendor = true or false, "
                'and distill and maintain = "ENGINE" or false'
            )
            raise config_error(paths.config, key, f"an [unattended] table holds {form}.")
    standing = StandingConsent(**{key: value for key, value in table.items() if value})
    if policy.forbidding_file("unattended"):
        return StandingConsent()
    return (
        standing._replace(distill="", maintain="")
        if policy.forbidding_file("distill")
        else standing
    )
