"""Decides, for each place and each exclusion, whether it is covered, clear or cannot be told."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from shadowclone.core.config.consent import SHELL
from shadowclone.core.scope import git_files, names
from shadowclone.core.scope.addresses import SSH, lies_within, scope_in
from shadowclone.transcripts.index.exclusions import Exclusions, Verdict, Verdicts
from shadowclone.transcripts.index.locator import Located


def judge_places(places: Sequence[Located], exclusions: Exclusions) -> None:
    """Set the verdicts of each place."""
    judge = _Judge(places, exclusions)
    verdicts = {each.place.id: judge.alone(each) if exclusions else {} for each in places}
    if exclusions:
        _share_with_kin(places, verdicts)
    for each in places:
        each.place.verdicts, each.place.recorded = verdicts[each.place.id], None


def covering(verdicts: Verdicts) -> Verdicts:
    """Return only the verdicts that leave a place out."""
    return {scope: verdict for scope, verdict in verdicts.items() if verdict != Verdict.CLEAR}


class _Judge:
    def __init__(self, places: Sequence[Located], exclusions: Exclusions) -> None:
        self._places, self._exclusions = places, exclusions

    def alone(self, located: Located) -> Verdicts:
        """Return a place's verdicts, apart from related places. One in doubt is left out."""
        place, exclusions = located.place, self._exclusions
        if located.source == SHELL:
            return dict.fromkeys(exclusions.scopes, Verdict.CLEAR)  # Judged entry by entry.
        earlier = {k: v for k, v in place.verdicts.items() if k in exclusions.scopes}
        around = [
            address
            for folder in (place.folder, place.folder and place.start, located.folder, located.root)
            for address in exclusions.around(str(folder or ""))
        ]
        known = [*self._known(located), *exclusions.around(place.root or "")[:2]]
        if located.is_replaced:
            # The folder was reused, or its repository has changed hands. Only the user knows.
            doubtful, around = around, list(filter(names.is_local, around))
        else:
            doubtful = exclusions.inside(located.folder) if located.exists else []
        found = exclusions.covering([*around, *known]) | self._by_record(located, around)
        doubts = {} if place.placed else exclusions.covering(doubtful)
        verdicts = {}
        for scope in exclusions.scopes:
            # It stays covered though its folder is deleted or reused, or a remote is removed.
            if earlier.get(scope) == Verdict.COVERED or self._by_slug(located, scope):
                verdicts[scope] = str(Verdict.COVERED)
            elif scope in found:
                verdicts[scope] = found[scope]
            elif scope not in doubts and self._can_tell(located, scope):
                verdicts[scope] = Verdict.CLEAR
            elif scope not in doubts and scope in earlier:
                verdicts[scope] = earlier[scope]
        return verdicts

    def _known(self, located: Located) -> Iterable[str]:
        """Return the addresses that any clone of its repository has had."""
        place = located.place
        if place.placed and not names.is_local(place.placed):
            return [place.placed, *self._addresses_by_remote[place.placed]]
        if place.remote is None:
            return []
        # An agent's record does not say how the remote was reached.
        return self._addresses_by_remote[place.remote] or [SSH + place.remote]

    def _by_record(self, located: Located, around: list[str]) -> Verdicts:
        """Return the exclusions that cover the remote which the transcript recorded.

        A remote that is not kept is compared only once, so a namesake stays left out too.
        """
        remote = located.place.recorded
        if remote is None or remote in map(scope_in, around):
            return {}
        return dict.fromkeys(self._exclusions.covering([SSH + remote]), Verdict.COVERED)

    def _by_slug(self, located: Located, scope: str) -> bool:
        """Return whether the agent's slug for the project matches the excluded folder.

        A slug is too lossy to place a session, but enough to keep it out.
        """
        slug = "" if located.place.folder else located.place.start
        folders = self._exclusions.folders.get(scope, ()) if slug else ()
        return any(f"{slug}-".startswith(f"{names.slug_of(str(each))}-") for each in folders)

    def _can_tell(self, located: Located, scope: str) -> bool:
        place = located.place
        if place.placed:
            return True
        if not self._moved_names[scope].isdisjoint(Path(place.folder).parts):
            return False
        if located.root and not names.is_local(scope):
            is_certain = self._exclusions.are_remotes_certain(located.root)
            return is_certain and not _may_have_been_nested(located, located.root)
        if located.exists or located.root:
            return True
        has_remote = bool(place.remote or place.recorded)
        if not names.is_local(scope):
            return has_remote or place.addresses is not None
        if place.addresses is not None:
            return True
        # A deleted folder elsewhere may have been a worktree of what is excluded, or have moved.
        parts = Path(place.folder.casefold()).parts
        gone = [part for n, part in enumerate(parts, 1) if not self._exists(place.folder, n)]
        is_worktree = not has_remote and any("worktree" in part for part in parts)
        bears_name = any(part.startswith(self._names_in[scope]) for part in gone)
        return bool(place.folder) and not is_worktree and not bears_name

    @staticmethod
    def _exists(folder: str, depth: int) -> bool:
        return "\0" not in folder and os.path.exists(Path(*Path(folder).parts[:depth]))

    @cached_property
    def _names_in(self) -> dict[str, tuple[str, ...]]:
        folders = self._exclusions.folders
        return {scope: tuple(each.name.casefold() for each in folders[scope]) for scope in folders}

    @cached_property
    def _moved_names(self) -> dict[str, set[str]]:
        """Map each excluded folder that is gone to the names of the checkouts that it held."""
        return {
            scope: {
                Path(place.root).name
                for place in (each.place for each in self._places)
                if place.root and lies_within(scope, names.local(place.root))
            }
            if self._exclusions.is_missing(scope)
            else set()
            for scope in self._exclusions.scopes
        }

    @cached_property
    def _addresses_by_remote(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = defaultdict(set)
        for place in (each.place for each in self._places):
            if place.remote:
                found[place.remote].update(place.addresses or ())
        return found


def _may_have_been_nested(located: Located, root: Path) -> bool:
    """Return whether the session began in a deleted folder that may have been another checkout."""
    start = located.place.start
    if not names.can_be_looked_up(start) or os.path.isdir(start):
        return False
    path = Path(os.path.realpath(start))
    is_below = path.is_relative_to(root) and path not in git_files.worktrees_of(root)
    return is_below and "worktree" not in str(path.relative_to(root)).lower()


def _share_with_kin(places: Sequence[Located], verdicts: dict[int, Verdicts]) -> None:
    by_folder = {(each.place.session_id, each.place.folder): each.place.id for each in places}
    for place in (each.place for each in places if each.place.folder):
        # What a session says after changing folder may still be about where it began.
        if (start := by_folder.get((place.session_id, place.start))) is not None:
            verdicts[place.id] |= covering(verdicts[start])
    by_family: dict[int, Verdicts] = defaultdict(dict)
    for each in places:
        if each.family:
            own, shared = verdicts[each.place.id], by_family[each.family]
            shared |= own | covering(shared)
    # A fork or a subagent that records no folder most likely worked in its parent's.
    for each in places:
        if each.family and not each.place.folder:
            verdicts[each.place.id] = dict(by_family[each.family])
