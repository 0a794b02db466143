"""The steps of one `eval`. Each trial and each vote is saved as it ends, and never repeated."""

import shutil
import time
from functools import partial

from shadowclone.agents.protocols.coder import Brief
from shadowclone.core.errors import UserError
from shadowclone.core.redact.secrets import redact
from shadowclone.core.workspace import Workspace
from shadowclone.dispatch import folders
from shadowclone.dispatch.agent import CodingClient, Watch
from shadowclone.dispatch.sandbox import run_check
from shadowclone.dispatch.worktree import Worktree, remove_folder
from shadowclone.engine.budget import Budget, BudgetLimits
from shadowclone.engine.caller import Caller
from shadowclone.engine.choice import Chosen
from shadowclone.measure.evaluation.judge import question_for, read_vote, unreadable_vote
from shadowclone.measure.evaluation.records import BARE, CLONE, VOTES, Design, Records, Trial
from shadowclone.models.calls import Outcome
from shadowclone.skills.library.sync import require_consent

_FAILURES_IN_A_ROW = 3


def calls_left(design: Design, records: Records | None) -> tuple[int, int]:
    """Of the agent and of the judge, at most."""
    numbers = range(len(design.slots))
    trials = [records.trial(number) if records else None for number in numbers]
    scored = (n for n, trial in enumerate(trials) if not trial or trial.work.outcome != "failed")
    votes = sum(VOTES - len(records.votes(n) if records else []) for n in scored)
    return trials.count(None), votes if design.judged else 0


class Evaluation:
    def __init__(
        self,
        workspace: Workspace,
        records: Records,
        agent: CodingClient,
        judge: Chosen,
        watch: Watch,
    ) -> None:
        self.workspace, self.records, self.design = workspace, records, records.design()
        self._agent, self._judge, self._watch = agent, judge, watch
        self._tried: set[object] = set()
        self._failures = 0
        self._ballots: list[tuple[int, int]] = []
        self.caller: Caller | None = None

    def try_trial(self, number: int) -> int:
        """Return the number of files that it changed."""
        design, paths = self.design, self.workspace.paths
        # Apart from the records, which hold the profile and the other arms' work.
        place = paths.runs / f"trial-{design.id}-{number}"
        worktree = Worktree(paths, design.repository, place)
        trial = self.records.trial(number) or self._work(number, worktree)
        if trial and not trial.is_complete:
            save = partial(folders.save, self.records.trial_file(number), trial)
            if trial.files is None:
                tree = worktree.snapshot()
                trial.files = worktree.changed(tree)
                trial.diff = redact(worktree.diff(tree)).replace(str(worktree.folder), ".")
                save()
            if design.check and trial.work.outcome != "failed":
                shared = design.repository.settings(paths).share
                with worktree.copy(worktree.snapshot(), shared) as folder:
                    given = (design.repository, folder, design.limits.minutes)
                    trial.check = run_check(self.workspace, design.check, *given)
            trial.is_complete = True
            save()
        remove_folder(place)
        return len(trial.files or []) if trial else 0

    def _work(self, number: int, worktree: Worktree) -> Trial | None:
        design, slot = self.design, self.design.slots[number]
        if number in self._tried:
            return None
        self.workspace.reload_settings()
        self.workspace.consent.policy.require("engines", design.engine)
        design.repository.require_allowed(self.workspace)
        if design.skills:
            require_consent(self.workspace)
        worktree.create(design.repository.settings(self.workspace.paths).share)
        self._tried.add(number)
        self._watch(f"Trial {number + 1} of {len(design.slots)}: task {slot.task + 1}, {slot.arm}")
        skills = worktree.folder.parent / "given" if design.skills and slot.arm != BARE else None
        if skills:
            remove_folder(skills)
            shutil.copytree(self.records.folder / "given", skills, symlinks=True)
        guidance = design.guidance if slot.arm == CLONE else ""
        brief, start = (
            Brief(design.tasks[slot.task], guidance, skills, design.limits),
            time.monotonic(),
        )
        work = self._agent.work(brief, worktree, "eval", lambda line: self._watch(f"  {line}"))
        work.commands = [each.replace(str(worktree.folder), ".") for each in work.commands]
        trial = Trial(work, round(time.monotonic() - start, 1))
        self._failures = self._failures + 1 if work.outcome == "failed" else 0
        # One that failed before it did anything has cost nothing, and is tried again on a resume.
        is_void = work.outcome == "failed" and not (work.cost_usd or work.commands)
        is_void = is_void and not worktree.changed(worktree.snapshot())
        is_void = is_void or work.stops_all  # It was cut off, and says nothing of its arm.
        if not is_void:
            folders.save(self.records.trial_file(number), trial)
        if work.stops_all or self._failures >= _FAILURES_IN_A_ROW:
            raise UserError(f"{work.detail} {work.message[:200]}".strip())
        return None if is_void else trial

    def open_voting(self) -> int:
        """Return the number of votes that are missing."""
        design, records = self.design, self.records
        self._ballots = [
            (number, vote)
            for number in range(len(design.slots))
            if design.judged and (trial := records.trial(number)) and trial.can_be_scored
            for vote in range(VOTES)
            if not records.vote_file(number, vote).exists()
        ]
        count, seconds = len(self._ballots), self.workspace.settings.options.distill.call_seconds
        limits = BudgetLimits(count, count * seconds / 60, design.limits.usd * count / VOTES)
        budget = Budget(self.workspace, limits, f"judge {design.id}")
        self.caller = Caller(self.workspace, self._judge, budget)
        return count

    def vote(self, ballot: int) -> int:
        number, vote = self._ballots[ballot]
        trial = self.records.trial(number)
        if self.caller is None or trial is None or (number, vote) in self._tried:
            return 0
        self._tried.add((number, vote))
        self._watch(f"Vote {ballot + 1} of {len(self._ballots)}")
        question = question_for(self.design, number, trial, vote)
        answer = self.caller.ask(question, partial(read_vote, self.design))
        if answer is None or answer.outcome == Outcome.FAILED:
            return 0
        folders.save(
            self.records.vote_file(number, vote), answer.value or unreadable_vote(self.design)
        )
        return 1
