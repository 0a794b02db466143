"""Keeps the rules that each session has, so that its next prompt can carry what has changed.

Sessions with the same rules share one list of them. The lists lie in the hooks' cache, which
`forget` empties.
"""

import json
import os
import zlib
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from shadowclone.agents.protocols.hooks import Json
from shadowclone.core.notes import replace_text
from shadowclone.deliver.hooks.fast_path import given_file
from shadowclone.deliver.hooks.request import HookRequest
from shadowclone.deliver.hooks.sessions import locked_record
from shadowclone.profile.compiler import Guidance

RuleList = dict[str, tuple[str, bool]]
"""Each rule that applied, by id: its bullet, and whether it was given at the start or a prompt."""

_LISTS_KEPT = 300


def note_opening(request: HookRequest, guidance: Guidance) -> None:
    """Record what a session has from its start."""
    if request.part > 1 or request.call.subagent or not request.call.session:
        return
    with suppress(OSError), given_record(request) as record:
        rules = rule_list_of(guidance)
        # A resumed session still has the rules that were withdrawn, until a prompt says so.
        had = (read_rule_list(request, record) or {}) if request.call.is_resumed else {}
        kept = {key: was for key, was in had.items() if key not in rules}
        record["folder"] = _hash_of(str(request.folder))
        store(request, record, rules | kept, is_current=not kept)


def given_record(request: HookRequest) -> AbstractContextManager[Json]:
    """Yield the session's folder and rules, as hashes, and the profile's version, under a lock."""
    return locked_record(Path(given_file(request.paths.state, request.call.session)))


def first_folder(request: HookRequest, record: Json) -> Path | None:
    """Return the folder in which the session began, unless its agent has gone outside that."""
    began = record.setdefault("folder", _hash_of(str(request.folder)))
    above = (request.folder, *request.folder.parents)
    return next((each for each in above if _hash_of(str(each)) == began), None)


def rule_list_of(guidance: Guidance) -> RuleList:
    others = (*guidance.dropped, *guidance.waiting, *guidance.loaded)
    left_out = {rule.id: (rule.bullet, False) for rule in others}
    return left_out | {rule.id: (rule.bullet, True) for rule in guidance.rules}


def read_rule_list(request: HookRequest, record: Json) -> RuleList | None:
    """Return the rules that a record stands for, or None if they are not known any more."""
    try:
        stored = dict(json.loads(_file_of(request, record["rules"]).read_bytes()))
        return {key: (bullet, is_given) for key, (bullet, is_given) in stored.items()}
    except (OSError, ValueError, LookupError, TypeError):
        return None


def store(request: HookRequest, record: Json, rules: RuleList, is_current: bool) -> None:
    """Make the record stand for these rules. Unless `is_current`, the next prompt looks again."""
    name = _hash_of(text := json.dumps(rules, sort_keys=True))
    record.update(rules=name, version=request.version if is_current else "")
    path = _file_of(request, name)
    try:
        os.utime(path)
    except FileNotFoundError:
        replace_text(path, text)
        with suppress(FileNotFoundError):  # Another hook is at it too.
            for old in sorted(path.parent.iterdir(), key=os.path.getmtime)[:-_LISTS_KEPT]:
                old.unlink()


def stands_for(record: Json, rules: RuleList) -> bool:
    return bool(record.get("rules") == _hash_of(json.dumps(rules, sort_keys=True)))


def _hash_of(text: str) -> str:
    content = os.fsencode(text)
    return f"{zlib.crc32(content):08x}{zlib.adler32(content):08x}"


def _file_of(request: HookRequest, name: str) -> Path:
    return request.paths.hook_cache / "given" / name
