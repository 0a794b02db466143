"""The tasks of the distill flow."""

from contextvars import ContextVar

from shadowclone.learn.distill.distillation import Distillation
from shadowclone.tasks.step import step

DISTILLATION: ContextVar[Distillation] = ContextVar("distillation")


@step
def distill_batch(number: int) -> int:
    """A retry of this task repeats no call. Calls are retried by `engine.caller` alone."""
    return DISTILLATION.get().send(number)
