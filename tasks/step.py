"""What makes a plain function one of our tasks."""

import functools
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from prefect import Task, task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State

from shadowclone.core.errors import StepError, UserError, describe_fault
from shadowclone.core.storage import storage_error

P = ParamSpec("P")
R = TypeVar("R")


def step(work: Callable[P, R]) -> Task[P, R]:
    """Tried up to three times. Prefect stores messages and causes, so faults are stripped."""

    @functools.wraps(work)
    def guarded(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            return work(*args, **kwargs)
        except UserError as error:
            failure: Exception = UserError(str(error))
        except Exception as error:
            failure = storage_error(error) or StepError(describe_fault(error))
        # Raised out here, where it has no cause or context to carry along.
        raise failure

    return task(
        name=work.__name__.replace("_", "-"),
        retries=2,
        retry_delay_seconds=[0.5, 2],
        retry_condition_fn=_may_pass,
        persist_result=False,
        cache_policy=NO_CACHE,
    )(guarded)


def _may_pass(task: Any, task_run: Any, state: State[Any]) -> bool:
    return not isinstance(state.data, UserError)
