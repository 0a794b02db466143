"""Remembers what each session was given, so that nothing arrives twice."""

import fcntl
import json
import os
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from enum import Enum, auto
from pathlib import Path

from shadowclone.agents.protocols.hooks import Json, text_at
from shadowclone.core.config.paths import Paths
from shadowclone.core.notes import file_name
from shadowclone.deliver.hooks.request import HookRequest
from shadowclone.profile.compiled import CompiledRule

GIVEN = "given"
"""In a memory: an entry for each rule with a trigger that the session has, by `key_of`."""
IS_FORK = "is_fork"

_RIVAL_SECONDS = 60
_RECENT_SESSIONS = 50


class Claim(Enum):
    NEW = auto()
    GIVEN = auto()
    """The session was given this very guidance before."""
    RIVAL = auto()
    """Another of our hooks is answering the same call."""


def session_memory(request: HookRequest) -> AbstractContextManager[Json]:
    """Yield what hooks remember of this session or subagent, under a lock, and store the changes.

    It holds ids and hashes, never text. Raises `OSError` if it cannot be kept.
    """
    return locked_record(_file_of(request, request.call.session, request.call.subagent))


@contextmanager
def locked_record(path: Path) -> Iterator[Json]:
    """Yield a file's JSON object, which is empty at first, under a lock, and store the changes."""
    os.makedirs(path.parent, exist_ok=True)
    with open(path, "a+", encoding="utf-8") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.seek(0)
        memory = _parsed(before := file.read())
        yield memory
        if (after := json.dumps(memory)) != before:
            file.truncate(0)
            file.write(after)


def memory_of(request: HookRequest, session: str, subagent: str) -> Json:
    """Return what hooks remember of a session or a subagent of this agent, without changing it."""
    return _read(_file_of(request, session, subagent))


def recent_memories(request: HookRequest) -> list[Json]:
    return list(map(_read, _newest_first(request.paths, request.agent.name)[:_RECENT_SESSIONS]))


def key_of(rule: CompiledRule) -> str:
    """Return a hash of a rule as it is given, so that one in new words is given again."""
    return f"{zlib.crc32(rule.bullet.encode()):08x}"


def note_given(memory: Json, rules: Iterable[CompiledRule]) -> None:
    """Remember that the session has these rules, so that no call is held for them."""
    for rule in (each for each in rules if each.trigger):
        memory.setdefault(GIVEN, {}).setdefault(key_of(rule), {"id": rule.id, "is_read": True})


def given_ids(request: HookRequest) -> set[str]:
    """Return the ids of the rules with a trigger that this session has been given."""
    memory = memory_of(request, request.call.session, request.call.subagent)
    return {entry["id"] for entry in memory.get(GIVEN, {}).values()}


def claim(
    request: HookRequest, digest: int | None, rules: list[CompiledRule], parent: str
) -> Claim | None:
    """Record that a session starts with this guidance, and return whether that is new to it.

    In doubt it is: twice is better than never. With no `digest`, there is nothing to give.
    Return None if nothing can be remembered.
    """
    call, source = request.call, text_at(request.payload, "source")
    if not call.session:
        return None
    try:
        with session_memory(request) as memory:
            if parent and not memory:
                memory.update(memory_of(request, parent, ""), at=0)
            if source != "compact" or "began" not in memory:
                memory["began"] = time.time()
            # A global install, a repository's and the plugin may all run. The first one wins.
            is_recent = call.has_rivals and time.time() - memory.get("at", 0) < _RIVAL_SECONDS
            if digest is not None and is_recent and memory["via"] != request.via:
                return Claim.RIVAL
            if not call.is_resumed:
                memory.update({GIVEN: {}, IS_FORK: source == "fork"})
            note_given(memory, rules)
            has_it = call.is_resumed and memory.get(str(request.part)) == digest
            memory[str(request.part)] = digest
            if digest is not None:
                memory.update(via=request.via, at=time.time())
    except OSError:
        return None
    return Claim.GIVEN if has_it or digest is None else Claim.NEW


def last_claim(paths: Paths, agent: str) -> int | None:
    """Return when a hook last answered a session of that agent with guidance."""
    times = (_read(file).get("at", 0) for file in _newest_first(paths, agent)[:_RECENT_SESSIONS])
    return int(max(times, default=0) * 1000) or None


def _newest_first(paths: Paths, agent: str) -> list[Path]:
    files = (paths.hooks / "sessions").glob(f"{file_name(agent)}-*")
    return sorted(files, key=os.path.getmtime, reverse=True)


def _read(path: Path) -> Json:
    try:
        with open(path, encoding="utf-8") as file:
            fcntl.flock(file, fcntl.LOCK_SH)
            return _parsed(file.read())
    except OSError:
        return {}


def _file_of(request: HookRequest, session: str, subagent: str) -> Path:
    return request.paths.hooks / "sessions" / file_name(request.agent.name, session, subagent)


def _parsed(text: str) -> Json:
    try:
        return dict(json.loads(text))
    except (ValueError, TypeError):
        return {}  # It is new, or a hook was killed while writing it.
