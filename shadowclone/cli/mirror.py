"""Runs the flows of `learn`, and prints the mirror."""

from dataclasses import replace
from functools import partial
from typing import Any

from shadowclone.admin.startup import upgrade_stored_text
from shadowclone.cli import views
from shadowclone.cli.terminal import noting_lines, print_json, say
from shadowclone.core.errors import UserError
from shadowclone.core.user import User
from shadowclone.core.workspace import Workspace
from shadowclone.engine.options import ModelOptions
from shadowclone.flows.launch import Launcher
from shadowclone.learn.mirror import Mirror, mark_told


def learn_and_show(
    workspace: Workspace,
    user: User,
    deep: ModelOptions | None,
    rebuild: bool,
    reread: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    upgrade_stored_text(workspace)
    distilled: dict[str, Any] = {}
    if deep:
        from shadowclone.cli.deep import learn_deeply

        mirror, distilled = learn_deeply(
            workspace, user, deep, rebuild, reread, dry_run, quiet=as_json
        )
    else:
        mirror = Launcher(workspace, user).observe(rebuild, render=partial(_render, workspace))
        views.warn_of_gaps(mirror)
    if as_json:
        print_json(views.mirror_json(mirror) | ({"distill": distilled} if deep else {}))
    elif not dry_run:
        _show(workspace, _without(mirror, {each["id"] for each in distilled.get("changes", ())}))
    if as_json or not dry_run:
        mark_told(workspace.database, mirror)
    if distilled.get("error"):
        raise UserError(distilled["error"])


def _without(mirror: Mirror, shown: set[str]) -> Mirror:
    """Leave out the changes that `--deep` has just shown."""
    reworded, withdrawn = (
        [rule for rule in rules if rule.id not in shown]
        for rules in (mirror.reworded, mirror.withdrawn)
    )
    return replace(mirror, reworded=reworded, withdrawn=withdrawn)


def _show(workspace: Workspace, mirror: Mirror) -> None:
    views.show_mirror(workspace, mirror)
    say(f"Next: {views.next_command(workspace.paths, mirror)}")


def _render(workspace: Workspace, mirror: Mirror) -> dict[str, Any]:
    with noting_lines() as lines:
        views.warn_of_gaps(mirror)
        _show(workspace, mirror)
    return {"lines": lines, "json": views.mirror_json(mirror)}
