"""Finds the commands that name an excluded folder, owner or repository."""

import os
import re
from functools import cached_property, lru_cache

from shadowclone.core.config.consent import SHELL
from shadowclone.core.config.settings import Settings
from shadowclone.core.scope import names
from shadowclone.core.scope.addresses import address_of
from shadowclone.transcripts.index.exclusions import Exclusions

_WORD = re.compile(r"""[^\s;&|<>()`=,]+""")
_HOME = re.compile(r"(?<![\w.])(?:~|\$HOME\b|\$\{HOME\})(?![\w-])")
_CHANGE = re.compile(r"(?:^|[;&|\n])\s*(?:cd|pushd|z|j)\b(?: +--?\w*(?= ))* *([^;&|\n]*)")
_LONGEST_PATH = 4096
# After such a pause the next entry is most likely from a new terminal.
_SAME_SITTING_MS = 8 * 3_600_000


class Mentions:
    """Checks commands for mentions of anything that is excluded."""

    def __init__(self, settings: Settings) -> None:
        self._exclusions = Exclusions(settings)
        self._home = str(settings.paths.home)
        self._shells: dict[int, tuple[str, int]] = {}
        self._is_excluded = lru_cache(maxsize=65_536)(self._judge_word)

    def in_command(self, command: str, folder: str) -> bool:
        """Return whether the command names anything excluded.

        `folder` is where it ran, or empty if that is not known.
        """
        if not self._exclusions:
            return False
        plain = self._plain(command)
        if self._spellings and self._spellings.search(plain):
            return True
        words = {word for word in _WORD.findall(plain) if "/" in word}
        words |= {target.strip() for target in _CHANGE.findall(plain)}
        return any(self._is_excluded(word, folder) for word in words if word)

    def in_event(self, command: str, source: str, folder: str, place: int, at: int) -> bool:
        """Return whether a command from any source names, or ran in, anything excluded.

        Give a shell's entries in order, since their folder is worked out from earlier ones.
        """
        if source == SHELL and self._exclusions:
            return self._in_history(command, place, at)
        return self.in_command(command, folder)

    def _in_history(self, entry: str, shell: int, at: int) -> bool:
        """Check a shell history entry, taking what follows a `cd` to have run in that folder."""
        folder, last = self._shells.get(shell, ("", at))
        folder = "" if at - last > _SAME_SITTING_MS or entry.strip() == "exit" else folder
        plain = self._plain(entry).strip()
        for change in _CHANGE.finditer(plain):
            # An entry that brings its own `cd` is most often recalled, from wherever the shell is.
            is_followed = change[0] == plain and change[1].strip() != "-"
            targets = self._paths_to(change[1].strip() or self._home, folder)
            folder = max(targets, key=self._exclusions.cover) if is_followed else ""
        self._shells[shell] = (folder, at)
        is_there = bool(folder) and self._is_excluded(folder, "")
        return is_there or self.in_command(entry, folder) or self.in_command(entry, "")

    def _plain(self, command: str) -> str:
        return _HOME.sub(lambda _: self._home, re.sub(r"""["'\\\0]""", "", command))

    def _judge_word(self, word: str, folder: str) -> bool:
        if len(word) > _LONGEST_PATH:
            return False
        is_remote = "://" in word or re.match(r"[\w.-]+@[\w.-]+:", word)
        address = address_of(word if is_remote else f"https://{word}")
        if address and self._exclusions.covering([address]):
            return True
        return any(map(self._exclusions.cover, self._paths_to(word, folder)))

    def _paths_to(self, word: str, folder: str) -> list[str]:
        bases = [folder] if folder else self._bases
        return [os.path.normpath(os.path.join(base, word[:_LONGEST_PATH])) for base in bases]

    @cached_property
    def _bases(self) -> list[str]:
        """Return where a relative path may have started: home, or above an excluded folder."""
        folders = (each for found in self._exclusions.folders.values() for each in found[:1])
        return [self._home, *sorted({str(parent) for each in folders for parent in each.parents})]

    @cached_property
    def _spellings(self) -> re.Pattern[str] | None:
        """Return a pattern for the excluded names that checking word by word would miss.

        It finds a folder whose name has spaces, and an owner or repository without its host: `gh`,
        registries and APIs name those under other hosts, or none.
        """
        folders = (str(each) for found in self._exclusions.folders.values() for each in found)
        hosted = (each for each in self._exclusions.scopes if not names.is_local(each))
        paths = [re.escape(path) for each in hosted if (path := each.partition("/")[2])]
        patterns = [
            *(rf"{re.escape(each)}(?![\w.-])" for each in folders),
            *(rf"(?<![\w.-]){path}" + (r"(?![\w-])" if "/" in path else "/") for path in paths),
        ]
        return re.compile("|".join(patterns), re.IGNORECASE) if patterns else None
