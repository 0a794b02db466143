"""One unattended round of every flow that has consent."""

from filelock import FileLock, Timeout

from shadowclone.admin.unattended import bounded, distill_unattended, maintain_unattended, reporting
from shadowclone.core import notes
from shadowclone.core.workspace import Workspace
from shadowclone.flows import launch
from shadowclone.transcripts.sources import ADAPTERS

_ROUNDS = 3


def catch_up(workspace: Workspace) -> bool:
    """Return whether all went well. If a worker is at it already, there is nothing to do."""
    if not workspace.paths.state.is_dir():
        return True
    workspace.make_state_folder()
    try:
        with FileLock(workspace.paths.locks / "worker", timeout=0.5), bounded():
            for _ in range(_ROUNDS):
                ended = dict(notes.read(workspace.paths, notes.ENDED))
                _round(workspace)
                for path, note in notes.read(workspace.paths, notes.ENDED):
                    if ended.get(path) == note:
                        path.unlink()
                if not any(notes.read(workspace.paths, notes.ENDED)):
                    break
    except Timeout:
        return True
    faults = notes.read(workspace.paths, notes.FAULT)
    return all(note["agent"] != notes.UNATTENDED for _, note in faults)


def _round(workspace: Workspace) -> None:
    with reporting(workspace, "learn"):
        consent = workspace.consent
        if not (consent.standing.skills and consent.sources.isdisjoint(ADAPTERS)):
            launch.learn(workspace)
    with reporting(workspace, "distill"):
        if workspace.consent.standing.distill:
            distill_unattended(workspace, launch.distill)
    with reporting(workspace, "skills"):
        if workspace.consent.standing.skills:
            maintain_unattended(workspace, launch.maintain_skills)
