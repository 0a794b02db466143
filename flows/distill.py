"""The flow behind `learn --deep`: send each batch, and checkpoint what comes back."""

import os

from prefect import flow

from shadowclone.admin.unattended import distill_unattended, making_news
from shadowclone.agents import known_names
from shadowclone.core.config.paths import Paths
from shadowclone.core.workspace import Workspace
from shadowclone.flows.context import using
from shadowclone.flows.fan_out import fan_out
from shadowclone.learn.distill.distillation import Distillation
from shadowclone.tasks.distill import DISTILLATION, distill_batch


@flow(name="distill", persist_result=False)
def distill() -> int:
    """Return the pieces of evidence found."""
    if distillation := DISTILLATION.get(None):
        return _send_all(distillation)
    # Started by a work pool, where nobody can be asked.
    with Workspace(Paths(os.environ), known_names) as workspace, making_news(workspace):
        return distill_unattended(workspace, _send_all)


def _send_all(distillation: Distillation) -> int:
    with using(DISTILLATION, distillation):
        return sum(fan_out(distill_batch, len(distillation.batches), distillation.caller))
