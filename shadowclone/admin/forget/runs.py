"""Takes forgotten words out of what runs and evaluations have recorded."""

import re

from shadowclone.core.config.paths import Paths
from shadowclone.core.errors import UserError
from shadowclone.core.redact.secrets import redact
from shadowclone.dispatch import folders
from shadowclone.dispatch.receipt import FILE, Receipt
from shadowclone.dispatch.worktree import remove_folder
from shadowclone.measure.evaluation.records import all_records


def purge_runs(paths: Paths, rule_ids: set[str], words: set[str]) -> list[str]:
    """Return why any of them may still quote a rule, as an agent's last message can."""
    problems = []
    longest_first = sorted(filter(None, words), key=len, reverse=True)
    quoted = re.compile("|".join(rf"(?<!\w){re.escape(w)}(?!\w)" for w in longest_first), re.I)
    for folder in folders.folders_in(paths.runs, FILE) if longest_first else ():
        try:
            with folders.holding(folder):
                receipt = folders.load(folder / FILE, Receipt)
                receipt.message, found = quoted.subn("[forgotten]", receipt.message)
                if found:
                    receipt.save(paths)
        except folders.BusyError:
            # It would only write its receipt back.
            problems.append(f"Run {folder.name} is still going. Let it end.")
        except UserError as error:
            problems.append(str(error))
    # An evaluation quotes its rules throughout, so it goes with any one of them. The rule may
    # have stayed, in other words than those that it was scored by.
    texts = set(map(redact, words))
    for records in all_records(paths):
        try:
            if any(each.id in rule_ids or each.text in texts for each in records.design().rubric):
                remove_folder(records.folder)
        except UserError as error:
            problems.append(str(error))
    return problems
