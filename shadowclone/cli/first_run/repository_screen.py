"""The second screen of `init`: the repositories that were found, to exclude some."""

import posixpath
from functools import partial

import typer

from shadowclone.admin.repositories import Repository
from shadowclone.cli.checklist import Checklist, Row
from shadowclone.cli.keyboard import ENTER, ESCAPE
from shadowclone.cli.screen import show_checklist
from shadowclone.cli.terminal import say
from shadowclone.core.config.paths import Paths
from shadowclone.core.config.targets import exclusion_named
from shadowclone.core.errors import UserError
from shadowclone.core.labels import count, scope_label
from shadowclone.core.scope import names
from shadowclone.core.scope.addresses import lies_within

_FOLDERS_SHOWN = 3


def choose_exclusions(
    paths: Paths, found: list[Repository], earlier: list[str]
) -> list[str] | None:
    """Return the scopes that the user excludes besides `earlier`, or None if they quit."""
    known = {each.scope: each for each in found if not names.is_unknown(each.scope)}
    lines = ["Untick what is to stay out. No message is read until you go on."]
    if earlier:
        lines.append(f"Excluded already: {', '.join(_label(paths, each) for each in earlier)}")
    if unknown := len(found) - len(known):
        lines.append(
            f"In no known folder, and held back by any exclusion: {count(unknown, 'session')}."
        )
    rows, introduction = _rows(paths, list(known.values())), "\n".join(lines)
    checklist = Checklist(
        "2 of 3: Where may it learn?", introduction, rows, "excluded", partial(_covers, known)
    )
    checklist.actions["e"] = "exclude by name"
    while (key := show_checklist(checklist)) not in (ENTER, ESCAPE):
        checklist.introduction = introduction
        try:
            _exclude_by_name(paths, checklist)
        except UserError as error:
            checklist.introduction = str(error)
    off = [row.name for row in rows if not row.is_on]
    widest = [each for each in off if not any(_is_wider(other, each) for other in off)]
    return widest if key == ENTER else None


def _is_wider(outer: str, inner: str) -> bool:
    return lies_within(outer, inner) and not lies_within(inner, outer)


def _rows(paths: Paths, found: list[Repository]) -> list[Row]:
    """Return a row for each owner or shared folder, and its repositories. The busiest lead."""
    groups: dict[str, list[Repository]] = {}
    for each in sorted(found, key=lambda each: (-len(each.sessions), each.scope)):
        groups.setdefault(_parent_of(paths, each.scope), []).append(each)
    rows: dict[str, Row] = {}
    for parent, members in groups.items():
        is_listed = any(each.scope == parent for each in found)
        has_row = not is_listed and (len(members) > 1 or not names.is_local(parent))
        if has_row:
            label, sessions = _label(paths, parent), {s for e in members for s in e.sessions}
            detail = f"Unticking it excludes all of {label}, now and later."
            rows[parent] = Row(parent, label, True, count(len(sessions), "session"), detail)
        for each in members:
            folders = sorted(map(paths.shorten, each.folders))
            rest = len(folders) - _FOLDERS_SHOWN
            detail = f"In {', '.join(folders[:_FOLDERS_SHOWN])}" + f" and {rest} more" * (rest > 0)
            label, note = _label(paths, each.scope), count(len(each.sessions), "session")
            rows[each.scope] = Row(each.scope, label, True, note, detail, depth=int(has_row))
    return list(rows.values())


def _parent_of(paths: Paths, scope: str) -> str:
    """Return a repository's owner, or the folder around a folder unless that holds the home."""
    if not names.is_local(scope):
        return names.owner_of(scope)
    parent = posixpath.dirname(scope.removeprefix(names.LOCAL))
    return scope if paths.home.resolve().is_relative_to(parent) else names.local(parent)


def _covers(known: dict[str, Repository], outer: Row, inner: Row) -> bool:
    return (known.get(inner.name) or Repository(inner.name)).is_covered_by(outer.name)


def _exclude_by_name(paths: Paths, checklist: Checklist) -> None:
    say("Name an owner (github.com/acme), a repository or a folder (~/clients).", err=True)
    if not (target := typer.prompt("Exclude", default="", show_default=False, err=True).strip()):
        return
    scope, rows = exclusion_named(paths, target), checklist.rows
    if not any(row.name == scope for row in rows):
        rows.append(Row(scope, _label(paths, scope), True))
    checklist.cursor = [row.name for row in rows].index(scope)
    if rows[checklist.cursor].is_on:
        checklist.take(" ")


def _label(paths: Paths, scope: str) -> str:
    return scope_label(paths, scope).removeprefix(names.LOCAL)
