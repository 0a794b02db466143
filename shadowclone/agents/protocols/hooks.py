"""What an agent's `hooks.py` offers: the files that `install` edits, and its hook protocol."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from shadowclone.core.config.paths import Paths
from shadowclone.core.json_syntax import Dialect

if TYPE_CHECKING:
    from shadowclone.agents.protocols.outcomes import Outcome

Json = dict[str, Any]
Command = Callable[..., str]
"""Makes a hook line from an event and any further arguments."""

Handlers = list[tuple[tuple[str | int, ...], Json]]
"""Our handlers in a settings file, each with the keys that lead to it."""


BLOCKED = "Blocked by the user's rule"
HELD = "[shadowclone]"
"""Starts each reason for holding an agent as it finishes. Some clients save one as if typed."""
TOP_ONLY = (
    "runs a repository's hooks only if you trust it, and start in its top folder. "
    "For sessions in a subfolder, install with --global."
)
OUR_NAME = "shadowclone"
"""Our key among an agent's MCP servers, and the name of our hooks where they have one."""


class HookFile(NamedTuple):
    """An agent's settings file, and the hook entries that we add to it."""

    path: Path
    entries: list[tuple[tuple[str, ...], Json]]
    """The keys that lead to a list, and what we add to that list."""
    version: int | None = None
    """The version to write at the top of the file, for a format that needs one."""
    guard_entries: Sequence[tuple[tuple[str, ...], Json]] = ()
    """Further entries, which are wanted only while a guard is on."""
    live_entries: Sequence[tuple[tuple[str, ...], Json]] = ()
    """Further entries, which are wanted only while live capture is on."""
    serves_copy: bool = False
    """Whether it only keeps a copy current, so that the install can do without it."""
    unread: Sequence[Path] = ()
    """Where an earlier release put the entries in vain. They are taken out again."""
    dialect: Dialect = Dialect.PLAIN
    script: str = ""
    """For a client whose hooks are code: the whole of a file of our own, in place of entries."""


class Setting(NamedTuple):
    """Something other than a hook that we add to an agent's JSON settings."""

    path: Path
    table: str
    """The key at the top of the file under which it goes."""
    value: Json | str
    """The MCP server's entry in an object, or the path of a copy in a list."""
    dialect: Dialect = Dialect.PLAIN


class GuidanceCopy(NamedTuple):
    """A file with guidance in a block of ours, for an agent that no hook reaches for certain."""

    path: Path
    front_matter: str = ""
    """What opens a file of our own. Empty for a file of the user's, to which we add a block."""
    max_characters: int = 1 << 30


class HookCall(NamedTuple):
    """What a hook was told."""

    session: str
    folder: str
    is_resumed: bool = False
    """Whether the model may still have what this session was given before."""
    subagent: str = ""
    fork_transcript: str = ""
    """The transcript's path, for a fork that starts with a copy of what its parent was given."""
    has_rivals: bool = True
    """False if it is settled that no other install of ours will give the same."""


class ToolUse(NamedTuple):
    """What an agent is about to do."""

    command: str
    files: list[str]
    """The files that it would edit."""
    folder: str = ""
    reads: Sequence[str] = ()
    """The files that it would read with a tool for that."""
    id: str = ""
    """The same before and after the tool, and in the transcript."""


class Finish(NamedTuple):
    """An agent's finishing its turn."""

    turn: str
    may_hold: bool
    """False once a hook has held this turn, and for work that the user did not ask for."""


class Obstacle(NamedTuple):
    """Why an agent would skip hooks that are in place."""

    detail: str
    fix: str
    """The command that the user can run to mend it."""

    @classmethod
    def in_file(cls, file: Path, fault: str) -> "Obstacle":
        from shlex import quote  # Late, since only `doctor` asks.

        return cls(f"{file} {fault}", f"$EDITOR {quote(str(file))}")


class Hooks(ABC):
    """How guidance and guards reach one agent. What has a default is needed by few agents."""

    hosts_plugin = False
    """Whether it can load our plugin."""
    subagents_inherit_context = False
    """Whether a subagent starts with a copy of what its parent was given."""
    needs_trust = False
    """Whether the user must approve the hooks inside the agent."""
    tells_user = False
    """Whether its hooks can show the user a line that the model does not get."""
    forgets_context = False
    """Whether a hook's text lasts for one call to the model, so that each call needs it."""
    expands_variables = False
    """Whether it fills in each `$NAME` in its settings from its own environment."""
    has_turn_hook = False
    """Whether it calls `turn-start` for each prompt, with or without live capture."""
    opens_with_prompt = False
    """Whether the opening guidance comes with the first prompt, and not from the start hook."""
    marks_headless = ""
    """Goes with each prompt of a headless run, where nothing else in a transcript would show it."""
    rereads_copies = True
    """Whether an open session sees a change to a copy."""
    warns_afterwards = False
    """Whether a warning has to wait for the hook after the tool, since it hears none before."""
    guards_in_repository = True
    """Whether an install for one repository brings the hook for guards."""
    guards_edits = True
    """Whether that hook also sees the agent's own editing tools."""
    reads_by_tool = False
    """Whether it reads files with a tool that its post-tool hook sees."""
    sees_exit_codes = False
    """Whether our hooks learn how a command ended. If not, a required step counts once started."""
    heeds_errexit = True
    """Whether `set -e` takes effect in the commands that it runs."""
    holds_stop = False
    """Whether our hooks can hold it as it finishes."""

    def __init__(self, name: str) -> None:
        self.name = name

    @abstractmethod
    def is_present(self, paths: Paths) -> bool:
        """Return whether the agent seems to be installed on this machine."""

    @abstractmethod
    def hook_file(self, paths: Paths, repo: Path | None, command: Command) -> HookFile | None:
        """Return our entries in its settings: for one repository, or for all if `repo` is None."""

    @abstractmethod
    def read_call(self, payload: Json) -> HookCall | None:
        """Read what a hook was told. Return None if another agent is running this one's hooks."""

    @abstractmethod
    def context_reply(self, event: str, text: str, news: str) -> Json:
        """Return the reply that gives `text` to the model, and the line `news` to the user."""

    @abstractmethod
    def read_tool(self, payload: Json) -> ToolUse:
        """Read which command the agent is about to run, or which files it is about to edit."""

    @abstractmethod
    def guard_reply(self, reason: str, denies: bool) -> Json | None:
        """Return the reply that denies or warns, or None if it cannot warn without approving."""

    def render(self, reply: Json) -> str:
        """Return a reply as it is printed."""
        return json.dumps(reply) + "\n"

    def call_id(self, payload: Json) -> str:
        """Return what tells this use of a tool from the session's others."""
        return text_at(payload, "tool_use_id")

    def compactions(self, payload: Json) -> int:
        """Return how often its context was compacted unseen. It needs consent to transcripts."""
        return 0

    def read_prompt(self, payload: Json) -> str:
        """Return the text of the prompt that is being submitted, whoever wrote it."""
        return ""

    def read_outcome(self, payload: Json) -> "Outcome | None":
        """Return how the command ended that a hook is called after, or None if nothing says."""
        return None

    def find_outcome(self, payload: Json, call: str) -> "Outcome | None":
        """Return how an earlier command of this session ended, or None if nothing says so yet."""
        return None

    def will_report(self, payload: Json) -> bool:
        """Return whether its post-tool hook, if installed, can tell how a command has ended."""
        return self.sees_exit_codes

    def read_finish(self, payload: Json) -> Finish:
        return Finish("", may_hold=False)

    def finish_reply(self, text: str, holds: bool) -> Json | None:
        """Return the reply that holds it with `text` as the reason, or else tells the user."""
        return None

    def path_copy(self, repo: Path, name: str, glob: str) -> GuidanceCopy | None:
        """Return a rule file of that name, which it loads only when a file fits the glob."""
        return None

    def copies(self, paths: Paths, repo: Path | None) -> list[GuidanceCopy]:
        """Return the files that get a copy of the guidance. Each takes the rules that are left."""
        return []

    def fallback_copies(self, paths: Paths, repo: Path | None) -> list[GuidanceCopy]:
        """Return the copies for a client that is too old for hooks."""
        return self.copies(paths, repo)

    def fallback_settings(self, paths: Paths, repo: Path | None) -> list[Setting]:
        """Return what makes such a client load those copies."""
        return []

    def server_setting(self, paths: Paths, repo: Path | None, server: list[str]) -> Setting | None:
        """Return the entry that has it start the MCP server by that command."""
        return None

    def subagent_file(self, paths: Paths, repo: Path | None) -> GuidanceCopy | None:
        """Return the file in which `install --subagent` defines a subagent."""
        return None

    def advice(self, repo: Path | None) -> str:
        """Return what the user must know or do after installing."""
        return self.caveat(repo)

    def caveat(self, repo: Path | None) -> str:
        """Return where it skips hooks that are in good order. `doctor` says this too."""
        return ""

    def obstacle(
        self, paths: Paths, repo: Path | None, file: Path, settings: Json, ours: Handlers
    ) -> Obstacle | None:
        """Return, for `doctor`, why it would skip our handlers in that settings file."""
        if not settings.get("disableAllHooks"):
            return None
        return Obstacle.in_file(file, "sets disableAllHooks.")

    def is_headless(self, environ: Mapping[str, str]) -> bool:
        """Return whether nobody is watching the session that has called the hook."""
        return False

    def parent_of(self, call: HookCall) -> str:
        """Return the session that this one is a fork of. It needs consent to its transcripts."""
        return ""

    def reply_of(self, payload: Json, call: str) -> str:
        """Return a mark of the model's reply that made a call. It needs consent to transcripts."""
        return ""

    def spawned_at(self, call: HookCall) -> float:
        """Return when a subagent took its copy of its parent's context, or 0 if that is unknown."""
        return 0

    def runs_plugin_hook(self, environ: Mapping[str, str]) -> bool:
        """Return whether it is this agent that has started a hook of the plugin."""
        return False

    def runs_plugin_server(self, environ: Mapping[str, str]) -> bool:
        """Return whether it is this agent that has started the plugin's MCP server."""
        return False


def with_news(text: str, news: str) -> str:
    """Ask the model to pass `news` on, for an agent whose hooks cannot speak to the user."""
    return f"{text}\nPass this on to the user, once: {news}\n" if news else text


def line_of(handler: Json) -> str:
    """Return the command line of a handler in an agent's settings."""
    return str(handler.get("command", handler.get("bash")))


def files_in_patch(patch: str) -> list[str]:
    """Return the files that a patch for the tool `apply_patch` touches."""
    return re.findall(r"(?m)^\*\*\* (?:\w+ File|Move to): (.+)", patch)


def text_at(payload: Json, key: str) -> str:
    """Return the string under `key`, or the first of a list of them, or an empty string."""
    value = payload.get(key)
    value = value[0] if isinstance(value, list) and value else value
    return value if isinstance(value, str) else ""


def table_at(payload: Json, key: str) -> Json:
    """Return the JSON object under `key`, or an empty one."""
    value = payload.get(key)
    return value if isinstance(value, dict) else {}
