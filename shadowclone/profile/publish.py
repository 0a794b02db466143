"""Brings the profile files into line with the rules, one bullet at a time."""

import json
from collections import defaultdict

from sqlalchemy import case, delete, select, update
from sqlalchemy.orm import Session

from shadowclone.changes.files import replace_file
from shadowclone.changes.plan import Change, Plan
from shadowclone.config.paths import Paths
from shadowclone.config.text import read_bytes
from shadowclone.errors import UserError
from shadowclone.guidance.document import id_for
from shadowclone.models.index import AgentSession, Place
from shadowclone.models.rules import Evidence, Rule, Status
from shadowclone.profile.edits import ProfileFiles

IN_PROFILE = (Rule.status == Status.ACTIVE) & ~Rule.hidden


def plan_profile(session: Session, files: ProfileFiles, summary: str) -> Plan:
    query = select(Rule.id, Rule.text, Rule.scope, Rule.provenance).where(IN_PROFILE)
    wanted = {rule.id: rule for rule in session.execute(query.order_by(Rule.created_at, Rule.id))}
    for rule_id, (document, bullet) in files.bullets.items():
        rule = wanted.get(rule_id)
        if rule is None or rule.scope != document.scope:
            document.remove(bullet)
        else:
            del wanted[rule_id]
            if rule.text == bullet.text:
                continue
            document.replace(bullet, rule.id, rule.text, rule.provenance)
        for twin_document, twin in files.twins:
            if twin_document is document and twin.text == bullet.text:
                document.remove(twin)
    for rule in wanted.values():
        files.document(rule.scope).add(rule.id, rule.text, rule.provenance)
    plan = Plan(summary)
    for document in files.documents.values():
        content = document.content()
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


def record_written(session: Session) -> None:
    text, scope = (case((IN_PROFILE, each)) for each in (Rule.text, Rule.scope))
    differs = Rule.written_text.is_distinct_from(text) | Rule.written_scope.is_distinct_from(scope)
    session.execute(update(Rule).where(differs).values(written_text=text, written_scope=scope))
    has_evidence = select(Evidence.id).where(Evidence.rule_id == Rule.id).exists()
    session.execute(delete(Rule).where(Rule.hidden, Rule.decided_at.is_(None), ~has_evidence))


def write_standing(session: Session, paths: Paths) -> None:
    """What the compiler needs from the database, in a form that a hook can read at once."""
    sources = defaultdict(list)
    learned_from = (
        select(Evidence.rule_id, AgentSession.source)
        .join_from(Evidence, Rule)
        .join_from(Evidence, Place)
        .join_from(Place, AgentSession)
        .where(IN_PROFILE, Rule.decided_at.is_(None), Place.visible)
    )
    for rule_id, source in session.execute(learned_from.distinct().order_by(AgentSession.source)):
        sources[rule_id].append(source)
    rules = select(Rule.id, Rule.strength, Rule.scope, Rule.text).where(IN_PROFILE)
    standing = {
        rule_id: (strength, id_for(scope, text), sources[rule_id])
        for rule_id, strength, scope, text in session.execute(rules)
    }
    content = json.dumps(standing, sort_keys=True).encode()
    if content != read_bytes(paths.standing):
        replace_file(paths.standing, content)
