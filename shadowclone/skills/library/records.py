"""Stores what is known of each skill, as files, so that `undo` reverses it with the rest."""

from pathlib import Path
from typing import Literal, TypeVar

import msgspec
from sqlalchemy import select
from sqlalchemy.orm import Session

from shadowclone.core.config.paths import Paths
from shadowclone.core.errors import UserError
from shadowclone.core.revisions.files import read_exact
from shadowclone.core.revisions.plan import Change, Plan
from shadowclone.core.scope import names
from shadowclone.deliver.installs.records import Footprint
from shadowclone.models.proposals import Proposal, ProposalStatus
from shadowclone.skills.library.merge import MergeBase
from shadowclone.skills.library.tree import Tree, read_entry

T = TypeVar("T")
Presence = Literal["present", "deleted", "dropped"]
"""A dropped copy is not written again. Release 0.1 wrote `deleted` while it awaited an answer."""


class SkillCopy(msgspec.Struct, omit_defaults=True):
    """The record of one copy of a skill."""

    presence: Presence = "present"
    spare: bool = False
    """Whether we made it."""
    made: int = 0
    """How many of the folders above it we made too."""
    edited: bool = False
    inode: int = 0
    """The inode of the user's own folder. It tells a move onto a copy of ours from a deletion."""


class SkillRecord(msgspec.Struct, omit_defaults=True):
    scope: str = names.GLOBAL
    copies: dict[str, SkillCopy] = {}
    base: dict[str, MergeBase] = {}
    excludes: dict[str, Footprint] = {}
    """What we added to each of git's exclude files, by its path."""
    is_ours: bool = False
    """Whether we generated it, and the user has never edited it."""
    modes: dict[str, int] = {}
    """The permissions of each file and folder in the user's own copies, as last synced."""
    links: dict[str, str] = {}
    """Where each credential and dependency really stands. A link to there is ours."""


def recorded_names(paths: Paths) -> set[str]:
    return {path.stem for path in paths.skill_records.glob("*.json")}


def record_file(paths: Paths, name: str) -> Path:
    return paths.skill_records.resolve() / f"{name}.json"


def decoded(content: bytes | None) -> SkillRecord | None:
    """Return the record in a stored version of its file, unless that is damaged."""
    try:
        return msgspec.json.decode(content or b"", type=SkillRecord)
    except msgspec.DecodeError:
        return None


def read_record(paths: Paths, name: str) -> SkillRecord | None:
    return load(record_file(paths, name), SkillRecord)


def base_folder(paths: Paths, name: str) -> Path:
    return paths.skill_records.resolve() / f"{name}.base"


def base_texts(paths: Paths, name: str) -> Tree:
    """Return a skill's text files as they were last synced, by digest."""
    folder = base_folder(paths, name)
    digests = (file.name for file in folder.glob("[0-9a-f]" * 64))
    return {digest: entry for digest in digests if (entry := read_entry(folder, digest))}


def load(path: Path, form: type[T]) -> T | None:
    content = read_exact(path.resolve())[0]
    try:
        return None if content is None else msgspec.json.decode(content, type=form)
    except msgspec.DecodeError:
        raise UserError(f"{path} is damaged. Delete it, and run: shadowclone skills sync") from None


def encoded(value: object) -> bytes:
    return msgspec.json.encode(value, order="deterministic")


def plan_saving(plan: Plan, path: Path, value: object) -> None:
    """Plan to write `value` to a file as JSON, or to delete the file if it is None."""
    path = path.resolve()
    before, old_mode = read_exact(path)
    after = None if value is None else encoded(value)
    plan.add(Change(path, before, after, 0 if after is None else old_mode or 0o100600, 0, old_mode))


def decided_proposals(paths: Paths, session: Session) -> list[Proposal]:
    """Return the proposals that were rejected, or applied to a skill that still exists.

    One that was applied is open again once its skill has gone, as after `undo`.
    """
    present = recorded_names(paths)
    decided = session.scalars(select(Proposal).where(Proposal.status != ProposalStatus.WAITING))
    return [
        each for each in decided if each.status == ProposalStatus.REJECTED or each.name in present
    ]
