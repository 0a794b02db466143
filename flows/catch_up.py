"""One unattended round of every flow that has consent."""

from filelock import FileLock, Timeout

from shadowclone.admin.unattended import (
    bounded,
    reporting,
    standing_checkup,
    standing_distillation,
)
from shadowclone.core import notes
from shadowclone.core.workspace import Workspace
from shadowclone.engine.options import ModelOptions
from shadowclone.flows.launch import Launcher, Starter
from shadowclone.transcripts.sources import ADAPTERS

_ROUNDS = 3


def catch_up(workspace: Workspace) -> bool:
    """Run what has standing consent, unless a worker is at it. Return whether all went well."""
    if not workspace.paths.state.is_dir():
        return True
    workspace.make_state_folder()
    try:
        with FileLock(workspace.paths.locks / "worker", timeout=0.5), bounded():
            for _ in range(_ROUNDS):
                ended = dict(notes.read(workspace.paths, notes.ENDED))
                _round(workspace, Starter.SESSION_END if ended else Starter.SCHEDULE)
                for path, note in notes.read(workspace.paths, notes.ENDED):
                    if ended.get(path) == note:
                        path.unlink()
                if not any(notes.read(workspace.paths, notes.ENDED)):
                    break
    except Timeout:
        return True
    faults = notes.read(workspace.paths, notes.FAULT)
    return all(note["agent"] != notes.UNATTENDED for _, note in faults)


def _round(workspace: Workspace, starter: Starter) -> None:
    launcher = Launcher(workspace, starter=starter)
    with reporting(workspace, "learn"):
        consent = workspace.consent
        if not (consent.standing.skills and consent.sources.isdisjoint(ADAPTERS)):
            launcher.observe()
    with reporting(workspace, "distill"):
        if workspace.consent.standing.distill:
            with standing_distillation(workspace, ModelOptions()) as distillation:
                if distillation.has_work:
                    launcher.distill(ModelOptions(), distillation)
    with reporting(workspace, "skills"):
        if workspace.consent.standing.skills:
            options = ModelOptions() if workspace.consent.standing.maintain else None
            with standing_checkup(workspace, options) as checkup:
                if checkup.has_work:
                    launcher.maintain_skills(options, checkup)
                checkup.require_success()
