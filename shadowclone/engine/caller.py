"""Asks questions of one engine for one run: within the budget, and with the only retry layer."""

import tempfile
import threading
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

import msgspec
from tenacity import Retrying, retry_if_result, stop_after_attempt, wait_random_exponential

from shadowclone.agents.protocols.engine import Question, Reply
from shadowclone.core.processes.deadline import run_bounded
from shadowclone.core.workspace import Workspace
from shadowclone.engine.budget import Budget, BudgetSpentError
from shadowclone.engine.choice import Chosen
from shadowclone.models.calls import Outcome

T = TypeVar("T")

_ATTEMPTS = 3


class Answer(NamedTuple, Generic[T]):
    outcome: Outcome
    value: T | None = None
    is_transient: bool = False


class Caller:
    def __init__(self, workspace: Workspace, chosen: Chosen, budget: Budget) -> None:
        self.chosen, self.budget = chosen, budget
        self.cancelled = threading.Event()
        self.limit: str | None = None
        """The limit of the budget that ended the run."""
        self.stop: str | None = None
        """What else ended it, with what the user can do."""
        self.last_failure: str | None = None
        self._workspace = workspace
        self._consent = chosen.consent

    def ask(self, question: Question, interpret: Callable[[Any], T]) -> Answer[T] | None:
        """None if the run ended before anything was sent.

        `interpret` raises `msgspec.ValidationError` for a reply in the wrong form, and returns
        something false for one that has nothing to say.
        """
        latest: Answer[T] | None = None

        def attempt() -> bool:
            nonlocal latest
            answer = self._call(question, interpret)
            latest = answer or latest
            return answer is not None and answer.is_transient

        Retrying(
            retry=retry_if_result(bool),
            stop=stop_after_attempt(_ATTEMPTS),
            wait=wait_random_exponential(min=0.5, max=8),
            sleep=self._pause,
            retry_error_callback=lambda _: None,
        )(attempt)
        return latest

    def is_ready(self) -> bool:
        """Return whether anything can be sent. If not, `stop` says why."""
        self.stop = self.stop or self.chosen.context.routing.problem or None
        return not self.stop

    def trouble(self, outcomes: Counter[Outcome]) -> str | None:
        """Why a run with these outcomes has failed as a whole, if it has."""
        if self.stop or not outcomes or outcomes[Outcome.LESSONS] or outcomes[Outcome.NOTHING]:
            return self.stop
        if outcomes[Outcome.UNREADABLE]:
            return (
                "NOTHING WAS LEARNED: every reply was unreadable, which is not the same as having "
                "nothing to say. Try another --engine or --model."
            )
        return f"Every call failed. {self.last_failure}"

    def _pause(self, seconds: float) -> None:
        self.cancelled.wait(seconds if self.budget.calls_left() else 0)

    def _call(self, question: Question, interpret: Callable[[Any], T]) -> Answer[T] | None:
        if self._workspace.read_settings().consent != self._consent:
            self.stop = "Consent has changed, so nothing more was sent. Run the command again."
        if not self.is_ready() or self.limit or self.cancelled.is_set():
            return None
        name, engine, context = self.chosen.name, self.chosen.engine, self.chosen.context
        seconds, reports_cost = (
            context.options.distill.call_seconds,
            self.chosen.facts.reports_cost,
        )
        try:
            ticket = self.budget.reserve(
                name, self.chosen.model, question.text, seconds, reports_cost, self._has_ended
            )
        except BudgetSpentError as error:
            self.limit = self.limit or str(error) or None
            return None
        reply, answer = Reply(), Answer[T](Outcome.FAILED)
        try:
            with tempfile.TemporaryDirectory(prefix="shadowclone-call-") as scratch:
                (folder := Path(scratch, "empty")).mkdir()
                launch = engine.launch(context, question, Path(scratch), ticket.dollars)
                finished = run_bounded(launch, folder, ticket.seconds, self.cancelled)
            late = Reply(
                failure=f"No answer came within {ticket.seconds:.0f} s (distill.call_seconds)."
            )
            reply = late if finished.timed_out else engine.read(finished)
            answer = self._judge(reply, interpret)
        finally:
            self.budget.settle(ticket, reply, answer.outcome)
        return answer

    def _has_ended(self) -> bool:
        return bool(self.stop) or self.cancelled.is_set()

    def _judge(self, reply: Reply, interpret: Callable[[Any], T]) -> Answer[T]:
        if reply.failure:
            self.last_failure = reply.failure
            self.stop = reply.failure if reply.stops_run else self.stop
            return Answer(Outcome.FAILED, None, reply.is_transient)
        try:
            value = interpret(reply.data)
        except msgspec.ValidationError:
            return Answer(Outcome.UNREADABLE)
        return Answer(Outcome.LESSONS if value else Outcome.NOTHING, value)
