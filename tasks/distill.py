"""The tasks of the distill flow."""

from functools import partial

from shadowclone.core.database import Database
from shadowclone.core.workspace import Workspace
from shadowclone.learn.distill.distillation import Distillation
from shadowclone.learn.distill.lessons import checkpoint, take_lessons
from shadowclone.learn.distill.verdict import judge_reply
from shadowclone.models.calls import Outcome
from shadowclone.tasks.step import step


@step(lambda distillation, number, **_: f"{number + 1} of {len(distillation.batches)}")
def distill_batch(database: Database, distillation: Distillation, number: int) -> int:
    """Send one batch, store what the model found, and return the pieces of evidence."""
    batch, caller = distillation.batches[number], distillation.caller
    answer = caller.ask(number, batch.question, partial(judge_reply, batch))
    if answer is None:
        return 0
    # A missing login is no fault of the batch, which keeps its place in the queue.
    if not (answer.is_transient or (answer.outcome == Outcome.FAILED and caller.stop)):
        with database.write() as session:
            checkpoint(session, batch, answer.outcome, answer.value)
    answer.require_success()
    return len(answer.value.evidence) if answer.value else 0


@step()
def adopt_lessons(workspace: Workspace, distillation: Distillation) -> None:
    """Take in what this run found. What the user declined in a run of their own goes on waiting."""
    sent = {moment.key for batch in distillation.batches for moment in batch.moments.values()}
    take_lessons(workspace, sent)
