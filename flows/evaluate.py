"""The flow behind `eval`. It needs approval each time, and so has no deployment."""

from prefect import flow

from shadowclone.flows.fan_out import fan_out
from shadowclone.tasks.evaluate import EVALUATION, cast_vote, run_trial


@flow(name="evaluate", persist_result=False)
def evaluate() -> int:
    """Return the number of votes cast."""
    evaluation = EVALUATION.get()
    for number in range(len(evaluation.design.slots)):
        run_trial(number)
    ballots = evaluation.open_voting()
    return sum(fan_out(cast_vote, ballots, evaluation.caller)) if evaluation.caller else 0
