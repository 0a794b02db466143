"""Finds the files to import, and tells for each where its rules hold and who wrote it."""

import os
from collections.abc import Iterable, Iterator
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from shadowclone.admin.reach.folders import KnownFolders
from shadowclone.agents.protocols.instructions import files_below
from shadowclone.agents.registry import agents_with, all_facts, instructions_of
from shadowclone.core.config.consent import AGENT_INSTRUCTIONS, AGENT_MEMORIES, RULE_FILES
from shadowclone.core.errors import UserError
from shadowclone.core.git import try_git
from shadowclone.core.scope import names
from shadowclone.core.scope.git_files import find_root
from shadowclone.core.workspace import Workspace
from shadowclone.transcripts.index.exclusions import Exclusions

SOURCES = (AGENT_INSTRUCTIONS, RULE_FILES, AGENT_MEMORIES)

_SUFFIXES = (".md", ".mdc", ".markdown", ".txt", "rules")


class Origin(StrEnum):
    """Who wrote a file. All but the first are worded as the reason why its rules must wait."""

    USER = "yours"
    REPOSITORY = "it may have come with a repository"
    AGENT = "an agent wrote it"
    ON_REQUEST = "it is loaded only on request"


class RuleFile(NamedTuple):
    path: Path
    source: str
    folder: Path | None
    """The folder that it gives instructions for. None if it does for all."""
    origin: Origin
    memory_of: str = ""
    """The agent whose memories it holds, if only those are to be read."""
    is_named: bool = False
    """Whether the user has named it, so that its source need not be enabled."""


class Finder:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._paths = workspace, workspace.paths
        self._home = Path(os.path.realpath(self._paths.home))
        self._agents = {agent: instructions_of(agent) for agent in agents_with("instructions")}
        self.exclusions = Exclusions(workspace.settings)

    def allowed(self) -> list[RuleFile]:
        """Return the files that consent covers: the global ones, and those of known folders."""
        sources, found = self._workspace.consent.sources, list[RuleFile]()
        if not sources.isdisjoint(SOURCES[:2]):
            known = KnownFolders(self._workspace, self._paths.expand(".")).present
            tops = dict.fromkeys(find_root(each, self._home) or each for each in known)
            found += self.everywhere()
            found += [e for top in tops if top != self._home for e in self._in_folder(top, False)]
        found += self._memories() if AGENT_MEMORIES in sources else []
        return _once(e for e in found if e.source in sources and not self.is_excluded(e))

    def named(self, path: Path) -> list[RuleFile]:
        """Return the file that the user has named, or the instruction files of a named folder."""
        if self.exclusions.cover(path):
            raise UserError(f"{path} is excluded, so it was not read. See: shadowclone sources")
        if not (path.is_file() or path.is_dir()):
            raise UserError(f"There is no file or folder {path}.")
        real = Path(os.path.realpath(path))
        known = [e for e in self._global_files(real) if e.path.resolve().is_relative_to(real)]
        if real == self._home or not path.is_dir():
            found = known or ([] if path.is_dir() else [self._placed(path)])
        elif not (found := known or list(self._in_folder(real, True))):
            below = [each for suffix in (".md", ".mdc") for each in files_below(real, suffix)]
            below = [each for each in below if os.path.isfile(each)]
            is_hidden = any(part.startswith(".") for part in real.parts[-2:])
            found = [self._placed(each) for each in below if is_hidden or each.parent == real]
            found = [] if find_root(real, self._home) == real else found
        if not found:
            raise UserError(f"{path} holds no instruction file. Name the file itself.")
        for each in found:
            self._workspace.consent.policy.require("sources", each.source)
        return _once(e._replace(is_named=True) for e in found if not self.is_excluded(e))

    def imported_by(self, file: RuleFile, named: Iterable[Path]) -> Iterator[RuleFile]:
        """Yield those of the files named by `@path` that may be read, as parts of that file."""
        if file.is_named or RULE_FILES in self._workspace.consent.sources:
            top = file.folder and (find_root(file.folder, self._home) or file.folder)
            for path in (Path(os.path.realpath(each)) for each in named if os.path.isfile(each)):
                part = file._replace(path=path, source=file.source if file.is_named else RULE_FILES)
                is_inside = top is not None and path.is_relative_to(top)
                if top and is_inside and file.origin == Origin.USER:
                    part = part._replace(origin=self._origin(path, top, True))
                if (is_inside or file.origin == Origin.USER) and not self.is_excluded(part):
                    yield part

    def everywhere(self) -> list[RuleFile]:
        """Return the user's global instruction files."""
        usual = {f for each in all_facts().values() for f in each.global_instructions(self._paths)}
        files = (file for each in self._agents.values() for file in each.everywhere(self._paths))
        return [
            RuleFile(file, AGENT_INSTRUCTIONS if file in usual else RULE_FILES, None, Origin.USER)
            for file in dict.fromkeys(files)
            if os.path.isfile(file)
        ]

    def scope_of(self, folder: Path | None) -> str:
        if folder is None or Path(os.path.realpath(folder)) == self._home:
            return names.GLOBAL
        return self._workspace.consent.scopes_of(self._paths, folder).own

    def is_excluded(self, file: RuleFile) -> bool:
        return any(self.exclusions.cover(each) for each in (file.path, file.folder) if each)

    def _global_files(self, named: Path) -> list[RuleFile]:
        memories = [] if named == self._home else self._memories()
        return [*self.everywhere(), *memories]

    def _memories(self) -> list[RuleFile]:
        return [
            RuleFile(file, AGENT_MEMORIES, None, Origin.AGENT, agent)
            for agent, each in self._agents.items()
            for file in each.memory_files(self._paths)
            if os.path.isfile(file)
        ]

    def _in_folder(self, folder: Path, is_named: bool) -> Iterator[RuleFile]:
        usual = {folder / n for each in all_facts().values() for n in each.instruction_files[:1]}
        files = (file for each in self._agents.values() for file in each.within(folder))
        top = find_root(folder, self._home) or folder
        for file in dict.fromkeys(files):
            # A link that came with the repository could lead anywhere.
            if os.path.isfile(file) and file.resolve().is_relative_to(top):
                source = AGENT_INSTRUCTIONS if file in usual else RULE_FILES
                if is_named or source in self._workspace.consent.sources:
                    yield RuleFile(file, source, folder, self._origin(file, top, is_named))

    def _placed(self, path: Path) -> RuleFile:
        """Return a named file with the folder that it is for, or else with its repository."""
        path = Path(os.path.realpath(path.parent), path.name)
        top = find_root(path.parent, self._home)
        if top and not path.resolve().is_relative_to(top):
            raise UserError(f"{path} is a link that leads out of its repository. Name its target.")
        for folder in path.parents[:4]:
            found = [each for each in self._in_folder(folder, True) if each.path == path]
            if found and not folder.name.startswith("."):
                return found[0]
        if not path.name.lower().endswith(_SUFFIXES):
            raise UserError(f"{path} is no Markdown file, so it was not read.")
        origin = self._origin(path, top or path.parent, True)
        is_usual = path.name.upper() in ("CLAUDE.MD", "AGENTS.MD", "GEMINI.MD")
        return RuleFile(path, RULE_FILES, path.parent if is_usual else top, origin)

    def _origin(self, file: Path, top: Path, is_named: bool) -> Origin:
        """Return whether a file is the user's own. What git cannot vouch for is not."""
        real = file.resolve()
        root = find_root(real.parent, self._home)
        if root is None or top == self._home:
            # A folder with no history may have been unpacked from anybody's archive.
            return Origin.USER if is_named else Origin.REPOSITORY
        if root != top:
            return Origin.REPOSITORY
        spellings = {file, real, *(each for each in file.parents if each.is_symlink())}
        specs = [f":(icase,literal){e.relative_to(root)}" for e in spellings if root in e.parents]
        try:
            tracked = try_git(self._paths.environ, root, "ls-files", "--", *specs, seconds=30)
            # An ignored folder was most likely installed, unless it is one of settings.
            ignored = try_git(self._paths.environ, root, "check-ignore", "-q", "--", real.parent)
        except UserError:
            return Origin.REPOSITORY
        is_installed = ignored.code == 0 and not real.relative_to(root).parts[0].startswith(".")
        is_installed |= bool({"site-packages", "node_modules"} & set(real.parts))
        return Origin.REPOSITORY if tracked.code or tracked.stdout or is_installed else Origin.USER


def _once(files: Iterable[RuleFile]) -> list[RuleFile]:
    """Return the files without those that are links to an earlier one."""
    found: dict[tuple[Path, str], RuleFile] = {}
    for file in files:
        found.setdefault((file.path.resolve(), file.memory_of), file)
    return list(found.values())
