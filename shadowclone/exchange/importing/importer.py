"""Imports rules from instruction files: shows what is new, asks, and adds it as one revision."""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from shadowclone.core.errors import UserError
from shadowclone.core.labels import count, scope_label
from shadowclone.core.scope import names
from shadowclone.core.user import User
from shadowclone.core.workspace import Workspace
from shadowclone.exchange.importing.files import SOURCES, Finder, Origin, RuleFile
from shadowclone.exchange.importing.findings import Finding, Reading, digest_of, read_files
from shadowclone.exchange.importing.matching import Matcher
from shadowclone.learn.curation.catching_up import IMPORT
from shadowclone.learn.curation.transaction import editing_rules, refresh
from shadowclone.models.exchange import EXPORTED, Import
from shadowclone.models.rules import Provenance, Rule, Status
from shadowclone.profile.bullets import setting_lines
from shadowclone.profile.ids import new_id
from shadowclone.profile.passages import wording_of
from shadowclone.profile.rules import IN_PROFILE, LIVE
from shadowclone.transcripts.index.folder_notes import note_folder


class ImportOptions(NamedTuple):
    accept: bool = False
    """Whether the user vouches for every file, so that no rule only waits."""
    scope: str | None = None
    """In place of the scope that follows from where each file is."""
    dry_run: bool = False


class Imported(NamedTuple):
    reading: Reading
    active: list[Finding]
    waiting: list[Finding]
    known: int
    """How many passages a rule says already, or were rejected before."""
    orphans: list[str]
    """The ids of the rules and candidates whose passage has left its file."""


def import_rules(
    workspace: Workspace, user: User, named: Sequence[Path], options: ImportOptions
) -> Imported:
    """Import from the named files and folders, or else from all that consent covers."""
    finder = Finder(workspace)
    if not named and workspace.consent.sources.isdisjoint(SOURCES):
        raise UserError(
            "No instruction file may be read yet. Name one: shadowclone import PATH\n"
            f"Or allow them: shadowclone sources enable {' '.join(SOURCES)}"
        )
    files = [each for path in named for each in finder.named(path)] if named else finder.allowed()
    reading = read_files(workspace, finder, files, follows=True)
    if options.scope:
        placed = (each._replace(scope=options.scope, is_placed=True) for each in reading.findings)
        reading.findings[:] = placed
    planned = plan_import(workspace, reading, options.accept)
    _show(workspace, user, planned)
    if options.dry_run or not reading.files:
        return planned
    if planned.active or planned.waiting:
        user.approve(f"Import {count(len(planned.active) + len(planned.waiting), 'rule')}?")
    return store(workspace, reading, options.accept)


def plan_import(workspace: Workspace, reading: Reading, accept: bool = False) -> Imported:
    """Return what `store` would add."""
    if not reading.files:
        return Imported(reading, [], [], 0, [])
    refresh(workspace)
    with workspace.database.read() as session:
        return _plan(session, reading, accept)[0]


def recognise(workspace: Workspace) -> None:
    """Note where this machine's files say what another machine has imported. It adds no rule."""
    with workspace.database.read() as session:
        if not session.scalar(select(Rule.id).where(Rule.imported_elsewhere).limit(1)):
            return
    finder = Finder(workspace)
    reading = read_files(workspace, finder, finder.allowed(), follows=True)
    with workspace.changing(), workspace.database.write() as session:
        matched = _plan(session, reading, False)[1]
        rows = dict(_row_of(*each) for each in matched if each[1].imported_elsewhere)
        _replace_rows(session, reading.files, rows)
    refresh(workspace)


def was_imported(workspace: Workspace, file: RuleFile) -> bool:
    with workspace.database.read() as session:
        rows = select(Import.digest).filter_by(file=os.path.realpath(file.path))
        return session.scalar(rows.limit(1)) is not None


def store(workspace: Workspace, reading: Reading, accept: bool = False) -> Imported:
    """Add what is new in a reading, and note where each rule stands in the files."""
    with editing_rules(workspace, IMPORT) as session:
        imported, matched = _plan(session, reading, accept)
        now, taken = workspace.clock(), set(session.scalars(select(Rule.id)))
        new = {*map(id, imported.active), *map(id, imported.waiting)}
        for number, (finding, rule) in enumerate(matched):
            if id(finding) in new:
                # The profile lists new rules by age, and is to keep the order of the file.
                at = now - len(matched) + number
                _fill(rule, finding, _is_active(finding, accept, rule), at, taken)
                session.add(rule)
        rows = dict(_row_of(*each) for each in matched)
        _replace_rows(session, reading.files, rows)
    for folder in {each.file.folder for each in imported.active if each.file.folder}:
        note_folder(workspace, folder)
    return imported


def _plan(
    session: Session, reading: Reading, accept: bool
) -> tuple[Imported, list[tuple[Finding, Rule]]]:
    """Return what is new, and each finding with its rule, which may not be stored yet."""
    matcher, matched = Matcher(session, reading.findings), []
    new: dict[bool, list[Finding]] = {True: [], False: []}
    # The user's own and the widest come first, since they cover the others.
    for finding in sorted(
        reading.findings, key=lambda e: (e.origin != Origin.USER, e.scope != names.GLOBAL)
    ):
        rule, is_new = matcher.match(finding, _is_active(finding, accept))
        matched.append((finding, rule))
        new[_is_active(finding, accept, rule)] += [finding] * is_new
    files = {os.path.realpath(each.path) for each in reading.files}
    earlier = select(Rule.id).where(IN_PROFILE | Rule.proposed, Rule.imported_from.in_(files))
    earlier = earlier.where(Rule.status.in_(LIVE))
    earlier = earlier.where(Rule.id.in_(select(Import.rule_id).where(Import.file.in_(files))))
    orphans = sorted(set(session.scalars(earlier)) - {rule.id for _, rule in matched})
    known = len(matched) - len(new[True]) - len(new[False])
    return Imported(reading, new[True], new[False], known, orphans), matched


def _is_active(finding: Finding, accept: bool, rule: Rule | None = None) -> bool:
    return accept or finding.origin == Origin.USER or bool(rule and rule.status == Status.ACTIVE)


def _fill(rule: Rule, finding: Finding, is_active: bool, at: int, taken: set[str]) -> None:
    if rule.id is None:
        rule.id, rule.created_at = new_id(finding.scope, finding.text, taken), at
        rule.imported_from = os.path.realpath(finding.file.path)
        taken.add(rule.id)
    rule.text, rule.scope, rule.placed, rule.hidden = finding.text, finding.scope, True, False
    rule.trigger, rule.offered_guard = finding.trigger, None if rule.guard else finding.guard
    rule.provenance = Provenance.DISTILLED if finding.origin == Origin.AGENT else Provenance.QUOTED
    rule.status, rule.proposed = Status.CANDIDATE, not is_active
    if is_active:
        rule.status, rule.provenance, rule.decided_at = Status.ACTIVE, Provenance.DECLARED, at
        rule.contradicts = None


def _row_of(finding: Finding, rule: Rule) -> tuple[tuple[str, str], Import]:
    file = os.path.realpath(finding.file.path)
    row = Import(file=file, digest=finding.digest, rule_id=rule.id, lines=finding.checksums)
    # The file stands in for the rule only while the two say the same.
    said = rule if digest_of(rule.text, rule.trigger) == finding.digest else finding
    row.wording = wording_of(said.text, said.trigger)
    row.source, row.is_named = finding.file.source, finding.file.is_named
    return (file, finding.digest), row


def _replace_rows(
    session: Session, files: list[RuleFile], rows: dict[tuple[str, str], Import]
) -> None:
    """Store the rows. Those of passages that have gone stay, so that a rejection holds."""
    read = {os.path.realpath(each.path) for each in files}
    session.execute(delete(Import).where(Import.rule_id.not_in(select(Rule.id))))
    for row in session.scalars(select(Import).where(Import.file.in_(read))):
        if (new := rows.pop((row.file, row.digest), None)) is not None:
            row.rule_id, row.lines, row.wording = new.rule_id, new.lines, new.wording
            row.source = row.source if row.source == EXPORTED else new.source
            row.is_named |= new.is_named
    session.add_all(rows.values())


def _show(workspace: Workspace, user: User, planned: Imported) -> None:
    paths = workspace.paths
    for findings, is_active in ((planned.active, True), (planned.waiting, False)):
        groups: dict[tuple[Path, str, Origin], list[Finding]] = defaultdict(list)
        for each in findings:
            groups[each.file.path, each.scope, each.origin].append(each)
        for (path, scope, origin), group in groups.items():
            fate = "to be active" if is_active else f"to wait for review, since {origin}"
            rules = f"{count(len(group), 'rule')} for {scope_label(paths, scope)}"
            user.say(f"{paths.shorten(path)}: {rules}, {fate}")
            for each in group:
                settings = setting_lines(each.guard, each.trigger)
                settings = [e.replace("- Guard", "- Proposed guard", 1) for e in settings]
                user.say(
                    f"{each.line:>6}  " + f"\n{'':8}".join([*each.text.split("\n"), *settings])
                )
    for note in dict.fromkeys(planned.reading.notes):
        user.tell(note)
