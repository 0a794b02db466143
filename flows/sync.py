"""The flow behind `sync`."""

if __name__ == "__main__":  # Before Prefect is imported, since it then reads the user's settings.
    from shadowclone.flows.by_hand import run_command

    run_command("flow", "sync")

from prefect import flow

from shadowclone.core.errors import UnsuccessfulError, UserError
from shadowclone.exchange.sync.approval import Exchange, standing_exchange
from shadowclone.exchange.sync.link import Link
from shadowclone.flows.recording import Counts, recorded_run
from shadowclone.tasks.step import Failure
from shadowclone.tasks.sync import merge_rules, push_rules

_ROUNDS = 5


@flow(name="sync", persist_result=False)
def sync() -> Counts:
    """Exchange active rules and rejections with the user's other machines, through git."""
    with recorded_run("sync") as run:
        exchange = run.plan(Exchange, standing_exchange)
        for link in exchange.due:
            try:
                _sync_with(link, run.counts)
            except Failure as failure:
                if not isinstance(failure.shown, UserError):
                    raise
                exchange.failures.append(failure.shown)
        exchange.require_success()
    return run.counts


def _sync_with(link: Link, counts: Counts) -> None:
    for _ in range(_ROUNDS):
        counts["Rules received"] += merge_rules(link)
        if (sent := push_rules(link)) is not None:
            counts["Rules sent"] += sent
            return
    reason = "Other machines kept pushing first. Your changes wait here for the next sync."
    raise Failure(reason, UnsuccessfulError(reason))
