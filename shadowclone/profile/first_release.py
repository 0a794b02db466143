"""Reads the profile, `guards.json` and `standing.json` as the first release left them.

That release read a file line by line, and the ids of its rules follow from that reading.
"""

import json
import re
from pathlib import Path
from typing import Any

from shadowclone.core.config.paths import Paths
from shadowclone.core.errors import UserError
from shadowclone.core.user_files import decode, read_bytes
from shadowclone.profile.blocks import split_lines
from shadowclone.profile.bullets import Bullet
from shadowclone.profile.compiled import UNSEEN, USERS_OWN, CompiledRule
from shadowclone.profile.guard_lines import BLOCK, WARN, GuardSpec
from shadowclone.profile.ids import ID_COMMENT, id_for
from shadowclone.profile.layout import file_of
from shadowclone.profile.outline import read_outline

_BULLET = re.compile(r"([ \t]*)(?:[-*+•]|\d{1,3}[.)])[^\S\r\n]+(?=\S)")
_CLOSERS = {"```": "```", "~~~": "~~~", "<!--": "-->"}


def bullets_by_lines(text: str) -> list[Bullet]:
    """Return the bullets that the first release saw in a file."""
    lines = split_lines(text)
    spans: list[list[int]] = []
    closer, indent = "", -1
    for number, line in enumerate(lines):
        bare, has_id = line.strip(), ID_COMMENT.search(line) is not None
        depth = len(line.expandtabs(4)) - len(line.expandtabs(4).lstrip())
        opener = next((each for each in _CLOSERS if bare.startswith(each)), "")
        if closer:
            closer = "" if closer in bare else closer
        elif opener and not ID_COMMENT.match(bare):
            closer, indent = "" if _CLOSERS[opener] in bare[len(opener) :] else _CLOSERS[opener], -1
        elif not bare or re.fullmatch(r"(?:[-*_] ?){3,}|#+ .*", bare):
            indent = -1
        elif (indent >= 0 and not _BULLET.match(line) and (depth > indent or has_id)) or (
            0 <= indent < depth - 1 and not has_id
        ):
            spans[-1].append(number)
        elif _BULLET.match(line) or has_id:
            spans.append([number])
            indent = depth
        else:
            indent = -1
    return [bullet for span in spans if (bullet := _bullet(lines, span)).body]


def _bullet(lines: list[str], span: list[int]) -> Bullet:
    text = " ".join(lines[number] for number in span)
    comment, prefix = ID_COMMENT.search(text), _BULLET.match(text)
    text = ID_COMMENT.sub(" ", text[prefix.end() if prefix else 0 :]).replace("<\\!--", "<!--")
    rule_id = comment[1].lower() if comment else None
    provenance = (comment[2] or "declared").lower() if comment else None
    return Bullet("", " ".join(text.split()), rule_id, provenance, None, span)


def parse_guards(path: Path, content: bytes | None) -> dict[str, tuple[GuardSpec, str]]:
    """Return each guard in a `guards.json` by its rule's id, with a checksum of the rule's text."""
    guards: dict[str, tuple[GuardSpec, str]] = {}
    try:
        for each in json.loads(decode(path, content).strip() or "[]"):
            commands, paths = (
                [" ".join(p.split()) for p in each[k]] for k in ("commands", "paths")
            )
            if each["mode"] not in (WARN, BLOCK) or not all([*commands, *paths]):
                raise ValueError
            guard = GuardSpec(mode=each["mode"], commands=commands, paths=paths, paused=False)
            guards |= {each["rule"]: (guard, each.get("wording", ""))} if commands or paths else {}
    except (ValueError, TypeError, LookupError, AttributeError):
        raise UserError(f"{path} is damaged, so no guard is on. Mend or delete it.") from None
    return guards


def guard_of(stored: tuple[GuardSpec, str] | None, text: str) -> GuardSpec | None:
    """Return a stored guard, which stays paused if its rule had been reworded."""
    return stored and {**stored[0], "paused": stored[1] != id_for("", text)}


def released_rules(paths: Paths, scope: str, text: str) -> list[CompiledRule]:
    """Return the rules of a file for a hook that runs before any command has upgraded it."""
    standing = _read_standing(paths.old_standing)
    try:
        guards = parse_guards(paths.old_guards, read_bytes(paths.old_guards))
    except UserError:
        guards = {}  # The command that the hook starts will say so.
    try:
        bullets = read_outline(file_of(paths.profile, scope), text).bullets
    except UserError:
        bullets = bullets_by_lines(text)  # The last good rules are those of that release.
    earlier = {bullet.first: bullet for bullet in bullets_by_lines(text)}
    pairs = [(earlier.pop(bullet.first, bullet), bullet) for bullet in bullets]
    pairs += [(old, old) for old in earlier.values() if id_for(scope, old.text) in guards]
    by_checksum = {facts[1]: rule_id for rule_id, facts in standing.items()}
    rules = []
    for old, new in pairs:
        known = by_checksum.get(id_for(scope, old.text))
        strength, _, sources, *_ = standing[known] if known else (USERS_OWN, "", ())
        is_learned = bool(known) and old.provenance not in (None, "declared")
        rule_id = known or old.id or id_for(scope, old.text)
        # A bullet with an id was put at the end of the file, whatever stood above that.
        rule = CompiledRule(rule_id, new.body if new.id else new.text, scope, strength, is_learned)
        guard = guard_of(guards.get(rule_id), old.text)
        rules.append(
            rule._replace(
                is_placed=not is_learned, sources=sources, addresses=[UNSEEN], guard=guard
            )
        )
    return rules


def _read_standing(path: Path) -> dict[str, Any]:
    try:
        entries = dict(json.loads(path.read_bytes()))
    except (OSError, ValueError):
        return {}
    return {key: facts for key, facts in entries.items() if len(key) == 8}
