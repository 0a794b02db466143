"""The flow behind `eval`. It needs approval each time, so it has no deployment."""

if __name__ == "__main__":  # Before Prefect is imported, since it then reads the user's settings.
    from shadowclone.flows.by_hand import run_command

    run_command("eval")

from prefect import flow
from prefect.futures import PrefectFuture

from shadowclone.core.errors import UnsuccessfulError, UserError
from shadowclone.dispatch import folders
from shadowclone.engine.caller import Caller
from shadowclone.flows.fan_out import count_calls, fan_out
from shadowclone.flows.recording import Counts, RecordedRun, recorded_run
from shadowclone.measure.evaluation.approval import Panel
from shadowclone.measure.evaluation.judge import judging_caller
from shadowclone.measure.evaluation.store import Evaluation, evaluations_of
from shadowclone.measure.evaluation.trials import place_of
from shadowclone.models.calls import Outcome
from shadowclone.tasks.evaluate import cast_vote, run_trial
from shadowclone.tasks.step import Failure

_FAILURES_IN_A_ROW = 3


@flow(name="evaluate", persist_result=False)
def evaluate(evaluation_id: str | None = None) -> Counts:
    """Run the trials that an approved evaluation lacks, and then have the judge vote on them.

    Args:
        evaluation_id: The evaluation. By default, the latest.
    """
    with recorded_run("evaluate") as run:
        evaluation, panel = evaluations_of(run.workspace).find(evaluation_id), run.prepared
        if not isinstance(panel, Panel) or panel.evaluation_id != evaluation.design.id:
            raise UserError("This needs your approval. Run: shadowclone eval --resume")
        with folders.holding(evaluation.folder):
            failed_trial = _run_trials(run, evaluation, panel)
            caller = _cast_votes(run, evaluation, panel)
        if not evaluation.is_complete():
            reached = caller.limit and f"Reached {caller.limit}."
            trouble = caller.stop or caller.last_failure or reached or failed_trial
            raise UnsuccessfulError(trouble or "It is unfinished.")
        if set(caller.outcomes) == {Outcome.UNREADABLE}:
            raise UnsuccessfulError(
                "Every reply of the judge was unreadable. Try another --judge or --judge-model."
            )
    return run.counts


def _run_trials(run: RecordedRun, evaluation: Evaluation, panel: Panel) -> str | None:
    """Run them in their order, unless several fail in a row. Return why the last failure did."""
    design, in_a_row, reason = evaluation.design, 0, None
    done = {number for number, trial in evaluation.trials().items() if trial.is_complete}
    run.counts.update({"Trials done earlier": len(done), "Trials run": 0, "Trials that failed": 0})
    for number in range(len(design.slots)):
        if number in done and not place_of(run.workspace.paths, design, number).exists():
            continue
        run.counts["Trials run"] += 1
        try:
            run_trial(run.workspace, run.user, evaluation, panel, number)
            in_a_row = 0
        except Failure as failure:
            run.counts["Trials that failed"] += 1
            in_a_row, reason = in_a_row + 1, str(failure)
            if not failure.is_unsuccessful or in_a_row >= _FAILURES_IN_A_ROW:
                raise
    return reason


def _cast_votes(run: RecordedRun, evaluation: Evaluation, panel: Panel) -> Caller:
    missing = evaluation.missing_votes()
    caller = judging_caller(run.workspace, evaluation.design, panel.judge, len(missing))

    def submit(ballot: int) -> PrefectFuture[int]:
        run.user.narrate(f"Vote {ballot + 1} of {len(missing)}")
        return cast_vote.submit(evaluation, caller, *missing[ballot])

    run.counts["Votes cast"] = fan_out(submit, range(len(missing)), caller)
    count_calls(run.counts, caller)
    return caller
