"""Runs flows for a command, once the user has approved what needs it.

Prefect is imported only after its environment is sealed, and only if there is work to do.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import StrEnum
from typing import TYPE_CHECKING

from shadowclone.core.errors import UnsuccessfulError
from shadowclone.core.health import OBSERVE, SYNC, record_success
from shadowclone.core.user import NOBODY, User
from shadowclone.core.workspace import Workspace
from shadowclone.engine.options import ModelOptions
from shadowclone.flows.handover import Handover, handing_over
from shadowclone.learn.backlog import open_backlog
from shadowclone.learn.mirror import Mirror, Render, build_mirror, save_mirror

if TYPE_CHECKING:
    from shadowclone.dispatch.assignment import Assignment
    from shadowclone.exchange.sync.approval import Exchange
    from shadowclone.learn.distill.distillation import Distillation
    from shadowclone.measure.evaluation.approval import Panel
    from shadowclone.skills.maintenance.checkup import Checkup


class Starter(StrEnum):
    """What started a run. It is the run's tag."""

    COMMAND = "command"
    MODULE = "python-module"
    SCHEDULE = "schedule"
    SESSION_END = "session-end"
    UI = "ui"


class Launcher:
    def __init__(
        self, workspace: Workspace, user: User = NOBODY, starter: Starter = Starter.COMMAND
    ) -> None:
        self._workspace, self._user, self._starter = workspace, user, starter

    def observe(
        self, rebuild: bool = False, always: bool = False, render: Render | None = None
    ) -> Mirror:
        """Learn from what is new. With nothing new it skips the flow, unless `always` is set.

        With `render`, a mirror is also saved for the next `learn`.
        """
        with open_backlog(self._workspace, rebuild) as backlog:
            unreadable = backlog.unreadable
            if backlog.has_work or always:
                with self.session(backlog):
                    from shadowclone.flows.observe import UNREADABLE, observe

                    unreadable = observe(rebuild)[UNREADABLE]
            else:
                record_success(self._workspace.paths, OBSERVE, self._workspace.clock())
            if render and not unreadable:
                save_mirror(self._workspace, backlog.inventory, render)
            return build_mirror(self._workspace, backlog.active_before, unreadable)

    def distill(self, options: ModelOptions, approved: "Distillation | None" = None) -> None:
        with self.session(approved):
            from shadowclone.flows.distill import distill

            distill(*options)

    def maintain_skills(
        self, options: ModelOptions | None, approved: "Checkup | None" = None
    ) -> None:
        """Check the skills. With no options, no model is called."""
        with self.session(approved):
            from shadowclone.flows.maintain_skills import maintain_skills

            maintain_skills(False) if options is None else maintain_skills(True, *options)

    def sync(self, approved: "Exchange | None" = None) -> None:
        """Sync with the remotes. If a prepared exchange has nothing to do, the flow is skipped."""
        if approved and not (approved.due or approved.failures):
            record_success(self._workspace.paths, SYNC, self._workspace.clock())
        else:
            with self.session(approved):
                from shadowclone.flows.sync import sync

                sync()

    def dispatch(self, run_id: str, approved: "Assignment | None" = None) -> None:
        """Do a run, or check an earlier one again. How it came out is in its receipt."""
        with suppress(UnsuccessfulError), self.session(approved):
            from shadowclone.flows.dispatch import dispatch

            dispatch(run_id)

    def evaluate(self, approved: "Panel") -> None:
        with self.session(approved):
            from shadowclone.flows.evaluate import evaluate

            evaluate(approved.evaluation_id)

    @contextmanager
    def session(self, prepared: object = None) -> Iterator[None]:
        """Import and call flows inside this. Prefect starts once, and stops with the workspace."""
        from shadowclone.flows.runtime import prefect_running

        workspace = self._workspace
        workspace.make_state_folder()
        with self._user.progress() as progress:
            progress("Starting", 0, 1)
            workspace.resources.enter_context(prefect_running(workspace.paths.prefect))
        from prefect import tags

        from shadowclone.tasks.step import Failure

        try:
            with tags(self._starter.value), handing_over(Handover(workspace, self._user, prepared)):
                yield
        except Failure as failure:
            raise failure.shown from None
