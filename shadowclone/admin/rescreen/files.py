"""Rescreens traces, receipts and evaluations."""

from contextlib import suppress
from functools import partial
from typing import TypeVar

import msgspec

from shadowclone.agents.protocols.coder import PROMPT_FILE
from shadowclone.core.config.paths import Paths
from shadowclone.core.errors import UserError
from shadowclone.core.redact.secrets import redact
from shadowclone.core.revisions.files import replace_file
from shadowclone.core.workspace import Workspace
from shadowclone.dispatch import folders
from shadowclone.dispatch.store import RunStore, runs_of
from shadowclone.measure.evaluation.rubric import digest_of
from shadowclone.measure.evaluation.store import Evaluation, evaluations_of
from shadowclone.measure.replay.trace import load_trace
from shadowclone.transcripts.index.purge import traces_made

T = TypeVar("T")

# The fields that were redacted when they were written. Others hold ids, paths and hashes.
_TEXTS = frozenset("task detail message denials commands command diff output reason".split())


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
    work = {workspace.paths.runs / each: partial(_rescreen_run, runs, each) for each in runs.ids()}
    work |= {each.folder: partial(_rescreen_evaluation, each) for each in store.evaluations()}
    for folder, rescreen in work.items():
        try:
            with folders.holding(folder):
                rescreen()
                # A run that was killed leaves its copy of the profile.
                for file in (*folder.glob(PROMPT_FILE), *folder.glob(f"[0-9]*/{PROMPT_FILE}")):
                    file.unlink()
        except folders.BusyError:
            is_done = False
    return is_done


def _rescreen_run(runs: RunStore, run_id: str) -> None:
    runs.save(_rescreened(runs.load(run_id)))


def _rescreen_evaluation(evaluation: Evaluation) -> None:
    """Rescreen all but its tasks. A resume needs them as typed, and they are shown redacted."""
    for number, trial in evaluation.trials().items():
        evaluation.save_trial(number, _rescreened(trial))
    for numbers, vote in evaluation.votes().items():
        evaluation.save_vote(*numbers, _rescreened(vote))
    design = evaluation.design
    was_intact = digest_of(design.rubric) == design.rubric_sha256
    design.guidance = "\n".join(map(redact, design.guidance.split("\n")))
    for criterion in design.rubric:
        criterion.text = redact(criterion.text)
    if was_intact:
        design.rubric_sha256 = digest_of(design.rubric)
    evaluation.save_design()


def _rescreened(record: T) -> T:
    return msgspec.convert(_redacted(msgspec.to_builtins(record), ""), type(record))


def _redacted(value: object, key: str) -> object:
    if isinstance(value, dict):
        return {name: _redacted(each, name) for name, each in value.items()}
    if isinstance(value, list):
        return [_redacted(each, key) for each in value]
    return redact(value) if isinstance(value, str) and key in _TEXTS else value
