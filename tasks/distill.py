"""The tasks of the distill flow. Each stores what it has paid for before it ends."""

from shadowclone.core.notices import RULES, leave_notice
from shadowclone.core.workspace import Workspace
from shadowclone.learn.distill.adoption import (
    leave_to_user,
    preview,
    sweeping_owners,
    take_amendments,
)
from shadowclone.learn.distill.distillation import Distillation
from shadowclone.tasks.step import step

_HELD = (
    "A model proposed to retire most of your learned rules for one owner, so that was not applied. "
    "To see it and decide, run at a terminal: shadowclone learn --deep"
)


@step(lambda distillation, number, **_: f"{number + 1} of {len(distillation.readings)}")
def read_batch(distillation: Distillation, number: int) -> int:
    """Have a model read one batch of messages, and return the number of observations."""
    return distillation.read(number)


@step(lambda number, **_: str(number + 1))
def consolidate(distillation: Distillation, number: int) -> int:
    """Have a model consolidate one owner's new entries, and return the number of amendments."""
    return distillation.consolidate(number)


@step()
def adopt_amendments(workspace: Workspace) -> int:
    """Apply the amendments that need nobody's eye, and return how many those are."""
    changes = [each for each in preview(workspace) if not each.needs_user]
    if sweeping := sweeping_owners(workspace, changes, unattended=True):
        leave_to_user(workspace, [each.amendment for each in changes if each.owner in sweeping])
        leave_notice(workspace.paths, RULES, _HELD)
    taken = [each.amendment for each in changes if each.owner not in sweeping]
    take_amendments(workspace, taken)
    return len(taken)
