"""Brings the profile files into line with the rules, one bullet at a time."""

from collections.abc import Sequence

from sqlalchemy import case, delete, or_, select, update
from sqlalchemy.orm import Session

from shadowclone.core.errors import UserError
from shadowclone.core.revisions.plan import Change, Plan
from shadowclone.models.rules import Evidence, Rule
from shadowclone.profile.files import ProfileFiles
from shadowclone.profile.markdown import Wanted
from shadowclone.profile.rules import IN_PROFILE


def plan_profile(
    session: Session, files: ProfileFiles, summary: str, order: Sequence[str] = ()
) -> Plan:
    """Return the file changes that make the profile's bullets match the active rules.

    New bullets, and the plain ones at the end of our own section, follow the ids in `order`.
    """
    query = select(Rule.scope, Rule.id, Rule.text, Rule.provenance, Rule.guard, Rule.trigger)
    rows = session.execute(query.where(IN_PROFILE).order_by(Rule.created_at, Rule.id))
    wanted = {row.id: (row.scope, Wanted(*row[1:])) for row in rows}
    places = {rule_id: number for number, rule_id in enumerate(order)}
    wanted = dict(sorted(wanted.items(), key=lambda each: places.get(each[0], len(places))))
    misplaced = _misplaced(files, wanted, places) if order else set()
    for rule_id, (document, bullet) in files.bullets.items():
        scope, rule = wanted.get(rule_id, ("", None))
        if rule is None or scope != document.scope or rule_id in misplaced:
            document.remove(bullet)
        else:
            del wanted[rule_id]
            if (rule.text, rule.guard, rule.trigger) != (bullet.text, bullet.guard, bullet.trigger):
                document.replace(bullet, rule)
            if rule.text == bullet.text:
                continue
        for twin_document, twin in files.twins:
            if twin_document is document and twin.text == bullet.text:
                document.remove(twin)
    for scope, rule in wanted.values():
        files.document(scope).add(rule)
    plan = Plan(summary)
    for document in files.documents.values():
        content = document.content
        # Deleting the target of a link would leave the link dangling.
        if content is None and document.path.is_symlink():
            content = b""
        if content != document.original:
            if plan.content(document.path) not in (document.original, content):
                raise UserError(
                    f"{document.path} stands for two scopes. Make it a file of its own."
                )
            plan.add(Change(document.path, document.original, content))
    return plan


def _misplaced(
    files: ProfileFiles, wanted: dict[str, tuple[str, Wanted]], places: dict[str, int]
) -> set[str]:
    """Return the rules whose bullets must be added again, for their file to be in that order."""
    ids = {(document.scope, b.first): key for key, (document, b) in files.bullets.items()}
    added: dict[str, int] = {}
    for rule_id, (scope, _) in wanted.items():
        if rule_id not in files.bullets or files.bullets[rule_id][0].scope != scope:
            added.setdefault(scope, places.get(rule_id, len(places)))
    found = set[str]()
    for scope, document in files.documents.items():
        keys = (ids.get((scope, each.first), "") for each in document.last_bullets())
        staying = [key for key in keys if key in places and key in wanted]
        is_in_order = True
        for key, expected in zip(staying, sorted(staying, key=places.__getitem__), strict=True):
            is_in_order &= key == expected and places[key] < added.get(scope, len(places))
            found.update(() if is_in_order else [key])
    return found


def record_written(session: Session) -> None:
    """Note on each rule the text, scope, guard and trigger that the profile now holds for it.

    Also delete the hidden rules that have no evidence left and that the user never decided on.
    """
    values = {
        Rule.written_text: case((IN_PROFILE, Rule.text)),
        Rule.written_scope: case((IN_PROFILE, Rule.scope)),
        Rule.written_guard: case((IN_PROFILE, Rule.guard)),
        Rule.written_trigger: case((IN_PROFILE, Rule.trigger)),
    }
    differs = or_(*(written.is_distinct_from(value) for written, value in values.items()))
    session.execute(update(Rule).where(differs).values(values))
    has_evidence = select(Evidence.id).where(Evidence.rule_id == Rule.id).exists()
    # An agent's proposal never had any, and returns if its repository is included again.
    unused = (Rule.hidden, Rule.decided_at.is_(None), ~Rule.proposed, ~has_evidence)
    gave_evidence = select(Evidence.id).where(Evidence.former_rule_id == Rule.id).exists()
    session.execute(delete(Rule).where(*unused, ~gave_evidence))
