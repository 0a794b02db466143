"""The flow behind `learn --deep`: send each batch, and checkpoint what comes back."""

import os

from prefect import flow

from shadowclone.config.paths import Paths
from shadowclone.distill.run import Distillation
from shadowclone.flows.context import using
from shadowclone.flows.fan_out import fan_out
from shadowclone.tasks.distill import DISTILLATION, distill_batch
from shadowclone.unattended import distill_unattended, making_news
from shadowclone.workspace import Workspace


@flow(name="distill", persist_result=False)
def distill() -> int:
    """Return the pieces of evidence found."""
    if distillation := DISTILLATION.get(None):
        return _send_all(distillation)
    # Started by a work pool, where nobody can be asked.
    with Workspace(Paths(os.environ)) as workspace, making_news(workspace):
        return distill_unattended(workspace, _send_all)


def _send_all(distillation: Distillation) -> int:
    with using(DISTILLATION, distillation):
        return sum(fan_out(distill_batch, len(distillation.batches), distillation.caller))
