"""Makes a function into one of our tasks, and keeps captured text out of Prefect's records."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ParamSpec, TypeVar

from prefect import Task, task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State
from prefect.runtime import task_run

from shadowclone.core.errors import StepError, UnsuccessfulError, UserError, describe_fault
from shadowclone.core.storage import storage_error

P = ParamSpec("P")
R = TypeVar("R")

RETRY_DELAYS = [0.5, 2.0]


class Failure(Exception):
    """What Prefect is given in place of an error, since it stores messages and their causes."""

    def __init__(self, reason: str, shown: Exception | None = None) -> None:
        super().__init__(reason)
        self.shown = shown or StepError(reason)
        """The error for the user, which may quote more than the reason does."""

    @property
    def is_unsuccessful(self) -> bool:
        """Whether it is on record as the work's outcome, so that a flow may go on."""
        return isinstance(self.shown, UnsuccessfulError)

    @property
    def may_pass(self) -> bool:
        """Whether another try could succeed. What the user has to mend could not."""
        if isinstance(self.shown, UnsuccessfulError):
            return self.shown.is_transient
        return not isinstance(self.shown, UserError)


@contextmanager
def raising_failures() -> Iterator[None]:
    """Turn any error into a `Failure` that quotes no data."""
    try:
        yield
    except Failure:
        raise
    except Exception as error:
        known = error if isinstance(error, UserError) else storage_error(error)
        raise Failure(known.reason if known else describe_fault(error), known) from None


@contextmanager
def going_on() -> Iterator[None]:
    """Let a flow go on after a task whose work came out badly. The task stays Failed."""
    try:
        yield
    except Failure as failure:
        if not failure.is_unsuccessful:
            raise


def step(run_name: Callable[..., str] | None = None) -> Callable[[Callable[P, R]], Task[P, R]]:
    """Declare a task that is tried up to three times. `run_name` is given its arguments by name."""

    def declare(work: Callable[P, R]) -> Task[P, R]:
        @functools.wraps(work)
        def guarded(*args: P.args, **kwargs: P.kwargs) -> R:
            with raising_failures():
                return work(*args, **kwargs)

        name = work.__name__.replace("_", "-")
        return task(
            name=name,
            task_run_name=lambda: f"{name} {run_name(**task_run.parameters)}" if run_name else name,
            retries=len(RETRY_DELAYS),
            retry_delay_seconds=RETRY_DELAYS,
            retry_condition_fn=_may_pass,
            persist_result=False,
            cache_policy=NO_CACHE,
        )(guarded)

    return declare


def _may_pass(task: Any, task_run: Any, state: State[Any]) -> bool:
    return not isinstance(state.data, Failure) or state.data.may_pass
