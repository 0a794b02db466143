"""Runs tasks that call a model, a few at a time."""

from collections.abc import Callable

from prefect.futures import PrefectFuture, as_completed

from shadowclone.engine.caller import Caller
from shadowclone.flows.recording import Counts
from shadowclone.models.calls import Outcome
from shadowclone.tasks.step import going_on

_LABELS = {
    Outcome.LESSONS: "Replies with something to say",
    Outcome.NOTHING: "Replies with nothing to say",
    Outcome.UNREADABLE: "Unreadable replies",
    Outcome.FAILED: "Questions that failed",
}


def fan_out(
    submit: Callable[[int], PrefectFuture[int]],
    numbers: range,
    caller: Caller,
    progress: Callable[[int, int], None] = lambda *_: None,
) -> int:
    """Submit tasks by their number, and return the sum of their results.

    The first runs alone, so that a missing login or a usage limit costs one call. A failed call
    fails its task, and the others go on.
    """
    running: list[PrefectFuture[int]] = []
    results: list[int] = []

    def wait_for_one() -> None:
        running.remove(done := next(as_completed(running)))
        results.append(0)
        with going_on():
            results[-1] = done.result()
        progress(len(results), len(numbers))

    try:
        progress(0, len(numbers))
        for number in numbers:
            while len(running) >= (
                caller.chosen.context.options.distill.parallel if results or caller.answers else 1
            ):
                wait_for_one()
            if caller.stop or caller.limit:
                break
            running.append(submit(number))
        while running:
            wait_for_one()
    except BaseException:
        # Ctrl-C reaches only this thread, and Prefect would wait for the others.
        caller.cancelled.set()
        raise
    return sum(results)


def count_calls(counts: Counts, caller: Caller) -> None:
    counts["Calls, with retries"] = len(caller.budget.own_calls())
    counts.update({label: caller.outcomes[outcome] for outcome, label in _LABELS.items()})
