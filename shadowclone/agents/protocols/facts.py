"""What an agent's `facts.py` states: its sources, its variables, its folders and its engine."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from shadowclone.core.config.paths import Paths

PathsOf = Callable[[Paths], Iterable[Path]]


class Retention(NamedTuple):
    """How an agent deletes its own transcripts."""

    days: Callable[[Paths], int]
    """Returns how long it keeps one after its last change."""
    is_session: Callable[[str], bool]
    """Returns whether a path is a session's own transcript, and not a subagent's."""


class SourceFacts(NamedTuple):
    """One set of transcripts that the user can allow to be read."""

    reads: str
    """What is read and what never is, as the user is told before they consent."""
    benefit: str = ""
    """Why it is worth allowing, where that is not plain."""
    module: str = "transcripts"
    """The module in the agent's folder that reads it."""
    is_log: bool = False
    """Whether that module is a `LogSource`. Otherwise it is a `StoreSource`."""
    records_remotes: bool = False
    """Whether a transcript names its repository's remote."""
    lacks_folders: bool = False
    """Whether a transcript names no folder, so that another file or the disk has to."""
    parent_marks_subagent: bool = False
    """Whether a session with a parent is a subagent, whose brief looks exactly like a prompt."""
    history_of: str | None = None
    """If it holds a prompt history: the source whose transcripts hold the same prompts."""
    retention: Retention | None = None


class SkillFolder(NamedTuple):
    """A folder of skills. Agents that share one give it the same label."""

    label: str
    path: Path
    is_read: bool = True
    """False for one that only old versions read. Skills are taken from it, and not put there."""


REPOSITORY_SKILLS = SkillFolder("agents", Path(".agents/skills"))


def common_skills(paths: Paths) -> SkillFolder:
    """Return the user's folder that most agents read."""
    return SkillFolder("agents", paths.home / ".agents/skills")


class SkillFacts(NamedTuple):
    """Where an agent looks for skills."""

    folders: Callable[[Paths], list[SkillFolder]]
    in_repository: tuple[SkillFolder, ...] = (REPOSITORY_SKILLS,)
    is_wanted: Callable[[Paths], bool] = lambda _: True
    """Whether it gets the user's skills when `skills.agents` is not set."""
    plugin_folders: PathsOf = lambda _: ()
    """Where it installs plugins, whose skills are not ours to touch."""
    plugin_pattern: str = ""
    """A regular expression that matches its plugin folders in any home folder."""


class EngineFacts(NamedTuple):
    """A client or a server that can answer a question to a model."""

    name: str
    """Its name for `--engine`. For a client, also the name of its program."""
    goes_to: str
    """Who gets the words, as the user is told."""
    reports_cost: bool = False
    context_tokens: int = 128_000
    """The smallest context among its usual models."""


class AgentFacts(NamedTuple):
    """All that we know of an agent without reading a transcript or running it."""

    sources: Mapping[str, SourceFacts]
    """Its sources by name. One has the agent's own name."""
    private_paths: PathsOf
    """Where it keeps logins and history. No agent that we run may read them."""
    variables: tuple[str, ...] = ()
    """The environment variables that move its folders. A scheduled run is given them."""
    name_variables: tuple[str, ...] = ()
    """Likewise, those that it does not read as a path from the current folder."""
    session_variables: tuple[str, ...] = ()
    """The variables that it sets for its children. A client that saw them would act as one."""
    key_file_variables: tuple[str, ...] = ()
    """The variables that name a file with a key in it."""
    connection_variables: tuple[str, ...] = ()
    """The variables that name a file which it needs in order to connect."""
    global_instructions: PathsOf = lambda _: ()
    """The user's own instructions for every repository, for the source `agent-instructions`."""
    instruction_files: tuple[str, ...] = ()
    """The instructions that it loads from a repository, the usual file first."""
    skills: SkillFacts | None = None
    engine: EngineFacts | None = None
