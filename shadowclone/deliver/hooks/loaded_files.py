"""Tells which rules an agent reads for itself, in the user's own instruction files."""

import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from shadowclone.core.config.paths import Paths
from shadowclone.core.errors import UserError
from shadowclone.core.scope.git_files import find_root
from shadowclone.core.user_files import read_text
from shadowclone.profile.compiled import CompiledRule


class LoadedFiles:
    """The files that one agent loads in a folder, or everywhere if that is None.

    They are opened only for a rule that was imported or exported, and nothing of them is kept.
    """

    def __init__(self, paths: Paths, agent: str, folder: Path | None) -> None:
        self._paths, self._agent, self._folder = paths, agent, folder

    def say(self, rule: CompiledRule) -> bool:
        return any(lines.issuperset(each) for each in rule.passages for lines in self._checksums)

    @cached_property
    def _checksums(self) -> list[set[int]]:
        from shadowclone.agents.registry import instructions_of
        from shadowclone.profile.passages import OF_A_GLOBAL_FILE, line_checksums

        instructions = instructions_of(self._agent)
        own = self._texts([*instructions.everywhere(self._paths)], None)
        found = [{*line_checksums(text), OF_A_GLOBAL_FILE} for text in own]
        if self._folder:
            folder = Path(os.path.realpath(self._folder))
            top = find_root(folder, Path(os.path.realpath(self._paths.home))) or folder
            chain = [each for each in (folder, *folder.parents) if each.is_relative_to(top)]
            files = [file for each in reversed(chain) for file in instructions.within(each)]
            room = instructions.max_bytes
            for text in self._texts(files, top):
                found.append(set(line_checksums(text.encode()[:room].decode(errors="ignore"))))
                room = room and max(room - len(text.encode()), 0)
        return found

    def _texts(self, files: list[Path], top: Path | None) -> list[str]:
        """Return what the files say, with those that they import from within `top`."""
        from shadowclone.agents.protocols.instructions import IMPORT_DEPTH, imports_in
        from shadowclone.agents.registry import instructions_of

        texts: dict[str, str] = {}
        for _ in range(IMPORT_DEPTH if instructions_of(self._agent).follows_imports else 1):
            named = list[Path]()
            for file in files:
                if (real := os.path.realpath(file)) not in texts and os.path.isfile(real):
                    with suppress(UserError):
                        texts[real] = read_text(file)
                        named += imports_in(self._paths, file, texts[real])
            files = [each for each in named if top is None or each.resolve().is_relative_to(top)]
        return list(texts.values())
