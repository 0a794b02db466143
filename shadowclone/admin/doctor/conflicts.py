"""Checks that the rules agree with each other and with what else agents read, and reach someone."""

from collections.abc import Iterator

from shadowclone.admin.conflicts import conflicts_of
from shadowclone.admin.doctor.finding import Finding
from shadowclone.admin.reach.scopes import unreached_scopes
from shadowclone.core.workspace import Workspace


def check_conflicts(workspace: Workspace) -> Iterator[Finding]:
    conflicts = conflicts_of(workspace, None, workspace.paths.expand("."))
    for each in conflicts:
        if each.stands:
            yield Finding("exceptions", "ok", each.detail)
        else:
            yield Finding("conflicts", "warning", each.detail, each.fix)
    if all(each.stands for each in conflicts):
        yield Finding("conflicts", "ok", "None found.")


def check_scopes(workspace: Workspace) -> Iterator[Finding]:
    for each in unreached_scopes(workspace, workspace.paths.expand(".")):
        yield Finding("scopes", "warning", each.detail, each.fix)
