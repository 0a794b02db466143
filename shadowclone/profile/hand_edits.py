"""Takes in what the user has done to the profile files.

Each rule remembers its bullet as last seen. A bullet that differs from both that and the rule is
the user's work. One that equals either is ours, finished or not, so a crash between the
database and the files is never taken for an edit.
"""

import os
from collections import defaultdict
from pathlib import Path
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from shadowclone.core.errors import UserError
from shadowclone.models.rules import Provenance, Rule, Status
from shadowclone.profile.language.likeness import restates
from shadowclone.profile.language.meaning import meaning_of
from shadowclone.profile.layout import file_of, scope_of
from shadowclone.profile.markdown import Bullet, ProfileFile, new_id

Placed = dict[str, tuple[ProfileFile, Bullet]]


class ProfileFiles:
    """The files as they stand, and which bullet is which rule."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.documents = {each.scope: each for each in map(self._open, _markdown_files(folder))}
        self.bullets: Placed = {}
        self.twins: list[tuple[ProfileFile, Bullet]] = []
        """Second copies of a bullet in one file, which are removed when the first is."""

    def document(self, scope: str) -> ProfileFile:
        """Return the file for a scope, starting an empty one if there is none."""
        if scope not in self.documents:
            self.documents[scope] = ProfileFile(file_of(self.folder, scope), scope)
        return self.documents[scope]

    def _open(self, path: Path) -> ProfileFile:
        scope = scope_of(self.folder, path)
        if scope is None:
            raise UserError(
                f"{path} stands for no scope, so no agent would get its rules. Move them to "
                f"{self.folder / 'global.md'}, or move the file out of the profile."
            )
        proper = file_of(self.folder, scope)
        if not (proper.exists() and proper.samefile(path)):
            raise UserError(f"{path} would reach no agent under that name. Rename it to {proper}")
        return ProfileFile(proper, scope)


def take_in_edits(session: Session, files: ProfileFiles, now: int) -> None:
    """Fill in `files.bullets`, and change each rule whose bullet the user has changed."""
    lines = select(Rule.written_scope, Rule.written_text, Rule.id)
    rows = session.execute(lines.where(Rule.written_text.is_not(None))).all()
    written = defaultdict(list)
    for scope, text, rule_id in rows:
        written[scope, text].append(rule_id)
    unmatched = _match_by_text(written, files)
    untouched = set(files.bullets)
    wanted = {*(row.id for row in rows), *(bullet.id for _, bullet in unmatched)} - untouched
    rules = {rule.id: rule for rule in session.scalars(select(Rule).where(Rule.id.in_(wanted)))}
    strangers = _match_by_mark(unmatched, rules, files)
    missing = [r for r in rules.values() if r.written_text and r.id not in files.bullets]
    for document, bullet in strangers:
        rule = _without_its_mark(bullet, document.scope, missing)
        if rule is None:
            is_known = bullet.id in rules or bullet.id in untouched
            rule = _adopt(bullet, document.scope, is_known, RuleIds(session), now)
            rules[rule.id] = rule
            session.add(rule)
        else:
            missing.remove(rule)
        files.bullets[rule.id] = (document, bullet)
    for rule_id, (document, bullet) in files.bullets.items():
        if rule_id not in untouched:
            _follow_bullet(rules[rule_id], bullet, document.scope, now)
    for rule in missing:
        # A deleted bullet rejects its rule, but losing the whole folder is taken for an accident.
        if rule.status == Status.ACTIVE and not rule.hidden and files.folder.exists():
            rule.status, rule.decided_at = Status.REJECTED, now
        rule.written_text = rule.written_scope = None


class RuleIds:
    """The ids that are taken, looked up one at a time."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def __contains__(self, rule_id: object) -> bool:
        return self._session.get(Rule, rule_id) is not None


def _markdown_files(folder: Path) -> list[Path]:
    def refuse(error: OSError) -> None:
        # Skipping an unreadable folder would make every rule in it look deleted.
        if not isinstance(error, FileNotFoundError):
            raise UserError(f"Cannot read {error.filename}: {error.strerror}. Mend or move it.")

    found = []
    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        for path in (Path(parent, name) for name in (*folders, *files) if name[0] != "."):
            if not path.exists() or (
                path.is_symlink() and Path(parent).resolve().is_relative_to(path.resolve())
            ):
                raise UserError(f"The link {path} leads nowhere, or in a circle. Mend or move it.")
        folders[:] = [name for name in folders if Path(parent) != folder or name[0] != "."]
        # Editors keep their locks and drafts under names like these.
        found += [
            Path(parent, name)
            for name in files
            if name.lower().endswith(".md")
            and not name.startswith((".#", "._"))
            and (Path(parent) != folder or name.lower() != "readme.md")
        ]
    return sorted(found)


def _match_by_text(
    by_text: dict[Any, list[str]], files: ProfileFiles
) -> list[tuple[ProfileFile, Bullet]]:
    """Pair the bullets that stand as they were written. Return the others."""
    unmatched, seen = [], set()
    for document in files.documents.values():
        for bullet in document.bullets:
            key = (document.scope, bullet.text)
            # Two rules may have come to one text, and then each has a bullet.
            if ids := [each for each in by_text.get(key, ()) if each not in files.bullets]:
                files.bullets[bullet.id if bullet.id in ids else ids[0]] = (document, bullet)
            elif key in seen:
                files.twins.append((document, bullet))
            else:
                unmatched.append((document, bullet))
            seen.add(key)
    return unmatched


def _match_by_mark(
    unmatched: list[tuple[ProfileFile, Bullet]], rules: dict[str, Rule], files: ProfileFiles
) -> list[tuple[ProfileFile, Bullet]]:
    """Pair bullets with rules by the id in their mark. Return the bullets that are left."""
    strangers = []
    for document, bullet in unmatched:
        # A line that was copied brings its mark along, and is still a rule of its own.
        if bullet.id in rules and bullet.id not in files.bullets:
            files.bullets[bullet.id] = (document, bullet)
        else:
            strangers.append((document, bullet))
    return strangers


def _without_its_mark(bullet: Bullet, scope: str, missing: list[Rule]) -> Rule | None:
    """Return the missing rule that an unmarked bullet is a moved or reworded form of, if any."""
    for rule in missing:
        if rule.written_text == bullet.text:
            return rule
    meaning = meaning_of(bullet.text)
    nearby = (rule for rule in missing if rule.written_scope == scope)
    return next((rule for rule in nearby if restates(meaning_of(rule.text), meaning)), None)


def _adopt(bullet: Bullet, scope: str, is_known: bool, taken: RuleIds, now: int) -> Rule:
    # A mark that we do not know comes from another machine, or from a database that was lost.
    is_learned = not is_known and bullet.provenance in set(Provenance) - {Provenance.DECLARED}
    return Rule(
        id=new_id(scope, bullet.text, taken) if is_known else bullet.id,
        text=bullet.text,
        status=Status.ACTIVE,
        scope=scope,
        provenance=bullet.provenance if is_learned else Provenance.DECLARED,
        created_at=now,
        decided_at=None if is_learned else now,
        placed=True,
        restored=is_learned,
        hidden=False,
    )


def _follow_bullet(rule: Rule, bullet: Bullet, scope: str, now: int) -> None:
    is_edited = bullet.text not in (rule.written_text, rule.text)
    is_moved = scope not in (rule.written_scope, rule.scope)
    is_restored = rule.written_text is None and (rule.status != Status.ACTIVE or rule.hidden)
    if is_edited:
        rule.text, rule.provenance, rule.placed = bullet.text, Provenance.DECLARED, True
    if is_moved:
        rule.scope, rule.placed = scope, True
    if is_edited or is_moved or is_restored:
        rule.status, rule.decided_at, rule.hidden = Status.ACTIVE, now, False
    rule.written_text, rule.written_scope = bullet.text, scope
