"""Runs flows for the command line. Prefect is imported only once its environment is sealed."""

from shadowclone.flows.context import using
from shadowclone.flows.runtime import prefect_running
from shadowclone.learning import start_learning
from shadowclone.profile.mirror import Mirror
from shadowclone.progress import Progress, no_progress
from shadowclone.workspace import Workspace


def learn(workspace: Workspace, rebuild: bool = False, progress: Progress = no_progress) -> Mirror:
    with start_learning(workspace, rebuild, progress) as learning:
        if learning.has_work:
            progress("Starting", 0, 1)
            with prefect_running(workspace.paths.prefect):
                from shadowclone.flows.observe import observe
                from shadowclone.tasks.observe import LEARNING

                with using(LEARNING, learning):
                    observe()
        return learning.mirror()
