"""What can be found wrong with skills without a model."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from shadowclone.agents.shelves import SKILL_FILE
from shadowclone.core.front_matter import body_of
from shadowclone.core.redact.secrets import redact
from shadowclone.skills.library.document import faults_of
from shadowclone.skills.library.sync import Skill

MAX_LINES = 500
MAX_CHARACTERS = 20_000
_SEARCHED_BYTES = 1024 * 1024
_CODE = re.compile(r"^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)|`[^`\n]*`", re.DOTALL | re.MULTILINE)
_LINK = re.compile(r"\]\(<?([^)\s>#?]{1,300})[^)\n]{0,300}\)|^\[[^\]\n]+\]: +([^\s#?]+)", re.M)
_ALIKE = 0.8
# A phrase in more skills than this is boilerplate, and comparing by it would be quadratic.
_MOST_SHARERS = 20


class SkillFinding(NamedTuple):
    skill: str
    kind: str
    """`invalid`, `broken-link`, `oversized`, `duplicate` or `secret`."""
    detail: str


def check_skills(skills: list[Skill]) -> list[SkillFinding]:
    return [*(finding for skill in skills for finding in _check(skill)), *_duplicates(skills)]


def text_of(skill: Skill) -> str:
    return skill.tree[SKILL_FILE].content.decode("utf-8-sig", "replace")


def _check(skill: Skill) -> Iterator[SkillFinding]:
    name, text = skill.name, text_of(skill)
    for fault in faults_of(name, skill.tree[SKILL_FILE].content):
        yield SkillFinding(name, "invalid", f"{SKILL_FILE}: {fault}.")
    if len(text.splitlines()) > MAX_LINES or len(text) > MAX_CHARACTERS:
        limit = f"{MAX_LINES} lines or {MAX_CHARACTERS:,} characters"
        yield SkillFinding(
            name, "oversized", f"{SKILL_FILE} is over {limit}. Move some to references/."
        )
    for file, entry in skill.tree.items():
        if entry.kind == "link":
            if not _exists(skill, file):
                yield SkillFinding(name, "broken-link", f"The link {file} leads nowhere.")
        elif b"\0" not in entry.content:
            content = entry.content[:_SEARCHED_BYTES].decode("utf-8-sig", "replace")
            if (safe := redact(content)) != content:
                line = posixpath.commonprefix([safe, content]).count("\n") + 1
                yield SkillFinding(name, "secret", f"{file}, line {line}, seems to hold a secret.")
            for target in _broken_links(skill, file, safe) if file.lower().endswith(".md") else ():
                yield SkillFinding(
                    name, "broken-link", f"{file} links to {target}, which is missing."
                )


def _broken_links(skill: Skill, file: str, text: str) -> Iterator[str]:
    targets = (unquote(link[1] or link[2]) for link in _LINK.finditer(_CODE.sub("", text)))
    for target in dict.fromkeys(targets):
        is_relative = not re.match(r"[\w+.-]+:|[/~$]|.*[{\0]", target)
        if is_relative and not _exists(skill, posixpath.join(posixpath.dirname(file), target)):
            yield target


def _exists(skill: Skill, file: str) -> bool:
    entry = skill.tree.get(posixpath.normpath(file))
    is_held = entry is not None and entry.kind != "link"
    return is_held or any(posixpath.exists(place / file) for place in skill.places)


def _duplicates(skills: list[Skill]) -> Iterator[SkillFinding]:
    sharers: dict[int, list[Skill]] = defaultdict(list)
    sizes: dict[str, int] = {}
    for skill in skills:
        words = re.findall(r"\w+", body_of(text_of(skill)).lower())
        phrases = {hash(tuple(words[n : n + 4])) for n in range(len(words) - 3)}
        sizes[skill.name] = len(phrases)
        shared = Counter(
            other.name
            for phrase in phrases
            for other in sharers[phrase][:_MOST_SHARERS]
            if other.scope == skill.scope
        )
        for other, count in shared.most_common(1):
            if count >= _ALIKE * max(len(phrases), sizes[other]):
                yield SkillFinding(skill.name, "duplicate", f"It says nearly the same as {other}.")
        for phrase in phrases:
            sharers[phrase].append(skill)
