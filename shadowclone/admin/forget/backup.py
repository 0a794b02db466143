"""Saves the state folder as a private archive, before all of it is deleted."""

import os
import shlex
import tarfile
from datetime import datetime
from itertools import count
from pathlib import Path

from shadowclone.core.config.paths import Paths
from shadowclone.core.errors import UserError
from shadowclone.core.storage import storage_error


def usual_backup(paths: Paths, now: int) -> Path:
    """Return a name for today's backup in the home folder that no file has yet."""
    stem = f"shadowclone-backup-{datetime.fromtimestamp(now / 1000):%Y-%m-%d}"
    folder = paths.state.parent if paths.home.is_relative_to(paths.state) else paths.home
    files = (folder / f"{stem}{f'-{n}' * (n > 1)}.tar.gz" for n in count(1))
    return next(file for file in files if not os.path.lexists(file))


def check_backup(paths: Paths, file: Path) -> None:
    """Raise if a backup there would replace a file, or be deleted with the state."""
    if Path(os.path.realpath(file)).is_relative_to(os.path.realpath(paths.state)):
        raise UserError(f"{file} is in the state folder. Name a file outside it with --backup.")
    if os.path.lexists(file):
        raise UserError(f"{file} exists already. Name a new file with --backup.")


def write_backup(paths: Paths, file: Path) -> None:
    """Write the archive, or raise and leave none. The caller holds every lock.

    Files are copied as bytes, so a damaged database or config is saved as it is.
    """
    # These describe other programs' files as they are before the uninstall. Once restored, they
    # would make our removed copies of a skill look like deletions by the user.
    outdated = (paths.installs, paths.schedule, paths.skill_records)
    scripts = (paths.hook_script, paths.server_script)
    left_out = (*outdated, *scripts, paths.locks, paths.prefect, paths.saved_mirror)
    entries = [each for each in paths.entries if each not in left_out]
    is_made = False
    try:
        with open(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as stream:
            is_made = True
            with tarfile.open(fileobj=stream, mode="w:gz", compresslevel=6) as archive:
                for entry in filter(os.path.lexists, (*entries, Path(f"{paths.database}-wal"))):
                    archive.add(entry, entry.name)
            stream.flush()
            os.fsync(stream.fileno())
    except BaseException as error:
        if is_made:
            file.unlink(missing_ok=True)
        if not isinstance(error, OSError):
            raise
        culprit = Path(error.filename or file)
        reason = (culprit == file and storage_error(error, file)) or f"{culprit}: {error.strerror}."
        raise UserError(f"The backup failed, so nothing was deleted. {reason}") from None


def restoring_command(paths: Paths, file: Path) -> str:
    state, archive = shlex.quote(str(paths.state)), shlex.quote(str(file))
    return f"mkdir -p -m 700 {state} && tar -xzpf {archive} -C {state}"
