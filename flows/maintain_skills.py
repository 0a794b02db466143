"""The flow behind `skills maintain`."""

import os

from prefect import flow

from shadowclone.admin.unattended import maintain_unattended
from shadowclone.agents import known_names
from shadowclone.core.config.paths import Paths
from shadowclone.core.workspace import Workspace
from shadowclone.flows.context import using
from shadowclone.flows.fan_out import fan_out
from shadowclone.skills.maintenance.run import Maintenance
from shadowclone.tasks.maintain_skills import (
    MAINTENANCE,
    draft_skills,
    inspect_skills,
    review_skill,
)


@flow(name="maintain-skills", persist_result=False)
def maintain_skills() -> int:
    """Return the number of findings."""
    if maintenance := MAINTENANCE.get(None):
        return _run(maintenance)
    with Workspace(Paths(os.environ), known_names) as workspace:
        return maintain_unattended(workspace, _run)


def _run(maintenance: Maintenance) -> int:
    with using(MAINTENANCE, maintenance):
        findings = inspect_skills()
        draft_skills()
        if maintenance.caller:
            fan_out(review_skill, len(maintenance.reviews), maintenance.caller)
    return findings
