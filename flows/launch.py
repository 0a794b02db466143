"""Runs flows for the command line. Prefect is imported only once its environment is sealed."""

from typing import TYPE_CHECKING

from shadowclone.core.progress import Progress, no_progress
from shadowclone.core.workspace import Workspace
from shadowclone.flows.context import using
from shadowclone.flows.runtime import prefect_running
from shadowclone.learn.mirror import Mirror
from shadowclone.learn.pipeline import start_learning

if TYPE_CHECKING:
    from shadowclone.dispatch.run import Run
    from shadowclone.learn.distill.distillation import Distillation
    from shadowclone.measure.evaluation.run import Evaluation
    from shadowclone.skills.maintenance.run import Maintenance


def _start_prefect(workspace: Workspace) -> None:
    """Once for the command, when its first flow has work. It stops with the workspace."""
    workspace.make_state_folder()
    workspace.resources.enter_context(prefect_running(workspace.paths.prefect))


def learn(workspace: Workspace, rebuild: bool = False, progress: Progress = no_progress) -> Mirror:
    with start_learning(workspace, rebuild, progress) as learning:
        if learning.has_work:
            progress("Starting", 0, 1)
            _start_prefect(workspace)
            from shadowclone.flows.observe import observe
            from shadowclone.tasks.observe import LEARNING

            with using(LEARNING, learning):
                observe()
        return learning.mirror()


def distill(distillation: "Distillation") -> int:
    _start_prefect(distillation.workspace)
    from shadowclone.flows.distill import distill
    from shadowclone.tasks.distill import DISTILLATION

    with using(DISTILLATION, distillation):
        return distill()


def maintain_skills(maintenance: "Maintenance") -> int:
    _start_prefect(maintenance.workspace)
    from shadowclone.flows.maintain_skills import maintain_skills
    from shadowclone.tasks.maintain_skills import MAINTENANCE

    with using(MAINTENANCE, maintenance):
        return maintain_skills()


def dispatch(run: "Run") -> int:
    with run.recording():
        _start_prefect(run.workspace)
        from shadowclone.flows.dispatch import dispatch
        from shadowclone.tasks.dispatch import RUN

        with using(RUN, run):
            return dispatch()


def evaluate(evaluation: "Evaluation") -> int:
    _start_prefect(evaluation.workspace)
    from shadowclone.flows.evaluate import evaluate
    from shadowclone.tasks.evaluate import EVALUATION

    with using(EVALUATION, evaluation):
        return evaluate()
