"""Keeps a guard on when a secret is taken out of its rule."""

from shadowclone.admin.forget.guards import rewrite_versions
from shadowclone.admin.rescreen.rules import words_lost
from shadowclone.core.revisions.plan import Plan
from shadowclone.core.workspace import Workspace
from shadowclone.deliver.guards.guard import Guard, encode_guards, read_guards
from shadowclone.profile.markdown import id_for


def follow_with_guards(workspace: Workspace, masked: dict[str, str]) -> None:
    """Give each guard its rule's new wording, since it would rest with the old one."""
    changes = {id_for("", old): (old, new) for old, new in masked.items()}

    def followed(guards: list[Guard]) -> list[Guard]:
        return [_followed(g, *changes[g.wording]) if g.wording in changes else g for g in guards]

    with workspace.changing() as writer:
        if followed(present := read_guards(workspace.paths)) != present:
            plan = Plan("Keep guards on their rules", derived=True)
            plan.write(workspace.paths.guards, encode_guards(followed(present)))
            writer.apply(plan)
    rewrite_versions(workspace, followed)


def _followed(guard: Guard, old: str, new: str) -> Guard:
    """Drop each pattern that holds the secret. A guard that is left with none rests."""
    secret = words_lost(old, new)
    commands, paths = (
        [each for each in patterns if secret.isdisjoint(words_lost(each, ""))]
        for patterns in (guard.commands, guard.paths)
    )
    wording = id_for("", new) if commands or paths else ""
    return guard._replace(commands=commands, paths=paths, wording=wording)
