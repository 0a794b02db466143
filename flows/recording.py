"""What every flow run has: a workspace, a published table of counts, and failures without text."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import TypeVar

from prefect.artifacts import create_markdown_artifact
from prefect.context import TagsContext

from shadowclone.admin.startup import open_workspace, upgrade_stored_text
from shadowclone.admin.unattended import making_news
from shadowclone.core.config.paths import Paths
from shadowclone.core.workspace import Workspace
from shadowclone.flows.handover import Handover, handed_over
from shadowclone.tasks.step import raising_failures

T = TypeVar("T")
Counts = Counter[str]


class RecordedRun:
    def __init__(self, handover: Handover, stack: ExitStack) -> None:
        self.workspace, self.user, self.prepared = handover
        self.counts: Counts = Counter()
        self._stack = stack

    def plan(
        self, kind: type[T], unattended: Callable[[Workspace], AbstractContextManager[T]]
    ) -> T:
        """Return the work that the command has prepared, or else plan it with nobody to ask."""
        if isinstance(self.prepared, kind):
            return self.prepared
        self._stack.enter_context(making_news(self.workspace))
        return self._stack.enter_context(unattended(self.workspace))


@contextmanager
def recorded_run(name: str) -> Iterator[RecordedRun]:
    """Wrap a flow's body. What it has counted is published even if it fails."""
    # Tags are for the flow run. On a task, each would cost a request for its concurrency limit.
    with raising_failures(), TagsContext(current_tags=set()), ExitStack() as stack:
        if (handover := handed_over()) is None:
            handover = Handover(stack.enter_context(open_workspace(Paths(os.environ))))
            upgrade_stored_text(handover.workspace)
        run = RecordedRun(handover, stack)
        try:
            yield run
        except Exception:
            _publish(name, run.counts)
            raise
        _publish(name, run.counts)


def _publish(name: str, counts: Counts) -> None:
    if counts:
        rows = "".join(f"| {label} | {number:,} |\n" for label, number in counts.items())
        table = f"| What | Count |\n| --- | ---: |\n{rows}"
        create_markdown_artifact(table, key=f"{name}-counts", description=f"What {name} did")
