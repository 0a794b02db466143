"""Keeps a run's status true however it ends, and removes runs that are no longer wanted."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from shadowclone.core.storage import StorageError
from shadowclone.core.user import User
from shadowclone.dispatch import folders
from shadowclone.dispatch.receipt import RUNNING, Receipt
from shadowclone.dispatch.sandbox import require_sandbox
from shadowclone.dispatch.store import RunStore


def resumable_run(runs: RunStore, key: str | None) -> Receipt:
    """Return an earlier run whose check can be run again, or refuse."""
    receipt = runs.find(key)
    require_sandbox(runs.paths)
    with folders.holding(receipt.folder(runs.paths)):
        receipt.present_tree(runs.paths)  # Refuses a worktree that was never whole.
    return receipt


@contextmanager
def running(runs: RunStore, run_id: str, new: Receipt | None = None) -> Iterator[None]:
    """Hold a run's lock with its status at `running`, and then record how it ended."""
    with folders.holding(runs.paths.runs / run_id):
        receipt = new or runs.load(run_id)
        earlier, receipt.status = receipt.status, RUNNING
        runs.save(receipt)
        try:
            yield
        except Exception as error:
            # On a full disk this fails too, and would hide the cause. It then shows as killed.
            with suppress(OSError, StorageError):
                _end_early(runs, run_id, "failed", f"It failed ({error})")
            raise
        except BaseException:
            _end_early(runs, run_id, "interrupted", "It was interrupted")
            raise
        receipt = runs.load(run_id)
        receipt.status = receipt.agent_outcome or ("failed" if earlier == RUNNING else earlier)
        receipt.detail = "" if receipt.status == "finished" else receipt.detail
        runs.save(receipt)


def clean_runs(runs: RunStore, user: User, key: str | None) -> int:
    """Remove one run, or all that hold no uncommitted work. Return how many have gone."""
    removed = 0
    for receipt in [runs.find(key)] if key else runs.receipts():
        if receipt.status == RUNNING and not key:
            continue
        with folders.holding(receipt.folder(runs.paths)):
            if receipt.has_uncommitted_work(runs.paths):
                if not key:
                    user.say(f"Kept for its uncommitted work: shadowclone runs clean {receipt.id}")
                    continue
                user.approve(f"{receipt.id} holds uncommitted work. Discard it for good?")
            runs.remove(receipt)
            removed += 1
    for folder in () if key else runs.strays():
        user.say(f"Kept, since it has no receipt and may hold work: {runs.paths.shorten(folder)}")
    return removed


def _end_early(runs: RunStore, run_id: str, status: str, detail: str) -> None:
    receipt = runs.load(run_id)
    receipt.end_early(runs.paths, status, detail)
    runs.save(receipt)
