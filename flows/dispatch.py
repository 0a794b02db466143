"""The flow behind `run`. It needs approval each time, and so has no deployment."""

from prefect import flow

from shadowclone.tasks.dispatch import prepare_worktree, run_agent, run_check


@flow(name="dispatch", persist_result=False)
def dispatch() -> int:
    """Return the number of files changed."""
    prepare_worktree()
    changed = run_agent()
    run_check()
    return changed
