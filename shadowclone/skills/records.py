"""What is known of each skill. It is kept as files, so that `undo` reverses it with the rest."""

from pathlib import Path
from typing import Literal, TypeVar

import msgspec
from sqlalchemy import select
from sqlalchemy.orm import Session

from shadowclone.changes.files import read_exact
from shadowclone.changes.plan import Change, Plan
from shadowclone.config.paths import Paths
from shadowclone.errors import UserError
from shadowclone.integrations.records import Footprint
from shadowclone.models.proposals import Proposal, ProposalStatus
from shadowclone.scope import names
from shadowclone.skills.merge import Base
from shadowclone.skills.tree import Tree, read_tree

T = TypeVar("T")
Presence = Literal["present", "deleted", "dropped"]
"""The user is asked whether a deletion is to spread. A copy that is dropped only stays away."""


class Copy(msgspec.Struct, omit_defaults=True):
    presence: Presence = "present"
    spare: bool = False
    """Whether we made it."""
    made: int = 0
    """How many of the folders above it we made too."""
    edited: bool = False


class Record(msgspec.Struct, omit_defaults=True):
    scope: str = names.GLOBAL
    copies: dict[str, Copy] = {}
    base: dict[str, Base] = {}
    excludes: dict[str, Footprint] = {}
    """By the path of git's exclude file."""
    is_ours: bool = False
    """Whether we generated it, and the user has never edited it."""


def recorded_names(paths: Paths) -> set[str]:
    return {path.stem for path in paths.skill_records.glob("*.json")}


def record_file(paths: Paths, name: str) -> Path:
    return paths.skill_records.resolve() / f"{name}.json"


def read_record(paths: Paths, name: str) -> Record | None:
    return load(record_file(paths, name), Record)


def base_folder(paths: Paths, name: str) -> Path:
    return paths.skill_records.resolve() / f"{name}.base"


def base_texts(paths: Paths, name: str) -> Tree:
    return read_tree(base_folder(paths, name))


def load(path: Path, form: type[T]) -> T | None:
    content = read_exact(path.resolve())[0]
    try:
        return None if content is None else msgspec.json.decode(content, type=form)
    except msgspec.DecodeError:
        raise UserError(f"{path} is damaged. Delete it, and run: shadowclone skills sync") from None


def plan_saving(plan: Plan, path: Path, value: object) -> None:
    """None deletes the file."""
    path = path.resolve()
    before, old_mode = read_exact(path)
    after = None if value is None else msgspec.json.encode(value, order="deterministic")
    plan.add(Change(path, before, after, 0 if after is None else old_mode or 0o100600, 0, old_mode))


def decided_proposals(paths: Paths, session: Session) -> list[Proposal]:
    """One that was applied is open again once its skill has gone, as after `undo`."""
    present = recorded_names(paths)
    decided = session.scalars(select(Proposal).where(Proposal.status != ProposalStatus.WAITING))
    return [
        each for each in decided if each.status == ProposalStatus.REJECTED or each.name in present
    ]
