"""Keeps the answers of one review, so that each can be taken back."""

from collections.abc import Callable
from typing import Generic, TypeVar

from sqlalchemy import func, select

from shadowclone.admin.undo import undo
from shadowclone.core.errors import UserError
from shadowclone.core.workspace import Workspace
from shadowclone.models.decisions import Decider, Decision
from shadowclone.models.rules import Rule

Position = TypeVar("Position")


class Answers(Generic[Position]):
    """The answers so far, each with where the review stood and the revision that it made."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._given: list[tuple[Position, int | None, str]] = []
        self._revision: int | None = None
        self._refusal = ""

    @property
    def last_revision(self) -> int | None:
        """The revision of the last answer, if that changed a rule."""
        return self._given[-1][1] if self._given else None

    def decide(self, action: Callable[[], Rule]) -> Rule:
        """Change a rule as part of the next answer."""
        # Under the lock, so that no other command's revision is taken for this one.
        with self._workspace.lock("changes"):
            before = self._latest_revision()
            rule = action()
            after = self._latest_revision()
        self._revision = None if after == before else after
        return rule

    def make_final(self, reason: str) -> None:
        """Note why the next answer cannot be taken back."""
        self._refusal = reason

    def add(self, position: Position) -> None:
        """Record the answer that was just given at this position."""
        self._given.append((position, self._revision, self._refusal))
        self._revision, self._refusal = None, ""

    def take_back(self) -> Position:
        """Undo the last answer, and return the position at which it was given."""
        if not self._given:
            raise UserError("There is no earlier answer to take back.")
        position, revision, refusal = self._given[-1]
        if refusal:
            raise UserError(refusal)
        if revision is not None:
            undo(self._workspace, revision)
        self._given.pop()
        return position

    def _latest_revision(self) -> int | None:
        query = select(func.max(Decision.revision_id)).filter_by(decider=Decider.USER)
        with self._workspace.database.read() as session:
            return session.scalar(query)
