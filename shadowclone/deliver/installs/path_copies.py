"""Keeps a repository's rule files that an agent loads only for some paths, one for each glob."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from shadowclone.agents.protocols.hooks import GuidanceCopy, Hooks
from shadowclone.agents.registry import hooks_of
from shadowclone.core.front_matter import find_front_matter
from shadowclone.core.redact.secrets import redact_declared_rule
from shadowclone.core.revisions.plan import Plan
from shadowclone.core.user_files import decode, encode_like
from shadowclone.core.workspace import Workspace
from shadowclone.deliver.guards.path_patterns import without_braces
from shadowclone.deliver.hooks.loaded_files import LoadedFiles
from shadowclone.deliver.hooks.session_start import PATH_COPY
from shadowclone.deliver.installs.block import GUIDANCE, checksums, has_block, with_block
from shadowclone.deliver.installs.records import Footprint, Install
from shadowclone.deliver.installs.repository import is_private
from shadowclone.profile.compiled import CompiledRule
from shadowclone.profile.compiler import PATHS, compile_due, compile_profile

BY_PATH = "paths"
"""The kind of such a file's footprint."""

# No other character is sure to stay part of the glob in a header.
_PLAIN_GLOB = re.compile(r"[\w.*?/@+\[\]-]+")
_MARKERS_ROOM = 400


def path_copies_of(install: Install) -> list[Path]:
    return [Path(name) for name, each in install.files.items() if each.kind == BY_PATH]


def plan_path_copies(plan: Plan, workspace: Workspace, install: Install) -> str:
    """Plan the install's files for the rules that wait for paths alone, and return their text.

    The install's footprints are brought up to date. A rule that gets no file falls back to words.
    """
    agent, repo, wanted = hooks_of(install.agent), install.folder, dict[Path, str]()
    if not (repo and agent.path_copy(repo, "", "")):
        return ""
    by_glob: dict[str, list[CompiledRule]] = defaultdict(list)
    paths, is_loaded = workspace.paths, LoadedFiles(workspace.paths, agent.name, repo).say
    guidance = compile_profile(paths, workspace.consent, repo, waits=[PATHS], is_loaded=is_loaded)
    for rule in guidance.waiting:
        globs = _globs_of(rule.trigger[PATHS])
        if all(_takes(plan, install, next(_series(agent, repo, each)), rule) for each in globs):
            for glob in globs:
                by_glob[glob].append(rule)
    # A .gitignore treats them all alike, so git is asked of one that is new.
    firsts = (next(_series(agent, repo, glob)).path for glob in by_glob)
    new = next((path for path in firsts if str(path) not in install.files), None)
    if new and not is_private(workspace.paths, repo, new):
        by_glob.clear()
    for glob, rules in by_glob.items():
        for copy in _series(agent, repo, glob):
            if rules and _is_usable(plan, install, copy):
                due = compile_due(rules, _room_in(copy))
                _plan_body(plan, install, copy.path, copy.front_matter, due.text)
                wanted[copy.path], rules = due.text, [r for r in rules if r in due.dropped]
            if not rules:
                break
    for path in (each for each in path_copies_of(install) if each not in wanted):
        plan_path_copy_leaving(plan, install, path, install.files.pop(str(path)))
    return "\n".join(wanted.values())


def plan_path_copy_leaving(plan: Plan, install: Install, path: Path, footprint: Footprint) -> None:
    """Plan to delete such a file, or only our block if the user has added to it."""

    def edit(before: bytes | None) -> bytes | None:
        text = with_block(decode(path, before), GUIDANCE, "", footprint.lines)
        is_ours = not text.strip() or _checksum(text) in path.name
        return None if is_ours else encode_like(before, text)

    plan.edit(path, edit, made=install.folders, is_guest=True)


def _plan_body(plan: Plan, install: Install, path: Path, header: str, body: str) -> None:
    # The header is left out of the record, since it names a path of the user's.
    footprint = install.files.setdefault(str(path), Footprint(BY_PATH, existed=False))

    def edit(before: bytes | None) -> bytes:
        text = with_block(decode(path, before) or header, GUIDANCE, body, footprint.lines)
        return encode_like(before, text)

    plan.edit(path, edit, made=install.folders, is_guest=True)
    footprint.lines = checksums(body)


def _series(agent: Hooks, repo: Path, glob: str) -> Iterator[GuidanceCopy]:
    """Yield the files for one glob. Each takes the rules that are left."""
    header = (agent.path_copy(repo, "", glob) or GuidanceCopy(repo)).front_matter
    for number in count(1):
        name = PATH_COPY + _checksum(header) + (f"-{number}" if number > 1 else "")
        yield agent.path_copy(repo, name, glob) or GuidanceCopy(repo)


def _takes(plan: Plan, install: Install, copy: GuidanceCopy, rule: CompiledRule) -> bool:
    fits = len(compile_due([rule]).text.encode()) <= _room_in(copy)
    return fits and _is_usable(plan, install, copy)


def _is_usable(plan: Plan, install: Install, copy: GuidanceCopy) -> bool:
    """Return whether a file is new, or is ours with a header that still loads it."""
    text = decode(copy.path, plan.content(copy.path))
    header = find_front_matter(text)
    is_loaded = header and set(copy.front_matter.splitlines()) <= set(header[0].splitlines())
    is_ours = str(copy.path) in install.files or has_block(text, GUIDANCE)
    return not text or bool(is_loaded and is_ours)


def _room_in(copy: GuidanceCopy) -> int:
    # Counted in bytes, which errs on the safe side. A twentieth is for CRLF line ends.
    return (copy.max_characters - len(copy.front_matter) - _MARKERS_ROOM) * 19 // 20


def _globs_of(patterns: list[str]) -> list[str]:
    """Return globs that fit what the patterns do, or none if one cannot stand in a header."""
    globs = list[str]()
    for pattern in (choice for each in patterns for choice in without_braces(each)):
        if not _PLAIN_GLOB.fullmatch(pattern) or redact_declared_rule(pattern) != pattern:
            return []
        # A pattern fits at any depth, and a folder stands for all that is in it.
        glob = "**/" + re.sub(r"^(?:\./|/|\*\*/)+|(?:/\**)+$", "", pattern)
        globs += [] if re.search(r"/\**$", pattern) else [glob]
        globs += [] if re.search(r"\*[^/]*\.\w+$", pattern) else [f"{glob}/**"]
    return list(dict.fromkeys(globs))


def _checksum(header: str) -> str:
    return f"{zlib.crc32(' '.join(header.split()).encode()):08x}"
