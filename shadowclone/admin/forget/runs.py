"""Takes forgotten words out of what runs and evaluations have recorded."""

import re

from shadowclone.core.redact.secrets import redact
from shadowclone.core.workspace import Workspace
from shadowclone.dispatch import folders
from shadowclone.dispatch.store import runs_of
from shadowclone.measure.evaluation.store import evaluations_of


def purge_runs(workspace: Workspace, rule_ids: set[str], words: set[str]) -> list[str]:
    """Purge receipts and evaluations, and return why any of them may still quote a rule."""
    runs, store = runs_of(workspace), evaluations_of(workspace)
    problems = [str(each) for each in store.problems.values()]
    if longest_first := sorted(filter(None, words), key=len, reverse=True):
        problems += map(str, runs.problems.values())
        quoted = re.compile("|".join(rf"(?<!\w){re.escape(w)}(?!\w)" for w in longest_first), re.I)
        for run_id in runs.ids():
            try:
                with folders.holding(workspace.paths.runs / run_id):
                    receipt = runs.load(run_id)
                    receipt.message, found = quoted.subn("[forgotten]", receipt.message)
                    if found:
                        runs.save(receipt)
            except folders.BusyError:
                # It would only write its receipt back.
                problems.append(f"Run {run_id} is still going. Let it end.")
    # An evaluation quotes its rules throughout, so it goes with any one of them. The rule may
    # have stayed, in other words than those that it was scored by.
    texts = set(map(redact, words))
    for evaluation in store.evaluations():
        if any(each.id in rule_ids or each.text in texts for each in evaluation.design.rubric):
            evaluation.remove()
    return problems
