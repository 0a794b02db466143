"""The tasks of the dispatch flow."""

from contextvars import ContextVar

from shadowclone.dispatch.run import Run
from shadowclone.tasks.step import step

RUN: ContextVar[Run] = ContextVar("run")


@step
def prepare_worktree() -> int:
    return RUN.get().prepare()


@step
def run_agent() -> int:
    """A retry of this task does not start the agent again."""
    return RUN.get().work()


@step
def run_check() -> int:
    return RUN.get().check()
