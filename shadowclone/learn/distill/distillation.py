"""Fixes what one `learn --deep` will send, and sums up what came back."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from shadowclone.core.workspace import Workspace
from shadowclone.engine.budget import Budget
from shadowclone.engine.caller import Caller
from shadowclone.engine.choice import Chosen
from shadowclone.learn.curation.transaction import refresh
from shadowclone.learn.distill.selection import select_batches
from shadowclone.learn.distill.verdict import ReplyVerdict

WHAT_IS_SENT = (
    "what you typed, redacted, with up to 300 characters of the agent's prose before each message "
    "(code and quoted blocks removed), your rules for that owner and, with agent-instructions, "
    "your CLAUDE.md and AGENTS.md"
)


class Distillation:
    """One run's batches. They are fixed when it is made, so the user approves exactly those."""

    def __init__(
        self, workspace: Workspace, chosen: Chosen, budget: Budget, first: Collection[str]
    ) -> None:
        self.caller = Caller(workspace, chosen, budget)
        calls = budget.calls_left(chosen.facts.reports_cost)
        self.batches, self.waiting, self.withheld = select_batches(
            workspace, chosen, calls, first, budget.unattended
        )

    @property
    def dropped(self) -> int:
        """How many of the model's proposals were unfounded."""
        return sum(verdict.dropped for verdict in self._verdicts.values())

    @property
    def moments_left(self) -> int:
        return self.waiting - sum(len(self.batches[number].moments) for number in self._verdicts)

    @property
    def _verdicts(self) -> dict[int, ReplyVerdict]:
        answers = ((n, self.caller.answers.get(n)) for n in range(len(self.batches)))
        return {n: answer.value for n, answer in answers if answer and answer.value is not None}


@contextmanager
def start_distillation(
    workspace: Workspace, chosen: Chosen, budget: Budget, first: Collection[str] = ()
) -> Iterator[Distillation]:
    """Take the lock on calls, and choose batches. A second caller waits, and gets what is left."""
    with workspace.lock("calls"):
        refresh(workspace)
        workspace.consent.policy.require("distill")
        yield Distillation(workspace, chosen, budget, first)
