"""Uninstalls, and deletes all state."""

from pathlib import Path
from typing import NamedTuple

from sqlalchemy.exc import DatabaseError

from shadowclone.admin.forget.backup import write_backup
from shadowclone.admin.schedule.control import change_schedule, plan_schedule
from shadowclone.agents.registry import agents_with
from shadowclone.core.database import UnusableDatabaseError
from shadowclone.core.errors import UserError
from shadowclone.core.notices import read_notices
from shadowclone.core.revisions.files import draft_of
from shadowclone.core.revisions.writer import Writer
from shadowclone.core.workspace import Workspace
from shadowclone.deliver.installs.records import Install, read_installs
from shadowclone.deliver.installs.uninstaller import plan_removal
from shadowclone.dispatch.worktree import remove_folder
from shadowclone.skills.library.removal import detach_from_skills


class Remains(NamedTuple):
    strangers: list[str]
    """What else is in the state folder."""
    lost: list[Install]
    library: Path | None
    """Where it has been moved, if it held anything that stands nowhere else."""
    notices: list[str]
    backup: Path | None


def forget_everything(workspace: Workspace, backup: Path | None) -> Remains:
    """Write the backup if one is named, uninstall, and delete the state.

    Only our own entries go, since SHADOWCLONE_HOME may name a folder that holds other things.
    This reads no config and needs no database, so it works when they are damaged.
    """
    paths = workspace.paths
    with (
        workspace.lock("calls"),
        workspace.lock("learn"),
        workspace.lock("sync"),
        workspace.lock("changes"),
    ):
        if backup:
            write_backup(paths, backup)
        lost, problems = _uninstall(workspace)
        library = detach_from_skills(workspace)
        notices = [*read_notices(paths, clear=False), *problems]
        workspace.close()
        for entry in paths.entries:
            for path in (entry, draft_of(entry), *(Path(f"{entry}-{n}") for n in ("wal", "shm"))):
                _remove(path)
    _remove(paths.locks)
    strangers = sorted(path.name for path in paths.state.iterdir())
    if not strangers and not paths.state.is_symlink():
        paths.state.rmdir()
    return Remains(strangers, lost, library, notices, backup)


def _uninstall(workspace: Workspace) -> tuple[list[Install], list[str]]:
    """Undo every install. Return those that could not be found, and why any unrecorded one stays.

    The state goes only once this has worked, since it is the record of what is installed.
    """
    try:
        writer = Writer(workspace.database, workspace.clock)
        writer.recover()
    except (UnusableDatabaseError, DatabaseError):
        workspace.close()
        for path in workspace.paths.state.glob(f"{workspace.paths.database.name}*"):
            path.unlink()
        writer = Writer(workspace.database, workspace.clock)
    paths = workspace.paths
    change_schedule(paths, lambda: writer.apply(plan_schedule(paths, None)))
    recorded = read_installs(workspace.paths)
    outcome = plan_removal(workspace.paths, recorded)
    writer.apply(outcome.plan)
    if outcome.problems:
        raise UserError(f"{outcome.problems[0]} Your state is kept until then.")
    unrecorded = plan_removal(workspace.paths, map(Install, agents_with("hooks")))
    writer.apply(unrecorded.plan)
    return outcome.lost, list(map(str, unrecorded.problems))


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        remove_folder(path)
    else:
        path.unlink(missing_ok=True)
