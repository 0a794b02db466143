"""Finds the owner of a rule's scope, whose name alone does not say whether it is a repository."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from shadowclone.core.scope import names
from shadowclone.models.index import Place


class Owners:
    def __init__(self, session: Session) -> None:
        self._by_scope = dict(session.execute(select(Place.scope, Place.owner).distinct()).all())
        self._known = set(self._by_scope.values()) - set(self._by_scope)

    def of(self, scope: str) -> str:
        """Return the owner whose evidence a rule in that scope rests on."""
        return self._by_scope.get(scope) or self.named_in(scope) or scope

    def named_in(self, scope: str) -> str | None:
        """Return the owner in the scope's name, to which the user may widen even a fork's rule."""
        if scope == names.GLOBAL or names.is_local(scope):
            return None
        owner = scope if scope in self._known else names.owner_of(scope)
        return None if owner == scope and scope in self._by_scope else owner
