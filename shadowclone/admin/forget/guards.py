"""Takes forgotten rules' guards out of their file, and out of every stored version of it."""

from collections.abc import Callable, Mapping

from sqlalchemy import select

from shadowclone.core.workspace import Workspace
from shadowclone.deliver.guards.guard import Guard, encode_guards, parse_guards, read_guards
from shadowclone.deliver.guards.proposals import propose_guard
from shadowclone.deliver.guards.switch import save_guards
from shadowclone.models.decisions import Decision
from shadowclone.models.revisions import Revision, RevisionFile
from shadowclone.models.rules import Rule
from shadowclone.profile.markdown import id_for


def purge_guards(workspace: Workspace, rule_ids: set[str], words: set[str]) -> None:
    """Delete the guards of forgotten rules, since their patterns are those rules' words."""
    wordings = {id_for("", text) for text in words}
    with workspace.database.read() as session:
        texts = dict(session.execute(select(Rule.id, Rule.text)).all())
        # A rule that is on no record was forgotten earlier, and its guard was left.
        staying = {*texts, *session.scalars(select(Decision.rule_id))} - rule_ids

    def purged(guards: list[Guard]) -> list[Guard]:
        left = (guard for guard in guards if guard.rule in staying)
        return [_reworded(each, texts) if each.wording in wordings else each for each in left]

    if purged(present := read_guards(workspace.paths)) != present:
        save_guards(workspace, "Forget", purged, derived=True)
    rewrite_versions(workspace, purged)


def rewrite_versions(workspace: Workspace, change: Callable[[list[Guard]], list[Guard]]) -> None:
    """Make the same change to every stored version of the guards' file."""
    path = workspace.paths.guards

    def changed(side: bytes | None) -> bytes | None:
        new = change(old := parse_guards(path, side))
        return side if new == old else encode_guards(new)

    named = RevisionFile.path.endswith(f"/{path.name}") | (RevisionFile.path == str(path.resolve()))
    with workspace.database.write() as session:
        for file in session.scalars(select(RevisionFile).filter_by(old_mode=None).where(named)):
            file.before, file.after = changed(file.before), changed(file.after)
            if file.before == file.after:
                # Nothing is left of it, so `undo` passes it over.
                session.get_one(Revision, file.revision_id).derived = True
                session.delete(file)


def _reworded(guard: Guard, texts: Mapping[str, str]) -> Guard:
    """Go on with the rule's new text if that gives the same patterns, and else rest with none."""
    text = texts.get(guard.rule, "")
    proposed = propose_guard(guard.rule, text)
    if proposed and (proposed.commands, proposed.paths) == (guard.commands, guard.paths):
        return guard._replace(wording=id_for("", text))
    return guard._replace(commands=[], paths=[], wording="")
