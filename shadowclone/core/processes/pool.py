"""Runs batches on every core, ahead of whoever stores the results."""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import suppress
from typing import Generic, TypeVar

Batch = TypeVar("Batch")
Result = TypeVar("Result")


class Pool:
    """Worker processes, started when first needed and gone when their parent is."""

    def __init__(self, count_workers: Callable[[], int]) -> None:
        self.count_workers = count_workers
        self._executor: ProcessPoolExecutor | None = None

    def submit(self, work: Callable[[Batch], Result], batch: Batch) -> Future[Result]:
        if self._executor is not None:
            try:
                return self._executor.submit(work, batch)
            except BrokenExecutor:
                self.close()
        # Spawned, because forking a process that runs Prefect's threads can deadlock.
        context = multiprocessing.get_context("spawn")
        self._executor = ProcessPoolExecutor(self.count_workers(), context, _serve_parent)
        return self._executor.submit(work, batch)

    def prepare(self, work: Callable[[], None]) -> None:
        """Give running workers something to do ahead of need. Nothing waits for it."""
        if self._executor is not None:
            with suppress(BrokenExecutor):
                for _ in range(self.count_workers()):
                    self._executor.submit(work)

    def close(self) -> None:
        if self._executor is not None:
            self._executor.shutdown(cancel_futures=True)
            self._executor = None


class Lookahead(Generic[Batch, Result]):
    """Results by batch number. Asking again does the work again, which is what a retry needs."""

    # Enough to keep the workers busy while Prefect starts, yet a bound on memory.
    _WINDOW = 40

    def __init__(self, pool: Pool, work: Callable[[Batch], Result], batches: Sequence[Batch]):
        self.batches = batches
        self._pool = pool
        self._work = work
        self._futures: dict[int, Future[Result]] = {}
        self._submitted = 0
        self._submit_up_to(self._WINDOW)

    def result(self, number: int) -> Result:
        future = self._futures.pop(number, None)
        self._submit_up_to(number + self._WINDOW)
        if future is None or isinstance(future.exception(), BrokenExecutor):
            return self._work(self.batches[number])
        return future.result()

    def _submit_up_to(self, limit: int) -> None:
        # Starting a process costs more than a single batch does.
        if len(self.batches) > 1 and self._pool.count_workers() > 1:
            for number in range(self._submitted, min(limit, len(self.batches))):
                self._futures[number] = self._pool.submit(self._work, self.batches[number])
                self._submitted = number + 1


def _serve_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # The parent stores every result, so it must not wait behind its own workers for a core.
    os.nice(5)
    # A batch makes many small objects and no cycles.
    gc.set_threshold(100_000)

    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=exit_with_parent, daemon=True).start()
