"""Rescreens traces, receipts and evaluations."""

from contextlib import suppress
from functools import partial
from html import unescape
from pathlib import Path

import msgspec

from shadowclone.agents.protocols.coder import PROMPT_FILE
from shadowclone.core.config.paths import Paths
from shadowclone.core.errors import UserError
from shadowclone.core.redact.secrets import redact
from shadowclone.core.revisions.files import replace_file
from shadowclone.core.workspace import Workspace
from shadowclone.dispatch import folders
from shadowclone.dispatch.rows import redacted_again
from shadowclone.dispatch.store import RunStore, runs_of
from shadowclone.measure.evaluation.store import (
    PAGE_FILE,
    Evaluation,
    evaluations_of,
    redact_design,
)
from shadowclone.measure.replay.trace import load_trace
from shadowclone.transcripts.index.purge import traces_made


def rescreen_traces(paths: Paths) -> None:
    """Drop each command in which redaction now fires."""
    for path in traces_made(paths):
        with suppress(UserError):  # What cannot be loaded is never shown or replayed.
            trace, dropped = load_trace(path), 0
            for turn in (turn for session in trace.sessions for turn in session.turns):
                kept = [each for each in turn.commands if redact(each.command) == each.command]
                dropped += len(turn.commands) - len(kept)
                turn.commands = kept
            if dropped:
                replace_file(path, msgspec.json.encode(trace))


def rescreen_runs(workspace: Workspace) -> bool:
    """Rescreen receipts and evaluations. Return False if one is running and would write back."""
    runs, store = runs_of(workspace), evaluations_of(workspace)
    problems = (*runs.problems.values(), *store.problems.values())
    is_done = not any(isinstance(each, folders.BusyError) for each in problems)
    paths = workspace.paths
    work = {paths.runs.resolve() / each: partial(_rescreen_run, runs, each) for each in runs.ids()}
    work |= {each.folder: partial(_rescreen_evaluation, each) for each in store.evaluations()}
    # A folder may have no row. If it is imported later, its records are redacted then.
    others = (
        each.parent for top in (paths.runs, paths.evals) for each in top.resolve().glob("*/lock")
    )
    for folder in {*work, *others}:
        try:
            with folders.holding(folder):
                if folder in work:
                    work[folder]()
                drop_if_secret(folder / PAGE_FILE)
                # A run that was killed leaves its copy of the profile.
                for file in (*folder.glob(PROMPT_FILE), *folder.glob(f"[0-9]*/{PROMPT_FILE}")):
                    file.unlink()
        except folders.BusyError:
            is_done = False
    return is_done


def drop_if_secret(page: Path) -> None:
    """Delete a page that holds something to redact. Its command can write it again."""
    text = unescape(page.read_text(errors="replace")) if page.exists() else ""
    if redact(text) != text:
        page.unlink()


def _rescreen_run(runs: RunStore, run_id: str) -> None:
    runs.save(redacted_again(runs.load(run_id)))


def _rescreen_evaluation(evaluation: Evaluation) -> None:
    for number, trial in evaluation.trials().items():
        evaluation.save_trial(number, redacted_again(trial))
    for numbers, vote in evaluation.votes().items():
        evaluation.save_vote(*numbers, redacted_again(vote))
    redact_design(evaluation.design)
    evaluation.save_design()
