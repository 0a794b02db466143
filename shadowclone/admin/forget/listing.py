"""Lists what `forget --all` would remove. It opens neither the config nor the database."""

import os
from collections.abc import Callable, Iterator

import msgspec

from shadowclone.admin.schedule.control import read_schedule
from shadowclone.core.config.paths import Paths
from shadowclone.core.errors import UserError
from shadowclone.core.labels import count
from shadowclone.deliver.installs.records import read_installs
from shadowclone.skills.library.removal import preview_detaching


def list_losses(paths: Paths) -> list[str]:
    """Return the lines to show, each section under its heading."""
    sections: dict[str, Callable[[Paths], Iterator[str]]] = {
        f"To be deleted from {paths.shorten(paths.state)}": _state,
        "To be uninstalled": _installs,
        "Skills": _skills,
    }
    lines = []
    for heading, describe in sections.items():
        found: list[str] = []
        try:
            found.extend(describe(paths))
        except (UserError, OSError, msgspec.DecodeError) as error:
            found.append(f"This list is incomplete. {error}")
        lines += [heading, *(f"  {line}" for line in found)] if found else []
    return lines


def count_worktrees(paths: Paths) -> int:
    return len(list(paths.runs.glob("*/work")))


def _state(paths: Paths) -> Iterator[str]:
    files = count(len(list(paths.profile.rglob("*.md"))), "file")
    work = count_worktrees(paths)
    described = {
        paths.profile: f"Your profile ({files}), with its rules and guards",
        paths.config: "Your consent, exclusions and settings",
        paths.database: "The index, quotes, waiting rules, receipts and the history that undo uses",
        paths.skills: "The library of skills",
        paths.runs: f"Runs{f', with any uncommitted work in {work:,} of them' if work else ''}",
        paths.evals: "Evaluations",
        paths.traces: "Traces",
        paths.report: "The report",
    }
    for path, description in described.items():
        if path.is_symlink():
            yield f"The link {path.name}, but not what it leads to"
        elif os.path.exists(path):
            yield description


def _installs(paths: Paths) -> Iterator[str]:
    for install in read_installs(paths):
        files = ", ".join(map(paths.shorten, install.files))
        yield f"{install.agent}: our lines in {files}" if files else install.agent
    if schedule := read_schedule(paths):
        yield f"The schedule in {schedule.scheduler}"


def _skills(paths: Paths) -> Iterator[str]:
    for fate in preview_detaching(paths):
        going, staying = (
            ", ".join(paths.shorten(place.parent) for place in places)
            for places in (fate.going, fate.staying)
        )
        parts = [f"stays in {staying}"] if staying else []
        parts += ["is kept in ~/shadowclone-skills"] * fate.is_moved
        if not parts:
            yield f"{fate.name}: is deleted{f' from {going}' if going else ''}"
        else:
            yield f"{fate.name}: {'; '.join(parts)}{f'; goes from {going}' if going else ''}"
