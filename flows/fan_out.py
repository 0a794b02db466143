"""Runs tasks that call a model, a few at a time."""

from prefect import Task
from prefect.futures import PrefectFuture, as_completed

from shadowclone.engine.caller import Caller


def fan_out(task: Task[[int], int], count: int, caller: Caller) -> list[int]:
    """The first runs alone, so that a missing login or a usage limit costs one call."""
    running: list[PrefectFuture[int]] = []
    results: list[int] = []
    try:
        for number in range(count):
            while len(running) >= (
                caller.chosen.context.options.distill.parallel if results else 1
            ):
                running.remove(done := next(as_completed(running)))
                results.append(done.result())
            if caller.stop or caller.limit:
                break
            running.append(task.submit(number))
        return results + [future.result() for future in running]
    except BaseException:
        # Ctrl-C reaches only this thread, and Prefect would wait for the others.
        caller.cancelled.set()
        raise
