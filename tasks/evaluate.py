"""The tasks of the evaluate flow. A retry of one pays for nothing again."""

from contextvars import ContextVar

from shadowclone.measure.evaluation.run import Evaluation
from shadowclone.tasks.step import step

EVALUATION: ContextVar[Evaluation] = ContextVar("evaluation")


@step
def run_trial(number: int) -> int:
    return EVALUATION.get().try_trial(number)


@step
def cast_vote(ballot: int) -> int:
    return EVALUATION.get().vote(ballot)
