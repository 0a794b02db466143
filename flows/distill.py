"""The flow behind `learn --deep`."""

if __name__ == "__main__":  # Before Prefect is imported, since it then reads the user's settings.
    from shadowclone.flows.by_hand import run_command

    run_command("flow", "distill")

from functools import partial

from prefect import flow

from shadowclone.admin.unattended import standing_distillation
from shadowclone.engine.options import ModelOptions
from shadowclone.flows.fan_out import count_calls, fan_out
from shadowclone.flows.recording import Counts, recorded_run
from shadowclone.learn.distill.distillation import Distillation
from shadowclone.tasks.distill import adopt_lessons, distill_batch


@flow(name="distill", persist_result=False)
def distill(
    engine: str | None = None,
    model: str | None = None,
    max_calls: int | None = None,
    max_minutes: float | None = None,
    max_usd: float | None = None,
) -> Counts:
    """Send the most promising messages to a model, and store the preferences that it finds.

    Args:
        engine: Without approval at a terminal, only the engine that has standing consent.
        model: A model other than the engine's usual one. It needs approval at a terminal.
        max_calls: The most calls to make. No limit can raise the daily budget.
        max_minutes: The most time to spend on calls.
        max_usd: The most to spend, where the engine reports its cost.
    """
    options = ModelOptions(engine, model, max_calls, max_minutes, max_usd)
    with recorded_run("distill") as run, run.user.progress() as progress:
        distillation = run.plan(Distillation, partial(standing_distillation, options=options))
        caller, batches = distillation.caller, len(distillation.batches)
        progress("Distilling", 0, batches)
        run.counts["Evidence found"] = fan_out(
            lambda number: distill_batch.submit(run.workspace.database, distillation, number),
            batches,
            caller,
            lambda done: progress("Distilling", done, batches),
        )
        count_calls(run.counts, caller)
        run.counts["Messages left"] = distillation.moments_left
        if batches and caller.budget.unattended:
            adopt_lessons(run.workspace, distillation)
        caller.require_success()
    return run.counts
