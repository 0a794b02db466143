"""Keeps evaluations in the database. Their skills and their page lie in a folder each."""

from contextlib import suppress
from pathlib import Path

from sqlalchemy import delete, select, update

from shadowclone.core.config.paths import Paths
from shadowclone.core.database import Database
from shadowclone.core.redact.secrets import redact
from shadowclone.core.user import User
from shadowclone.core.workspace import Workspace
from shadowclone.dispatch import folders, rows
from shadowclone.dispatch.worktree import remove_folder
from shadowclone.measure.evaluation.records import VOTES, Design, Trial, Vote
from shadowclone.measure.evaluation.rubric import digest_of
from shadowclone.models.runs import EvaluationRow, TrialRow, VoteRow

PAGE_FILE = "report.html"
_OLD_FILE = "evaluation.json"


class Evaluation:
    """One evaluation's design, and the trials and votes that it has so far."""

    def __init__(self, paths: Paths, database: Database, design: Design) -> None:
        self.design, self._database = design, database
        self.folder = paths.evals.resolve() / design.id

    def trials(self) -> dict[int, Trial]:
        with self._database.read() as session:
            found = session.scalars(select(TrialRow).filter_by(evaluation_id=self.design.id))
            return {row.number: rows.value_of(row, Trial) for row in found}

    def trial(self, number: int) -> Trial | None:
        with self._database.read() as session:
            row = session.get(TrialRow, (self.design.id, number))
            return rows.value_of(row, Trial) if row else None

    def votes(self) -> dict[tuple[int, int], Vote]:
        """Return them by the number of their trial, and their own."""
        with self._database.read() as session:
            found = session.scalars(select(VoteRow).filter_by(evaluation_id=self.design.id))
            return {(row.trial, row.number): rows.value_of(row, Vote) for row in found}

    def missing_votes(self) -> list[tuple[int, int]]:
        """Return the votes that finished trials still lack."""
        cast, trials = self.votes(), self.trials() if self.design.judged else {}
        scored = sorted(number for number, trial in trials.items() if trial.can_be_scored)
        return [(n, vote) for n in scored for vote in range(VOTES) if (n, vote) not in cast]

    def calls_left(self) -> tuple[int, int]:
        """Return the most calls that the agent and the judge have still to be paid for."""
        trials, slots = self.trials(), len(self.design.slots)
        failed = sum(trial.work.outcome == "failed" for trial in trials.values())
        votes = VOTES * (slots - failed) - len(self.votes()) if self.design.judged else 0
        return slots - len(trials), votes

    def is_complete(self) -> bool:
        return all(each.is_complete for each in self.trials().values()) and not any(
            self.calls_left()
        )

    def save_design(self) -> None:
        with self._database.write() as session:
            columns = rows.columns_of(self.design)
            session.execute(update(EvaluationRow).filter_by(id=self.design.id).values(columns))

    def save_trial(self, number: int, trial: Trial) -> None:
        with self._database.write() as session:
            session.merge(_trial_row(self.design.id, number, trial))

    def save_vote(self, trial: int, number: int, vote: Vote) -> None:
        with self._database.write() as session:
            session.merge(_vote_row(self.design.id, trial, number, vote))

    def remove(self) -> None:
        remove_folder(self.folder)
        with self._database.write() as session:
            session.execute(delete(EvaluationRow).filter_by(id=self.design.id))


class EvaluationStore:
    def __init__(self, paths: Paths, database: Database) -> None:
        self._paths, self._database = paths, database
        self.problems = rows.import_folders(paths.evals, _OLD_FILE, self._import)
        """Why a folder of an earlier release is not in the tables, by its name."""

    def evaluations(self) -> list[Evaluation]:
        """Return them in the order in which they started."""
        query = select(EvaluationRow).order_by(EvaluationRow.started_at, EvaluationRow.number)
        with self._database.read() as session:
            designs = [rows.value_of(row, Design) for row in session.scalars(query)]
        return [Evaluation(self._paths, self._database, design) for design in designs]

    def find(self, key: str | None) -> Evaluation:
        """Return the one whose id starts with `key`, or with no key the latest."""
        by_id = {each.design.id: each for each in self.evaluations()}
        return by_id[rows.find_id([*by_id], key, self.problems, "shadowclone eval --list")]

    def add(self, design: Design) -> None:
        with self._database.write() as session:
            session.add(EvaluationRow(**rows.columns_of(design)))

    def delete(self, user: User, key: str) -> str:
        """Delete an evaluation that is not running, if the user approves. Return its id."""
        evaluation = self.find(key)
        design = evaluation.design
        user.approve(f"Delete the evaluation {design.id} of {design.started_at}, for good?")
        with folders.holding(evaluation.folder):
            evaluation.remove()
        return design.id

    def _import(self, folder: Path) -> None:
        """Store all of a folder or none of it, and only then delete its files."""
        redact_design(design := rows.load_file(folder / _OLD_FILE, Design))
        trials, votes = ([*folder.glob(f"[0-9]*/{name}.json")] for name in ("trial", "vote-[0-9]"))
        with self._database.write() as session:
            if not session.scalar(select(EvaluationRow.id).filter_by(id=design.id)):
                session.add(EvaluationRow(**rows.columns_of(design)))
                session.flush()
                for file in trials:
                    trial = rows.load_record(file, Trial)
                    session.add(_trial_row(design.id, int(file.parent.name), trial))
                for file in votes:
                    numbers = (int(file.parent.name), int(file.stem[-1]))
                    session.add(_vote_row(design.id, *numbers, rows.load_record(file, Vote)))
        for file in (*trials, *votes):
            file.unlink()
            with suppress(OSError):
                file.parent.rmdir()
        (folder / _OLD_FILE).unlink()


def evaluations_of(workspace: Workspace) -> EvaluationStore:
    return EvaluationStore(workspace.paths, workspace.database)


def redact_design(design: Design) -> None:
    """Redact its rules again. A resume needs its tasks as typed, and they are shown redacted."""
    was_intact = digest_of(design.rubric) == design.rubric_sha256
    design.guidance = "\n".join(map(redact, design.guidance.split("\n")))
    for criterion in design.rubric:
        criterion.text = redact(criterion.text)
    if was_intact:
        design.rubric_sha256 = digest_of(design.rubric)


def _trial_row(evaluation_id: str, number: int, trial: Trial) -> TrialRow:
    return TrialRow(evaluation_id=evaluation_id, number=number, **rows.columns_of(trial))


def _vote_row(evaluation_id: str, trial: int, number: int, vote: Vote) -> VoteRow:
    return VoteRow(evaluation_id=evaluation_id, trial=trial, number=number, **rows.columns_of(vote))
