"""Lists the transcripts of the enabled sources as they are now. It needs no database."""

import os
import stat
from collections.abc import Iterator

from shadowclone.agents.parsing.survey import FoundTranscript, StoreSurvey
from shadowclone.agents.protocols.events import stable_hash
from shadowclone.core.config.settings import Settings
from shadowclone.transcripts.sources import ADAPTERS, SOURCE_FACTS, log_adapter, store_adapter

Log = tuple[str, int, int]
"""A log's path, size and time of last change."""


class Inventory:
    """Each source's transcripts, by their names."""

    def __init__(self, settings: Settings) -> None:
        self._consent = settings.consent
        self.logs: dict[str, dict[str, Log]] = {}
        self.stores: dict[str, dict[str, FoundTranscript]] = {}
        self.busy: dict[str, set[str]] = {}
        """The paths of the stores that could not be opened."""
        self.unreadable = 0
        for source in sorted(settings.consent.sources & ADAPTERS):
            if SOURCE_FACTS[source].is_log:
                self.logs[source] = self._find_logs(settings, source)
            else:
                listed = store_adapter(source).find(settings, survey := StoreSurvey())
                self.stores[source] = {found.name: found for found in listed}
                self.busy[source] = survey.unreadable
                self.unreadable += len(survey.unreadable)

    @property
    def stamp(self) -> int:
        """Return a value that changes with any transcript, and with what may be read of it."""
        consent = self._consent
        allowed = (sorted(consent.sources), consent.excluded, consent.forgotten)
        return stable_hash(allowed, self.logs, self.stores, self.unreadable)

    def _find_logs(self, settings: Settings, source: str) -> dict[str, Log]:
        adapter = log_adapter(source)
        found: dict[str, Log] = {}
        visited: set[str] = set()
        for root in adapter.roots(settings):
            for path in self._walk(str(root), os.path.realpath(root), visited):
                name = adapter.name_of(path)
                # While a file is being compressed both forms exist, and the plain one is whole.
                if name is None or (name in found and path.endswith(".zst")):
                    continue
                try:
                    status = os.stat(path.encode())
                except (OSError, UnicodeEncodeError):
                    status = None
                if status and stat.S_ISREG(status.st_mode):
                    found[name] = (path, status.st_size, status.st_mtime_ns)
                else:
                    self.unreadable += 1
        return found

    def _walk(self, root: str, real_root: str, visited: set[str]) -> Iterator[str]:
        """Yield the files below a folder. People link one to another disk, so follow links once."""
        # With `os.walk` and a `realpath` for each folder, an idle `learn` takes a fifth longer.
        waiting = [(root, real_root)]
        while waiting:
            folder, real = waiting.pop()
            if real in visited:
                continue
            visited.add(real)
            try:
                with os.scandir(folder) as listing:
                    entries = sorted(listing, key=lambda entry: entry.name)
            except OSError as error:
                self.unreadable += not isinstance(error, FileNotFoundError)
                continue
            below = []
            for entry in entries:
                if entry.is_symlink() and os.path.isdir(entry):
                    below.append((entry.path, os.path.realpath(entry)))
                elif entry.is_dir(follow_symlinks=False):
                    below.append((entry.path, f"{real}/{entry.name}"))
                else:
                    yield entry.path
            waiting += reversed(below)
