"""The flow behind `learn`."""

if __name__ == "__main__":  # Before Prefect is imported, since it then reads the user's settings.
    from shadowclone.flows.by_hand import run_command

    run_command("flow", "observe")

from functools import partial

from prefect import flow

from shadowclone.core.progress import Progress
from shadowclone.flows.recording import Counts, RecordedRun, recorded_run
from shadowclone.learn.backlog import Backlog, MessageQueue, open_backlog
from shadowclone.tasks.observe import (
    compare_messages,
    find_signals,
    index_batch,
    settle_index,
    update_rules,
)

UNREADABLE = "Transcripts that could not be read"


@flow(name="observe", persist_result=False)
def observe(rebuild: bool = False) -> Counts:
    """Index new transcript lines, then update the rules that they bear on.

    Args:
        rebuild: Read every transcript again. Rules are kept.
    """
    with recorded_run("observe") as run, run.user.progress() as progress:
        workspace, counts = run.workspace, run.counts
        backlog = run.plan(Backlog, partial(open_backlog, rebuild=rebuild))
        counts.update({"Transcripts read": 0, UNREADABLE: backlog.unreadable, "Events": 0})
        for number in range(batches := len(backlog.readings.batches)):
            read, unreadable, events = index_batch(workspace.database, backlog, number)
            counts.update({"Transcripts read": read, UNREADABLE: unreadable, "Events": events})
            progress("Reading transcripts", number + 1, batches)
        settle_index(workspace, backlog)
        _judge_messages(run, backlog, progress, again=False)
        compare_messages(workspace.database)
        missed = _judge_messages(run, backlog, progress, again=True)
        counts["Active rules"] = update_rules(workspace, backlog.is_upgrade, not missed)
    return counts


def _judge_messages(run: RecordedRun, backlog: Backlog, progress: Progress, again: bool) -> int:
    """Judge every message that waits for it, and return how many could not be read."""
    database, missed = run.workspace.database, 0
    queue = MessageQueue(database, backlog.pool, run.workspace.clock())
    for number in range(len(queue.batches)):
        judged, unreadable, _ = find_signals(database, queue, number, again)
        run.counts["Messages judged again" if again else "Messages judged"] += judged
        missed += unreadable
        progress("Finding steering", number + 1, len(queue.batches))
    return missed
