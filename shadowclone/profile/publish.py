"""Brings the profile files into line with the rules, one bullet at a time."""

import json
from collections import defaultdict

from sqlalchemy import case, delete, select, update
from sqlalchemy.orm import Session

from shadowclone.core.config.settings import Settings
from shadowclone.core.errors import UserError
from shadowclone.core.notices import SECRET, leave_notice
from shadowclone.core.redact.version import GATE_MARK
from shadowclone.core.revisions.files import replace_file
from shadowclone.core.revisions.plan import Change, Plan
from shadowclone.core.scope import names
from shadowclone.core.user_files import read_bytes
from shadowclone.models.index import AgentSession, Place
from shadowclone.models.marks import get_mark
from shadowclone.models.rules import Evidence, Provenance, Rule, Status
from shadowclone.profile.hand_edits import ProfileFiles
from shadowclone.profile.markdown import id_for
from shadowclone.profile.standings import EXCLUSIONS, GATE, UNSEEN, RuleStanding, Standings

IN_PROFILE = (Rule.status == Status.ACTIVE) & ~Rule.hidden

_MASKED = (
    "Your rule {} seems to hold a secret. Your file is unchanged, and agents get the rule "
    "without it. See: shadowclone profile"
)


def plan_profile(session: Session, files: ProfileFiles, summary: str) -> Plan:
    """Return the file changes that make the profile's bullets match the active rules."""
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
    """Note on each rule the text and scope that the profile now holds for it.

    Also delete the hidden rules that have no evidence left and that the user never decided on.
    """
    text, scope = (case((IN_PROFILE, each)) for each in (Rule.text, Rule.scope))
    differs = Rule.written_text.is_distinct_from(text) | Rule.written_scope.is_distinct_from(scope)
    session.execute(update(Rule).where(differs).values(written_text=text, written_scope=scope))
    has_evidence = select(Evidence.id).where(Evidence.rule_id == Rule.id).exists()
    # An agent's proposal never had any, and returns if its repository is included again.
    unused = (Rule.hidden, Rule.decided_at.is_(None), ~Rule.proposed, ~has_evidence)
    gave_evidence = select(Evidence.id).where(Evidence.former_rule_id == Rule.id).exists()
    session.execute(delete(Rule).where(*unused, ~gave_evidence))


def write_standing(session: Session, settings: Settings) -> None:
    """Write `standing.json`: what the compiler needs from the database, quick for a hook to read.

    Leave a notice if a rule that the user declared seems to hold a secret.
    """
    sources, addresses = defaultdict(set), defaultdict(set)
    learned_from = (
        select(Evidence.rule_id, AgentSession.source, Place.scope, Place.root, Place.addresses)
        .join_from(Evidence, Rule)
        .join_from(Evidence, Place)
        .join_from(Place, AgentSession)
        .where(IN_PROFILE, Rule.decided_at.is_(None), Place.visible)
    )
    for rule_id, source, scope, root, remotes in session.execute(learned_from.distinct()):
        sources[rule_id].add(source)
        addresses[rule_id].add(scope)
        addresses[rule_id].update([names.local(root)] if root else [])
        addresses[rule_id].update([UNSEEN] if remotes is None and names.is_local(scope) else [])
        addresses[rule_id].update(remotes or [])
    gate, earlier = (
        get_mark(session, GATE_MARK),
        Standings(settings.paths.standing, settings.consent),
    )
    # A text that equals its quote is not redacted again. The gate saw it in its whole message,
    # which may have shown that a hash in it is no secret.
    said = select(Evidence.id).filter_by(rule_id=Rule.id, quote=Rule.text).exists()
    rules = select(Rule.id, Rule.strength, Rule.scope, Rule.text, Rule.placed, Rule.provenance)
    standing: dict[str, object] = {EXCLUSIONS: settings.consent.excluded, GATE: gate}
    for key, strength, scope, text, placed, provenance, is_said in session.execute(
        rules.add_columns(said).where(IN_PROFILE)
    ):
        is_own = provenance == Provenance.DECLARED
        safe = text if is_said else earlier.safe_text(key, scope, text, is_learned=False)
        if is_own and safe != text and safe != earlier.of(key).redacted:
            leave_notice(settings.paths, SECRET, _MASKED.format(key))
        facts = (id_for(scope, text), sorted(sources[key]), sorted(addresses[key]), placed)
        standing[key] = RuleStanding(strength, *facts, "" if safe == text else safe)
    content = json.dumps(standing, sort_keys=True).encode()
    if content != read_bytes(settings.paths.standing):
        replace_file(settings.paths.standing, content)
