"""Removes the copies of credentials that an earlier version made, on disk and in revisions.

None of this goes through the writer, since a revision would keep the very bytes.
"""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import sha256
from itertools import chain
from pathlib import Path, PurePosixPath

from sqlalchemy import select
from sqlalchemy.orm import Session

from shadowclone.core.config.paths import Paths
from shadowclone.core.database import Database
from shadowclone.core.errors import UserError
from shadowclone.core.notices import SECRET, leave_notice
from shadowclone.core.redact.credential_files import is_credential
from shadowclone.core.revisions.files import remove_empty_folders, replace_file
from shadowclone.deliver.installs.repository import is_tracked
from shadowclone.models.marks import UNSCRUBBED, set_mark
from shadowclone.models.revisions import Revision, RevisionFile
from shadowclone.skills.library.placement import repository_of
from shadowclone.skills.library.records import (
    SkillRecord,
    base_folder,
    decoded,
    encoded,
    read_record,
    record_file,
    recorded_names,
)
from shadowclone.skills.library.tree import read_contents

_SAVED = "shadowclone-keys"


@dataclass
class _Leaks:
    """What the revisions and the records say of the credentials that were synced."""

    versions: set[tuple[str, str]] = field(default_factory=set)
    """The file name and the digest of each."""
    rows: set[int] = field(default_factory=set)
    written: set[Path] = field(default_factory=set)
    """The files that we made."""
    deleted: dict[Path, tuple[bytes, int]] = field(default_factory=dict)
    """The content and mode of the files that we deleted from the user's own copies."""
    overwritten: dict[tuple[Path, bytes], int] = field(default_factory=dict)
    """Each version that we replaced there, and the row that holds it."""


def clean_up_credentials(paths: Paths, database: Database) -> None:
    """Purge synced credentials, and leave notices of it. Hold the `changes` lock."""
    records = _records(paths)
    synced = {name: _synced_credentials(paths, name, record) for name, record in records.items()}
    with database.read() as session:
        leaks = _find_leaks(paths, session)
    for note in chain(_give_back(paths, leaks), _save_overwritten(paths, leaks)):
        leave_notice(paths, SECRET, note)
    for name, files in synced.items():
        for file in files:
            leaks.versions.add((PurePosixPath(file).name, records[name].base[file].digest))
            for note in _remove_copies(paths, records[name], file, leaks.written):
                leave_notice(paths, SECRET, note)
    _remove_from_runs(paths)
    if leaks.versions:
        with database.write() as session:
            _purge_revisions(paths, session, leaks)
            set_mark(session, UNSCRUBBED, "")
        leave_notice(paths, SECRET, "The credentials of your skills are gone from history.")
    # The records go last, so that a run that was killed finds the same work again.
    for name, files in synced.items():
        spent = {records[name].base.pop(file).digest for file in files}
        for digest in spent - {base.digest for base in records[name].base.values()}:
            replace_file(base_folder(paths, name) / digest, None)
        if files:
            replace_file(record_file(paths, name), encoded(records[name]))


def _records(paths: Paths) -> dict[str, SkillRecord]:
    records = {}
    for name in sorted(recorded_names(paths)):
        with suppress(UserError):  # The sync reports it.
            records[name] = read_record(paths, name) or SkillRecord()
    return records


def _synced_credentials(paths: Paths, name: str, record: SkillRecord) -> list[str]:
    def content(file: str) -> bytes:
        digest = record.base[file].digest
        places = (base_folder(paths, name) / digest, *(Path(c, file) for c in record.copies))
        versions = (_content(path) for path in places)
        return next((each for each in versions if each and _digest(each) == digest), b"")

    files = (file for file, base in record.base.items() if base.kind != "link")
    return [file for file in files if is_credential(file, content(file))]


def _find_leaks(paths: Paths, session: Session) -> _Leaks:
    leaks, folder = _Leaks(), paths.skill_records.resolve()
    # Only skills change files exactly.
    exact = select(RevisionFile).where(RevisionFile.old_mode.is_not(None))
    query = select(Revision.id, Revision.undoes).order_by(Revision.id)
    for number, undoes in session.execute(query).all():
        rows = session.scalars(exact.filter_by(revision_id=number)).all()
        records = {Path(r.path): r.before for r in rows if Path(r.path).parent == folder}
        skills = {path.stem for path in records}
        originals = [
            Path(os.path.realpath(place))
            for record in map(decoded, records.values())
            for place, copy in (record.copies if record else {}).items()
            if not copy.spare
        ]
        for row in rows:
            path, old_mode = Path(row.path), row.old_mode or 0
            file = path.name if path.parent.name in skills else f"{path.parent.name}/{path.name}"
            sides = ((row.before, old_mode), (row.after, row.mode))
            files = [content for content, mode in sides if content and stat.S_ISREG(mode)]
            secrets = [content for content in files if is_credential(file, content)]
            if not secrets or path.is_relative_to(folder):
                continue
            leaks.rows.add(row.id)
            leaks.versions |= {(path.name, _digest(content)) for content in secrets}
            leaks.deleted.pop(path, None)
            if undoes is None and row.before is None:
                leaks.written.add(path)
            elif undoes is None and any(map(path.is_relative_to, originals)):
                if row.after is None:
                    leaks.deleted[path] = (secrets[0], old_mode)
                elif row.before in secrets:
                    leaks.overwritten[path, secrets[0]] = row.id
    return leaks


def _give_back(paths: Paths, leaks: _Leaks) -> Iterator[str]:
    """Write again the user's own files that a sync deleted, of which history holds the only one."""
    for path, (content, mode) in leaks.deleted.items():
        if not os.path.lexists(path) and path not in leaks.written:
            _write_privately(path, content, mode)
            yield f"{paths.shorten(path)} is back, since a sync had deleted the only one."


def _save_overwritten(paths: Paths, leaks: _Leaks) -> Iterator[str]:
    """Save the credentials that a sync overwrote to a folder in home, yielding a notice for each.

    They are not put beside the file, where git would not know to ignore the new name.
    """
    for (path, content), number in leaks.overwritten.items():
        if _content(path) != content:
            saved = paths.home / _SAVED / f"{path.parent.name}-{number}-{path.name}"
            _write_privately(saved, content, stat.S_IFREG | 0o600)
            yield (
                f"A sync once replaced {paths.shorten(path)}. What it held is now in "
                f"{paths.shorten(saved)}. Delete that unless you need it."
            )


def _write_privately(path: Path, content: bytes, mode: int) -> None:
    try:
        for folder in reversed([each for each in path.parents if not each.exists()]):
            folder.mkdir(0o700)
        replace_file(path, content, mode)
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}. Mend it.") from None


def _remove_copies(
    paths: Paths, record: SkillRecord, file: str, written: set[Path]
) -> Iterator[str]:
    """Replace the unedited copies that we made with links to a version that stays."""
    is_spare: dict[Path, bool] = {}
    for place, copy in record.copies.items():
        path = Path(os.path.realpath(place), file)
        is_spare[path] = copy.spare and is_spare.get(path, True)
    made = written & is_spare.keys() or {path for path in is_spare if is_spare[path]}
    standing = {path: content for path in is_spare if (content := _content(path)) is not None}
    spent = [p for p in standing if p in made and _digest(standing[p]) == record.base[file].digest]
    state = paths.state.resolve()
    kept = min(standing.keys() - made, key=lambda p: (is_spare[p], p), default=None)
    if not spent:
        return
    own = sorted((p for p in spent if not is_spare[p]), key=lambda p: bool(repository_of(p)))
    if kept and is_spare[kept] and own:
        # The user's own copy must never rest on one of ours, which they may delete.
        spent.remove(kept := own[0])
        if is_tracked(paths, kept):
            yield f"A sync put {paths.shorten(kept)} there. Git holds it, so replace its keys."
    # An edit in one of our copies is no stand-in for the version that the user has lost.
    if kept is None:
        kept = min(spent, key=lambda p: (is_spare[p], bool(repository_of(p)), state in p.parents))
        spent.remove(kept)
        kept.chmod(kept.stat().st_mode & 0o700)
        yield f"{paths.shorten(kept)} stays, since it is the only one. Move it or delete it."
    for path in spent:
        is_committed = is_tracked(paths, path)
        try:
            # The copy's scripts must go on working, and the sync may never be approved.
            replace_file(path, None if state in path.parents else bytes(kept), stat.S_IFLNK)
        except OSError as error:
            raise UserError(f"Cannot delete {path}: {error.strerror}. Mend it.") from None
        remove_empty_folders(path, file.count("/"))
        advice = " Git still holds it, so replace its keys." * is_committed
        if is_committed or state not in path.parents:
            yield f"Removed our copy of a credential: {paths.shorten(path)}.{advice}"


def _remove_from_runs(paths: Paths) -> None:
    given = (
        *paths.runs.resolve().glob("*/given/skills/*"),
        *paths.evals.resolve().glob("*/given/skills/*"),
        *paths.evals.resolve().glob("*/*/given/skills/*"),
    )
    for folder in given:
        with suppress(UserError):
            for file in read_contents(folder).credentials:
                replace_file(folder / file, None)


def _purge_revisions(paths: Paths, session: Session, leaks: _Leaks) -> None:
    """Take the files out of both sides of each revision, so that the rest can still be undone."""
    folder, digests = paths.skill_records.resolve(), {digest for _, digest in leaks.versions}

    def purged(side: bytes | None) -> bytes | None:
        if (record := decoded(side)) is None:
            return side
        files = [f for f, b in record.base.items() if (Path(f).name, b.digest) in leaks.versions]
        for file in files:
            del record.base[file]
        return encoded(record) if files else side

    exact = select(RevisionFile.id, RevisionFile.path).where(RevisionFile.old_mode.is_not(None))
    for number, name in session.execute(exact).all():
        path = Path(name)
        if number in leaks.rows or (path.parent.parent == folder and path.name in digests):
            session.delete(session.get_one(RevisionFile, number))
        elif path.parent == folder and path.suffix == ".json":
            row = session.get_one(RevisionFile, number)
            row.sides = purged(row.before), purged(row.after)


def _content(path: Path) -> bytes | None:
    """Return a file's bytes, or None for anything but a real file that can be read."""
    is_readable = os.path.isfile(path) and not path.is_symlink() and os.access(path, os.R_OK)
    return path.read_bytes() if is_readable else None


def _digest(content: bytes) -> str:
    return sha256(content).hexdigest()
