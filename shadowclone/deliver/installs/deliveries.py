"""Records which rules reached which agent and which session, and when."""

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import Any

from sqlalchemy import bindparam, delete, func, select
from sqlalchemy.dialects.sqlite import insert
from sqlalchemy.orm import Session

from shadowclone.agents.protocols.events import stable_hash
from shadowclone.core import notes
from shadowclone.core.clock import DAY
from shadowclone.core.errors import UserError
from shadowclone.core.revisions.patch import decode_patch
from shadowclone.core.user_files import decode, read_bytes
from shadowclone.core.workspace import Workspace
from shadowclone.deliver.guards.stored_catches import forget_catches, record_catches
from shadowclone.deliver.installs.block import GUIDANCE, has_block
from shadowclone.deliver.installs.path_copies import path_copies_of
from shadowclone.deliver.installs.records import read_installs
from shadowclone.deliver.installs.wanted_files import copies_of
from shadowclone.models.deliveries import CopyPeriod, Delivery, RuleSetMember, SessionDelivery
from shadowclone.models.revisions import Revision, RevisionFile
from shadowclone.profile.compiler import EVERY_TRIGGER, bullets_in, compile_profile

_SESSIONS_KEPT_DAYS = 45


def record_deliveries(workspace: Workspace, copied: Mapping[str, list[str]]) -> None:
    """Store the rules just `copied` for each agent, what hooks have noted, and what copies hold."""
    record_catches(workspace)
    noted = dict(notes.read(workspace.paths, notes.DELIVERY))
    found = [(note["at"], note["agent"], note["rules"]) for note in noted.values()]
    found += [(workspace.clock(), agent, rules) for agent, rules in copied.items()]
    rows = [
        {"rule_id": rule, "agent": agent, "day": at // DAY, "at": at}
        for at, agent, rules in sorted(found)
        for rule in rules
    ]
    if rows or noted:
        with workspace.database.write() as session:
            if rows:
                session.connection().execute(insert(Delivery).on_conflict_do_nothing(), rows)
            for note in (each for each in noted.values() if each.get("session")):
                _record_session(session, note)
        _prune_sessions(workspace)
    for path in noted:
        path.unlink(missing_ok=True)
    with workspace.lock("changes"):
        _record_copies(workspace)


def forget_deliveries(workspace: Workspace, sessions: Collection[tuple[str, str]]) -> None:
    """Delete what these sessions were given. Each is an agent and its id for the session."""
    forget_catches(workspace, sessions)
    one = delete(SessionDelivery).filter_by(agent=bindparam("source"), session=bindparam("name"))
    if rows := [{"source": source, "name": name} for source, name in sessions]:
        with workspace.database.write() as session:
            session.connection().execute(one, rows)


def _record_session(session: Session, note: dict[str, Any]) -> None:
    """Store all that a session has from the time of a note on.

    A rule that is `waiting` counts, since it would come with its moment. A note that `adds` names
    only what is new, or `withdrawn`.
    """
    whose = {"agent": note["agent"], "session": note["session"]}
    rules = {*note["rules"], *note.get("waiting", ())}
    if note.get("adds"):
        sets = select(SessionDelivery.rule_set).filter_by(**whose)
        last = sets.order_by(SessionDelivery.at.desc()).limit(1).scalar_subquery()
        rules.update(session.scalars(select(RuleSetMember.rule_id).filter_by(rule_set=last)))
    key = _store_set(session, [*rules.difference(note.get("withdrawn", ()))])
    row = {**whose, "at": note["at"], "rule_set": key}
    session.execute(insert(SessionDelivery).on_conflict_do_nothing(), row)


def _store_set(session: Session, rules: list[str]) -> int:
    key = _set_of(rules)
    if rows := [{"rule_set": key, "rule_id": rule} for rule in rules]:
        session.connection().execute(insert(RuleSetMember).on_conflict_do_nothing(), rows)
    return key


def _set_of(rules: list[str]) -> int:
    return stable_hash(*sorted(rules))


def _record_copies(workspace: Workspace) -> None:
    """Extend the period of each copy that holds the same rules, end the others, and begin new ones.

    Nobody can tell when a copy was removed by hand, so its period ends when it was last seen.
    """
    held, now = dict(_copies_on_disk(workspace)), workspace.clock()
    with workspace.database.write() as session:
        latest = session.scalar(select(func.max(Revision.id))) or 0
        for period in session.scalars(select(CopyPeriod).where(CopyPeriod.revision_id >= 0)).all():
            key, replaced_at = (period.install, period.file), _replaced_at(session, period)
            if replaced_at is None and _set_of(held.get(key, [])) == period.rule_set:
                period.until, period.revision_id = now, latest
                del held[key]
            else:
                period.until, period.revision_id = replaced_at or period.until, None
        for (install, file), rules in held.items():
            times = {"since": now, "until": now, "revision_id": latest}
            rule_set = _store_set(session, rules)
            session.add(CopyPeriod(install=install, file=file, rule_set=rule_set, **times))


def _copies_on_disk(workspace: Workspace) -> Iterator[tuple[tuple[str, int], list[str]]]:
    """Yield the install and file of each copy that holds rules, with their ids."""
    paths = workspace.paths
    for install in read_installs(paths):
        # The block in a file that two agents read may be the other's.
        files = [*(copy.path for copy in copies_of(paths, install)), *path_copies_of(install)]
        if not files:
            continue
        whole = compile_profile(paths, workspace.consent, install.folder, waits=EVERY_TRIGGER)
        ids = {rule.bullet: rule.id for rule in (*whole.rules, *whole.waiting)}
        for file in files:
            with suppress(UserError, OSError):  # `refresh_copies` reports what cannot be read.
                text = decode(file, read_bytes(file))
                given = bullets_in(text) if has_block(text, GUIDANCE) else set()
                if rules := [ids[bullet] for bullet in given & ids.keys()]:
                    yield (install.name, stable_hash(os.path.realpath(file))), rules


def _replaced_at(session: Session, period: CopyPeriod) -> int | None:
    """Return when a copy last held its rules, if we have changed the file since it was seen."""
    later = select(Revision.at, RevisionFile.path, RevisionFile.patch).join(Revision.files)
    later = later.where(Revision.id > period.revision_id).order_by(Revision.id)
    for at, path, patch in session.execute(later).all():
        if patch and stable_hash(path) == period.file:
            added = b"".join(hunk.added for hunk in decode_patch(patch).hunks)
            had_gone = has_block(added.decode(errors="replace"), GUIDANCE)
            return period.until if had_gone else at
    return None


def _prune_sessions(workspace: Workspace) -> None:
    oldest = (workspace.clock() - _SESSIONS_KEPT_DAYS * DAY) / 1000
    with suppress(FileNotFoundError), os.scandir(workspace.paths.hooks / "sessions") as entries:
        for entry in entries:
            if entry.stat().st_mtime < oldest:
                os.unlink(entry)
