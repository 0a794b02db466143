"""Gives each place its scope, and hides those that consent does not cover."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from sqlalchemy import Row, select, update
from sqlalchemy.orm import Session

from shadowclone.config.consent import GIT_METADATA, Consent
from shadowclone.config.settings import Settings
from shadowclone.index.locator import Locator, Repository
from shadowclone.models.index import AgentSession, Place
from shadowclone.scope import names

_PLACES = select(
    Place.__table__, AgentSession.source, AgentSession.name, AgentSession.family
).join_from(Place, AgentSession)


def locate_places(session: Session, settings: Settings) -> None:
    """Look up the places that have no remote yet. One that has keeps it for good: its
    folder may since have come to hold another owner's repository.
    """
    consent = settings.consent
    if GIT_METADATA not in consent.sources:
        return
    places = [
        place
        for place in session.execute(_PLACES)
        if place.source in consent.sources and not consent.excludes(names.local(place.folder))
    ]
    seen = defaultdict(set)
    for place in places:
        if place.remote:
            seen[place.folder].add(place.remote)
    remembered = {
        folder: Repository(remotes.pop(), None)
        for folder, remotes in seen.items()
        if len(remotes) == 1
    }
    locator = Locator(settings.paths.home, (place.folder for place in places), remembered)
    changes = []
    for place in places:
        if place.remote and place.root:
            continue
        found = locator.locate(place.folder, place.start, place.branch)
        if found is None or (place.remote and found.remote != place.remote):
            continue
        remote, root = found.remote or place.remote, found.root or place.root
        if (remote, root) != (place.remote, place.root):
            changes.append({"id": place.id, "remote": remote, "root": root})
    session.execute(update(Place), changes)


def apply_consent(session: Session, settings: Settings) -> None:
    consent, real = settings.consent, cache(_real_scope)
    home = real(str(settings.paths.home))
    forgotten = set(
        session.scalars(select(AgentSession.family).where(AgentSession.name.in_(consent.forgotten)))
    )
    places, scopes, excluded = session.execute(_PLACES).all(), {}, set()
    for place in places:
        folder, start = real(place.folder), real(place.start)
        root = names.local(place.root) if place.root else None
        # Agents change folder as they work, but the next session will begin where this one did.
        scope = start if names.contains(start, folder) and start != home else folder
        if names.is_unknown(folder):
            scope = names.unknown(place.source, place.name)
        if GIT_METADATA in consent.sources:
            scope = place.remote or root or scope
        scopes[place.id] = scope
        # A remote that we already know goes on excluding, whatever else is switched off.
        if (
            consent.excludes(place.remote, root, folder, start, scope)
            or place.family in forgotten
            or (not place.folder and _may_lie_within(place.start, consent.excluded))
        ):
            excluded.add(place.id)
    excluded, changes = _with_unplaced_kin(places, excluded), []
    for place in places:
        scope = scopes[place.id]
        visible = place.source in consent.sources and place.id not in excluded
        if (scope, visible) != (place.scope, place.visible):
            changes.append({"id": place.id, "scope": scope, "visible": visible})
    session.execute(update(Place), changes)


def places_within(session: Session, scopes: set[str]) -> list[int]:
    within, real = Consent(frozenset(), tuple(scopes)).excludes, cache(_real_scope)
    places = session.execute(_PLACES).all()
    inside = {
        place.id
        for place in places
        if within(
            place.remote, place.root and real(place.root), real(place.folder), real(place.start)
        )
        or (not place.folder and (within(place.scope) or _may_lie_within(place.start, scopes)))
    }
    return sorted(_with_unplaced_kin(places, inside))


def _with_unplaced_kin(places: Sequence[Row[*tuple[Any, ...]]], ids: set[int]) -> set[int]:
    """A fork or a subagent that records no folder most likely worked in its parent's."""
    families = {place.family for place in places if place.id in ids and place.family}
    return ids | {place.id for place in places if not place.folder and place.family in families}


def _may_lie_within(slug: str, scopes: Iterable[str]) -> bool:
    """A slug is too lossy to place a session, but enough to keep it out."""
    folders = (scope.removeprefix(names.LOCAL) for scope in scopes if names.is_local(scope))
    return bool(slug) and any(f"{slug}-".startswith(f"{names.slug_of(f)}-") for f in folders)


def _real_scope(folder: str) -> str:
    if not folder or "\0" in folder:
        return names.local(names.UNKNOWN_FOLDER)
    return names.local(os.path.realpath(folder) if folder.startswith("/") else folder)
