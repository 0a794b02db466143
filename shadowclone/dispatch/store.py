"""Keeps the receipts of runs in the database."""

from contextlib import suppress
from pathlib import Path

from sqlalchemy import delete, select
from sqlalchemy.dialects.sqlite import insert

from shadowclone.core.config.paths import Paths
from shadowclone.core.database import Database
from shadowclone.core.errors import UserError
from shadowclone.core.workspace import Workspace
from shadowclone.dispatch import folders, rows
from shadowclone.dispatch.receipt import RUNNING, Receipt
from shadowclone.dispatch.worktree import remove_folder
from shadowclone.models.runs import RunRow

_OLD_FILE = "receipt.json"


class RunStore:
    """Loads and saves receipts. Change one only while holding its folder's lock."""

    def __init__(self, paths: Paths, database: Database) -> None:
        self.paths, self._database = paths, database
        self.problems = rows.import_folders(paths.runs, _OLD_FILE, self._import)
        """Why a folder of an earlier release is not in the table, by its name."""

    def ids(self) -> list[str]:
        """Return them in the order in which the runs started."""
        with self._database.read() as session:
            return list(
                session.scalars(select(RunRow.id).order_by(RunRow.started_at, RunRow.number))
            )

    def find(self, key: str | None) -> Receipt:
        """Return the receipt whose id starts with `key`, or with no key the latest."""
        return self._current(rows.find_id(self.ids(), key, self.problems, "shadowclone runs"))

    def receipts(self) -> list[Receipt]:
        if problem := next(iter(self.problems.values()), None):
            raise problem
        return [self._current(run_id) for run_id in self.ids()]

    def load(self, run_id: str) -> Receipt:
        with self._database.read() as session:
            if row := session.scalar(select(RunRow).filter_by(id=run_id)):
                return rows.value_of(row, Receipt)
        raise UserError(f"Run {run_id} has been removed. List the others with: shadowclone runs")

    def save(self, receipt: Receipt) -> None:
        columns = rows.columns_of(receipt)
        with self._database.write() as session:
            session.execute(
                insert(RunRow).values(columns).on_conflict_do_update(["id"], set_=columns)
            )

    def remove(self, receipt: Receipt) -> None:
        """Delete its worktree, and then its row, so that a kill leaves nothing unlisted."""
        remove_folder(receipt.folder(self.paths))
        with self._database.write() as session:
            session.execute(delete(RunRow).filter_by(id=receipt.id))

    def strays(self) -> list[Path]:
        """Return the worktrees that have no receipt, as after the database was lost."""
        known = {*self.ids(), *self.problems}
        found = (each.parent for each in sorted(self.paths.runs.glob("[0-9a-f]*/work")))
        return [folder / "work" for folder in found if folder.name not in known]

    def _current(self, run_id: str) -> Receipt:
        """Load a receipt. One that says it is running while nobody holds its lock was killed."""
        if (receipt := self.load(run_id)).status == RUNNING:
            with suppress(folders.BusyError), folders.holding(receipt.folder(self.paths)):
                if (receipt := self.load(run_id)).status == RUNNING:
                    receipt.end_early(self.paths, "killed", "It was killed")
                    self.save(receipt)
        return receipt

    def _import(self, folder: Path) -> None:
        self.save(rows.load_record(folder / _OLD_FILE, Receipt))
        (folder / _OLD_FILE).unlink()


def runs_of(workspace: Workspace) -> RunStore:
    return RunStore(workspace.paths, workspace.database)
