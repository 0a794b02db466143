"""Takes forgotten rules and their words out of all that has quoted them."""

import json
import shutil

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from shadowclone.admin.forget.revisions import earlier_wordings, purge_revisions
from shadowclone.admin.forget.runs import purge_runs
from shadowclone.agents.protocols.coder import PROMPT_FILE
from shadowclone.core.errors import UserError
from shadowclone.core.workspace import Workspace
from shadowclone.measure.evaluation.store import PAGE_FILE
from shadowclone.models.marks import UNSCRUBBED, Mark, get_mark, set_mark
from shadowclone.models.rules import Rule

_DUE = "forgetting"


def mark_for_purging(session: Session, rule_ids: set[str], words: set[str]) -> None:
    """Note what is to be purged, as its evidence goes: a second try could not work it out."""
    due_ids, due_words = _due(session)
    set_mark(session, _DUE, json.dumps([sorted(due_ids | rule_ids), sorted(due_words | words)]))


def purge_marked(workspace: Workspace) -> None:
    """Purge what this `forget` has marked, and any earlier one that was cut off."""
    with workspace.database.read() as session:
        rule_ids, words = _due(session)
        words.update(earlier_wordings(session, rule_ids))
        words -= set(session.scalars(select(Rule.text)))
    paths = workspace.paths
    problems = purge_runs(workspace, rule_ids, words)
    pages = (paths.report, *paths.evals.glob(f"*/{PAGE_FILE}"))
    for copy in (*pages, *paths.runs.glob(f"*/{PROMPT_FILE}"), *paths.drafts.glob("*/*")):
        copy.unlink(missing_ok=True)
    for folder in (paths.hook_cache, paths.clones):
        shutil.rmtree(folder, ignore_errors=True)
    if problems:
        with workspace.database.write() as session:
            mark_for_purging(session, rule_ids, words)  # The earlier wordings are about to go.
    purge_revisions(workspace, rule_ids, words)
    with workspace.database.write() as session:
        if not problems:
            session.execute(delete(Mark).filter_by(name=_DUE))
        set_mark(session, UNSCRUBBED, "")
    workspace.database.scrub()
    if problems:
        raise UserError(f"{problems[0]} Then run this again. All else is forgotten.")


def _due(session: Session) -> tuple[set[str], set[str]]:
    rule_ids, words = json.loads(get_mark(session, _DUE) or "[[], []]")
    return set(rule_ids), set(words)
