"""The tasks of the observe flow."""

from contextvars import ContextVar

from shadowclone.learn.pipeline import Learning
from shadowclone.tasks.step import step

LEARNING: ContextVar[Learning] = ContextVar("learning")


@step
def index_batch(number: int) -> int:
    return LEARNING.get().index_batch(number)


@step
def settle_index() -> int:
    return LEARNING.get().settle()


@step
def find_signals(number: int) -> int:
    return LEARNING.get().judge_batch(number)


@step
def compare_messages() -> int:
    return LEARNING.get().compare()


@step
def update_rules() -> int:
    return LEARNING.get().update_rules()
