"""The flow behind `run` and `runs resume`. It needs approval each time, so it has no deployment."""

if __name__ == "__main__":  # Before Prefect is imported, since it then reads the user's settings.
    from shadowclone.flows.by_hand import run_command

    run_command("run")

from prefect import flow

from shadowclone.dispatch.assignment import Assignment
from shadowclone.dispatch.lifecycle import resumable_run, running
from shadowclone.dispatch.store import runs_of
from shadowclone.flows.recording import Counts, recorded_run
from shadowclone.tasks.dispatch import list_changes, prepare_worktree, run_agent, run_check
from shadowclone.tasks.step import going_on, raising_failures


@flow(name="dispatch", persist_result=False)
def dispatch(run_id: str | None = None) -> Counts:
    """Have an agent do an approved task, and check its work. For an earlier run, only check.

    Args:
        run_id: The run. By default, the latest.
    """
    with recorded_run("dispatch") as run:
        workspace, runs = run.workspace, runs_of(run.workspace)
        assignment = run.prepared if isinstance(run.prepared, Assignment) else None
        receipt = assignment.receipt if assignment else resumable_run(runs, run_id)
        check = receipt.repository.settings(workspace.paths).check
        run.counts.update(
            {"Rules given": len(receipt.rule_ids), "Skills given": len(receipt.skills)}
        )
        with running(runs, receipt.id, receipt if assignment else None), raising_failures():
            if assignment:
                prepare_worktree(runs, receipt.id, assignment)
                with going_on():
                    run_agent(workspace, run.user, receipt.id, assignment)
            run.counts["Files changed"] = list_changes(runs, receipt.id)
            if check:
                with going_on():
                    run_check(workspace, run.user, receipt.id, check)
        runs.load(receipt.id).require_success()
    return run.counts
