"""The tasks of the maintain-skills flow."""

from contextvars import ContextVar

from shadowclone.skills.maintenance.run import Maintenance
from shadowclone.tasks.step import step

MAINTENANCE: ContextVar[Maintenance] = ContextVar("maintenance")


@step
def inspect_skills() -> int:
    return MAINTENANCE.get().inspect()


@step
def draft_skills() -> int:
    return MAINTENANCE.get().draft()


@step
def review_skill(number: int) -> int:
    return MAINTENANCE.get().review(number)
