"""The flow behind `skills maintain`."""

import os

from prefect import flow

from shadowclone.config.paths import Paths
from shadowclone.flows.context import using
from shadowclone.flows.fan_out import fan_out
from shadowclone.maintenance.run import Maintenance
from shadowclone.tasks.maintain_skills import (
    MAINTENANCE,
    draft_skills,
    inspect_skills,
    review_skill,
)
from shadowclone.unattended import maintain_unattended
from shadowclone.workspace import Workspace


@flow(name="maintain-skills", persist_result=False)
def maintain_skills() -> int:
    """Return the number of findings."""
    if maintenance := MAINTENANCE.get(None):
        return _run(maintenance)
    with Workspace(Paths(os.environ)) as workspace:
        return maintain_unattended(workspace, _run)


def _run(maintenance: Maintenance) -> int:
    with using(MAINTENANCE, maintenance):
        findings = inspect_skills()
        draft_skills()
        if maintenance.caller:
            fan_out(review_skill, len(maintenance.reviews), maintenance.caller)
    return findings
