"""Reads `compiled.jsonl`, the one file that spares a hook the parser and the database.

It is a cache. A scope's rules are taken from it only while the Markdown is what they were compiled
from, or while that is empty or cannot be understood. Standard library only.
"""

import json
import os
import zlib
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from shadowclone.core.config.paths import Paths
from shadowclone.core.errors import UserError
from shadowclone.core.user_files import MAX_BYTES, is_blank, read_bytes
from shadowclone.profile.last_good import keep_edit, kept_edits
from shadowclone.profile.layout import file_of, profile_files, scope_of

FORMAT = 2
"""Raise it when the same Markdown would compile differently."""
USERS_OWN = float("inf")
"""The strength of a rule that was written or changed by hand, which outranks all others."""
UNSEEN = "?"
"""Stands for the remotes of a place at which they were not read."""


class CompiledRule(NamedTuple):
    """One rule as agents get it, with what the compiler needs from the database."""

    id: str
    text: str
    """Without any secret."""
    scope: str
    strength: float = USERS_OWN
    is_learned: bool = False
    is_placed: bool = True
    sources: Sequence[str] = ()
    """The sources of its evidence. Empty once the user has decided on it."""
    addresses: Sequence[str] = ()
    """The folders and remotes where it was said. Empty once the user has decided on it."""
    checksum: str = ""
    """Of the text as the profile has it, if a secret was taken out of that."""
    escaped: str = ""
    """The text as a bullet's body, if that is spelled differently."""
    guard: Any = None
    trigger: Any = None
    timed: Sequence[str] = ()
    """Its `text` and `escaped` with the trigger in words in front, unless the text says as much."""
    passages: Sequence[Sequence[int]] = ()
    """The lines of each passage in the user's files that says the same, as checksums."""

    @property
    def holds_secret(self) -> bool:
        return bool(self.checksum)

    @property
    def bullet(self) -> str:
        return f"- {self.escaped or self.text}\n"

    def as_given(self) -> "CompiledRule":
        """Return the rule with its trigger as part of its text, so that none can drop that."""
        if not self.timed:
            return self
        return self._replace(text=self.timed[0], escaped=self.timed[1], timed=())


class CompiledProfile:
    """The compiled rules, checked against the Markdown as each scope is asked for."""

    def __init__(self, paths: Paths) -> None:
        self._paths = paths
        try:
            first, *self._rows = paths.compiled.read_bytes().split(b"\n")
            header = json.loads(first)
            is_whole = header["format"] == FORMAT and header["check"] == digest_of(*self._rows)
        except (OSError, ValueError, LookupError, TypeError):
            is_whole = False  # The next command writes it again.
        self.exists = is_whole
        empty: dict[str, Any] = {"files": {}, "guards": {}, "triggers": {}, "exclusions": []}
        self._header = header if is_whole else empty
        self._rules: dict[str, list[CompiledRule]] = {}
        self.is_behind = False
        """Whether `guards` or `triggers` has met a file that no command has seen."""
        self.problems: list[str] = []
        """Why the last good rules of a scope stand in for its file."""

    @property
    def scopes(self) -> list[str]:
        """The scopes that had a file when it was written."""
        return [scope for _, scope, _ in self._header["files"].values()]

    @property
    def exclusions(self) -> list[str]:
        """The exclusions that had been applied when it was written."""
        return list(self._header["exclusions"])

    @cached_property
    def is_of_this_gate(self) -> bool:
        from shadowclone.core.redact.version import gate_version

        return bool(self._header.get("gate") == gate_version())

    def stored(self, scope: str) -> list[CompiledRule]:
        """Return a scope's rules as they were last compiled, whatever its file says now."""
        known = self._header["files"].get(self._name_of(scope))
        return [CompiledRule(*row) for row in json.loads(self._rows[known[0]])] if known else []

    def rules_of(self, scope: str) -> list[CompiledRule]:
        if scope not in self._rules:
            self._rules[scope] = self._current(scope)
        return self._rules[scope]

    def changed_scopes(self, among: Collection[str] | None = None) -> Iterator[str]:
        """Yield the scopes, of these or of all, whose file is not the one that was compiled."""
        known, top = dict(self._header["files"]), self._paths.profile
        if among is not None:
            for scope in among:
                name = self._name_of(scope)
                if known.get(name, (0, scope, None))[2] != _digest_or_none(f"{top}/{name}"):
                    yield scope
            return
        try:
            start = len(str(top)) + 1
            for path in profile_files(top):
                _, named, digest = known.pop(path[start:], (0, None, None))
                if digest != _digest_or_none(path) and (
                    named := named or scope_of(top, Path(path))
                ):
                    yield named
        except UserError as error:
            self.problems.append(str(error))
        yield from (scope for _, scope, _ in known.values())

    def guards(self) -> list[tuple[str, Any]]:
        """Return each rule's id with its guard, in every scope."""
        guards = dict(self._header["guards"])
        for scope in self._changed:
            guards[scope] = [(rule.id, rule.guard) for rule in self.rules_of(scope) if rule.guard]
        return [(rule_id, guard) for each in guards.values() for rule_id, guard in each]

    def triggers(self) -> list[Any]:
        """Return, for each scope that has triggers, one with all of their patterns."""
        triggers = dict(self._header["triggers"])
        triggers.update((scope, all_patterns(self.rules_of(scope))) for scope in self._changed)
        return list(filter(None, triggers.values()))

    @cached_property
    def _changed(self) -> list[str]:
        changed = list(self.changed_scopes())
        self.is_behind = bool(changed)
        return changed

    def _current(self, scope: str) -> list[CompiledRule]:
        path = file_of(self._paths.profile, scope)
        known = self._header["files"].get(self._name_of(scope))
        try:
            content = read_bytes(path)
            if content is None and not (known and self._is_out_of_reach(path)):
                return []
            if known and content and known[2] == digest_of(content):
                return self._last_compiled(scope)
            if content and not is_blank(content):
                rules = self._compile(scope, content)
                if self.exists:
                    keep_edit(self._paths, scope, content)
                return rules
        except UserError as error:
            self.problems.append(str(error))
        kept = kept_edits(self._paths).get(scope)
        return self._compile(scope, kept) if kept else self._last_compiled(scope)

    def _compile(self, scope: str, content: bytes) -> list[CompiledRule]:
        # Imported late, since the parser takes longer to load than the rest of a hook.
        from shadowclone.profile.recompiling import compile_changed

        return compile_changed(self._paths, self, scope, content)

    def _last_compiled(self, scope: str) -> list[CompiledRule]:
        if not self.exists or self.is_of_this_gate:
            return self.stored(scope)
        from shadowclone.profile.recompiling import redacted_again

        return list(map(redacted_again, self.stored(scope)))

    def _is_out_of_reach(self, path: Path) -> bool:
        """Return whether a file is missing along with the whole folder, or behind a dead link."""
        is_dead = (os.path.islink(e) and not os.path.exists(e) for e in (path, *path.parents))
        return not os.path.isdir(self._paths.profile) or any(is_dead)

    def _name_of(self, scope: str) -> str:
        return str(file_of(Path(), scope))


def all_patterns(rules: list[CompiledRule]) -> dict[str, list[str]]:
    """Return the patterns of the rules' triggers by kind, or nothing if none has a trigger."""
    triggers = [rule.trigger for rule in rules if rule.trigger]
    kinds = triggers[0] if triggers else ()
    return {kind: sorted({p for each in triggers for p in each[kind]}) for kind in sorted(kinds)}


def digest_of(*contents: bytes) -> list[int]:
    content = b"".join(contents)
    return [len(content), zlib.crc32(content), zlib.adler32(content)]


def _digest_or_none(path: str) -> list[int] | None:
    """Return a file's digest. This runs for every file before every tool, so it takes no detour."""
    try:
        with open(path, "rb", buffering=0) as file:
            return digest_of(file.read(min(os.fstat(file.fileno()).st_size, MAX_BYTES) + 1))
    except OSError:
        return None
