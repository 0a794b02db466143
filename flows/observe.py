"""The flow behind `learn`: index what is new, find the steering in it, and update the rules."""

import os
from contextlib import ExitStack

from prefect import flow

from shadowclone.admin.unattended import making_news
from shadowclone.agents import known_names
from shadowclone.core.config.paths import Paths
from shadowclone.core.workspace import Workspace
from shadowclone.flows.context import using
from shadowclone.learn.pipeline import start_learning
from shadowclone.tasks.observe import (
    LEARNING,
    compare_messages,
    find_signals,
    index_batch,
    settle_index,
    update_rules,
)


@flow(name="observe", persist_result=False)
def observe() -> int:
    """Return the number of active rules."""
    with ExitStack() as stack:
        if LEARNING.get(None) is None:  # Started by a work pool, and not by our command.
            workspace = stack.enter_context(Workspace(Paths(os.environ), known_names))
            stack.enter_context(making_news(workspace))
            stack.enter_context(using(LEARNING, stack.enter_context(start_learning(workspace))))
        for number in range(LEARNING.get().reading_batches):
            index_batch(number)
        for number in range(settle_index()):
            find_signals(number)
        for number in range(compare_messages()):
            find_signals(number)
        return update_rules()
