"""Rescreens traces, receipts and evaluations."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from shadowclone.agents.protocols.coder import PROMPT_FILE
from shadowclone.core.config.paths import Paths
from shadowclone.core.errors import UserError
from shadowclone.core.redact.secrets import redact
from shadowclone.core.revisions.files import replace_file
from shadowclone.dispatch import folders, receipt
from shadowclone.measure.evaluation.records import FILE, Records, all_records
from shadowclone.measure.evaluation.rubric import digest_of
from shadowclone.measure.replay.trace import load_trace
from shadowclone.transcripts.index.purge import traces_made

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


def rescreen_runs(paths: Paths) -> bool:
    """Return False if one is still running, and would write its old text back."""
    evaluations = {records.folder for records in all_records(paths)}
    is_done = True
    for folder in (*folders.folders_in(paths.runs, receipt.FILE), *evaluations):
        try:
            with folders.holding(folder):
                for pattern in (receipt.FILE, "[0-9]*/trial.json", "[0-9]*/vote-*.json"):
                    for file in folder.glob(pattern):
                        _rescreen_record(file)
                # A run that was killed leaves its copy of the profile.
                for pattern in (PROMPT_FILE, f"[0-9]*/{PROMPT_FILE}"):
                    for file in folder.glob(pattern):
                        file.unlink()
                if folder in evaluations:
                    _rescreen_design(Records(folder))
        except folders.BusyError:
            is_done = False
    return is_done


def _rescreen_record(file: Path) -> None:
    with suppress(UserError):
        record = folders.load(file, dict[str, Any])
        if (safe := _redacted(record, "")) != record:
            folders.save(file, safe)


def _redacted(value: object, key: str) -> object:
    if isinstance(value, dict):
        return {name: _redacted(each, name) for name, each in value.items()}
    if isinstance(value, list):
        return [_redacted(each, key) for each in value]
    return redact(value) if isinstance(value, str) and key in _TEXTS else value


def _rescreen_design(records: Records) -> None:
    """Its tasks stay as the user typed them: a resume needs them, and they are shown redacted."""
    with suppress(UserError):
        design = records.design()
        before, digest = msgspec.json.encode(design), digest_of(design.rubric)
        design.guidance = "\n".join(map(redact, design.guidance.split("\n")))
        for criterion in design.rubric:
            criterion.text = redact(criterion.text)
        if digest == design.rubric_sha256:
            design.rubric_sha256 = digest_of(design.rubric)
        if msgspec.json.encode(design) != before:
            folders.save(records.folder / FILE, design)
