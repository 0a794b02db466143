"""Turns the profile into guidance. Nothing else does. Standard library only: hooks call it."""

import json
import re
from pathlib import Path
from typing import NamedTuple

from shadowclone.config.consent import GIT_METADATA, Consent
from shadowclone.config.paths import Paths
from shadowclone.errors import UserError
from shadowclone.guidance.document import Document, id_for
from shadowclone.guidance.layout import file_of
from shadowclone.scope import names
from shadowclone.scope.folder import scopes_of

MAX_BYTES = 16 * 1024

TITLE = "# How this user wants you to work"

_HEADER = (
    f"{TITLE}\n\n"
    "These are their standing preferences. Where two disagree, the lower one wins, "
    "and what they ask for in this session wins over both.\n"
)
_JOINERS = "\u200c\u200d"
"""Part of the spelling in Persian, Hindi and emoji."""
_USERS_OWN = float("inf")
# Claude Code loads the file that "@path" names, unless it opens a code span. Comment marks and
# closing tags could end the block that the guidance is delivered in.
_ACTIVE_MARKUP = re.compile(r"(?<![^\W_])(?=@)|(?<=<)(?=[!/])|(?<=--)(?=>)")
_CODE_MENTION = re.compile(r"(?<!\S)`\\(@[^`]+`)")


class CompiledRule(NamedTuple):
    id: str
    text: str
    scope: str
    strength: float


class Guidance(NamedTuple):
    text: str
    """Empty if no rule applies."""
    rules: list[CompiledRule]
    dropped: list[CompiledRule]
    """Left out for lack of room, weakest first."""
    problems: list[str]
    """Files that could not be read. The others are still compiled."""


def compile_profile(
    paths: Paths,
    consent: Consent,
    folder: Path | None,
    *,
    already: str = "",
    room: int = MAX_BYTES,
) -> Guidance:
    """The guidance for work in `folder`, or the global rules alone if it is None.

    It opens the profile files of that folder's scopes, `standing.json`, and with consent the
    repository's git config. For an agent that gets it in pieces, `already` is the text of the
    other pieces, and `room` the bytes that this one may take.
    """
    scopes = [names.GLOBAL]
    if folder is not None:
        scopes = scopes_of(folder, paths.home, GIT_METADATA in consent.sources).applying
    whole = compile_scopes(paths, consent, scopes)
    if already or room < MAX_BYTES:
        given = set(already.splitlines())
        kept = _fit([rule for rule in whole.rules if _line(rule)[:-1] not in given], room)[0]
        return whole._replace(text=_render(kept), rules=kept)
    return whole


def compile_scopes(paths: Paths, consent: Consent, scopes: list[str]) -> Guidance:
    """The same for scopes that are known already, widest first."""
    rules, problems = _gather(paths, consent, scopes)
    kept, dropped = _fit(rules, MAX_BYTES)
    return Guidance(_render(kept), kept, dropped, problems)


def rules_in_force(paths: Paths, consent: Consent, folder: Path) -> dict[str, str]:
    """The text of each rule that applies in `folder`, whether or not the guidance has room."""
    scopes = scopes_of(folder, paths.home, GIT_METADATA in consent.sources).applying
    return {rule.id: rule.text for scope in scopes for rule in _gather(paths, consent, [scope])[0]}


def as_plain_text(text: str) -> str:
    """One line that no client will take for an import, a comment or a tag."""
    if not text.isprintable():
        text = "".join(c if c.isprintable() or c in _JOINERS else " " for c in text)
    line = " ".join(text.split())
    if "@" not in line and "<" not in line and ">" not in line:
        return line
    escaped = _ACTIVE_MARKUP.sub(r"\\", line)
    return _CODE_MENTION.sub(r"`\1", escaped) if line.count("`") == 2 else escaped


def _gather(
    paths: Paths, consent: Consent, scopes: list[str]
) -> tuple[list[CompiledRule], list[str]]:
    standing = _read_standing(paths.standing)
    rules: dict[str, CompiledRule] = {}
    problems = []
    for scope in scopes:
        try:
            bullets = Document(file_of(paths.profile, scope), scope).bullets
        except UserError as error:
            problems.append(str(error))
            continue
        for bullet in bullets:
            strength, checksum, sources = standing.get(bullet.id, (_USERS_OWN, None, None))
            if checksum != id_for(scope, bullet.text):
                strength = _USERS_OWN  # Edited or moved by hand since we last looked.
            elif sources and (consent.sources.isdisjoint(sources) or consent.excludes(scope)):
                continue  # Consent withdrawn in config.toml counts before any command has run.
            rule = CompiledRule(bullet.id, bullet.text, scope, strength)
            rules.setdefault(bullet.text.casefold().rstrip("."), rule)
    return list(rules.values()), problems


def _read_standing(path: Path) -> dict[str, tuple[float, str, list[str]]]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError):
        return {}  # It only ranks and filters, and the next command writes it again.


def _fit(rules: list[CompiledRule], limit: int) -> tuple[list[CompiledRule], list[CompiledRule]]:
    room = limit - len(_HEADER.encode())
    titled: set[str] = set()
    dropped: list[CompiledRule] = []
    is_full = False
    for rule in sorted(rules, key=lambda each: -each.strength):
        size = len((_line(rule) + ("" if rule.scope in titled else _title(rule.scope))).encode())
        if is_full or size > room:
            dropped.append(rule)
            # One outsize rule must not take every weaker one with it.
            is_full = is_full or size < limit // 4
        else:
            room -= size
            titled.add(rule.scope)
    left_out = set(dropped)
    return [rule for rule in rules if rule not in left_out], dropped[::-1]


def _render(rules: list[CompiledRule]) -> str:
    pieces, scope = [_HEADER], None
    for rule in rules:
        if rule.scope != scope:
            pieces.append(_title(scope := rule.scope))
        pieces.append(_line(rule))
    return "".join(pieces) if rules else ""


def _title(scope: str) -> str:
    if scope == names.GLOBAL:
        return "\n## Everywhere\n\n"
    return f"\n## In {as_plain_text(scope.removeprefix(names.LOCAL))}\n\n"


def _line(rule: CompiledRule) -> str:
    return f"- {as_plain_text(rule.text)}\n"
