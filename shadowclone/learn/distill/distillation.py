"""The steps of one `learn --deep`."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial

from shadowclone.core.progress import Progress, no_progress
from shadowclone.core.workspace import Workspace
from shadowclone.engine.budget import Budget
from shadowclone.engine.caller import Answer, Caller
from shadowclone.engine.choice import Chosen
from shadowclone.learn.curation.transaction import refresh
from shadowclone.learn.distill.lessons import checkpoint
from shadowclone.learn.distill.selection import select_batches
from shadowclone.learn.distill.verdict import ReplyVerdict, judge_reply
from shadowclone.models.calls import Outcome


class Distillation:
    """What it will send is fixed when it is made, so that the user approves exactly that."""

    def __init__(
        self, workspace: Workspace, chosen: Chosen, budget: Budget, first: Collection[str]
    ) -> None:
        self.workspace = workspace
        self.progress: Progress = no_progress
        self.caller = Caller(workspace, chosen, budget)
        calls = budget.calls_left(chosen.facts.reports_cost)
        self.batches, self.waiting, self.withheld = select_batches(
            workspace, chosen, calls, first, budget.unattended
        )
        self._answers: dict[int, Answer[ReplyVerdict] | None] = {}

    def send(self, number: int) -> int:
        """Return the pieces of evidence found. Running it again stores again, and sends nothing."""
        batch = self.batches[number]
        if number not in self._answers:
            self._answers[number] = None
            self._answers[number] = self.caller.ask(batch.question, partial(judge_reply, batch))
        if (answer := self._answers[number]) is None:
            return 0
        # A missing login is no fault of the batch, which keeps its place in the queue.
        if not (answer.outcome == Outcome.FAILED and self.caller.stop):
            with self.workspace.database.write() as session:
                checkpoint(session, batch, answer.outcome, answer.value)
        self.progress("Distilling", sum(self.outcomes.values()), len(self.batches))
        return len(answer.value.evidence) if answer.value else 0

    @property
    def outcomes(self) -> Counter[Outcome]:
        return Counter(answer.outcome for answer in list(self._answers.values()) if answer)

    @property
    def dropped(self) -> int:
        verdicts = (answer.value for answer in self._answers.values() if answer)
        return sum(verdict.dropped for verdict in verdicts if verdict is not None)

    @property
    def moments_left(self) -> int:
        answered = (n for n, answer in self._answers.items() if answer and answer.value is not None)
        return self.waiting - sum(len(self.batches[number].moments) for number in answered)

    @property
    def trouble(self) -> str | None:
        return self.caller.trouble(self.outcomes)


@contextmanager
def start_distillation(
    workspace: Workspace, chosen: Chosen, budget: Budget, first: Collection[str] = ()
) -> Iterator[Distillation]:
    """Only one runs at a time. A second waits, and then picks from what is left."""
    with workspace.lock("calls"):
        refresh(workspace)
        workspace.consent.policy.require("distill")
        yield Distillation(workspace, chosen, budget, first)
