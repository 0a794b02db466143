"""Looks rules up in the database."""

from collections.abc import Collection
from pathlib import Path
from textwrap import shorten

from sqlalchemy import case, select
from sqlalchemy.orm import Session

from shadowclone.core.errors import UserError
from shadowclone.core.redact.secrets import redact
from shadowclone.core.text import one_line
from shadowclone.core.workspace import Workspace
from shadowclone.models.exchange import Alias
from shadowclone.models.rules import Rule, Status
from shadowclone.profile.compiled import CompiledProfile
from shadowclone.profile.compiler import rules_in_force

IN_PROFILE = (Rule.status == Status.ACTIVE) & ~Rule.hidden
IN_ORDER = (
    case({status.value: number for number, status in enumerate(Status)}, value=Rule.status),
    case((Rule.status == Status.CANDIDATE, -Rule.chance), else_=0),
    -Rule.strength,
    Rule.id,
)


_MATCHES_SHOWN = 10
LIVE = (Status.ACTIVE, Status.CANDIDATE)


class RuleIds:
    """The ids that are taken, looked up one at a time."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def __contains__(self, rule_id: object) -> bool:
        return self._session.get(Rule, rule_id) is not None


def list_rules(session: Session, status: Status | None = None) -> list[Rule]:
    """Return the visible rules by status: candidates best first, others most repeated first."""
    query = select(Rule).where(~Rule.hidden).order_by(*IN_ORDER)
    return list(session.scalars(query.filter_by(status=status) if status else query))


def find_rule(session: Session, key: str, likely: Collection[str] = LIVE) -> Rule:
    """Return the one visible rule whose id starts with `key`, or else whose text holds it.

    If several texts do, those whose status is not `likely` are passed over.
    """
    found = _by_id(session, key)
    if not found and (piece := folded(key)):
        found = [rule for rule in list_rules(session) if piece in folded(rule.text)]
        found = [rule for rule in found if piece == folded(rule.text)] or found
        found = [each for each in found if each.status in likely] or found
    if len(found) > 1:
        shown = (
            f"\n  {each.id}  {each.status:<9}  {shorten(redact(each.text), 56, placeholder=' ...')}"
            for each in found[:_MATCHES_SHOWN]
        )
        raise UserError(f"{len(found)} rules fit '{key}'. Name one by its id:{''.join(shown)}")
    if not found:
        raise UserError(f"There is no rule '{key}'. List them with: shadowclone rules --all")
    return found[0]


def rule_with_id(session: Session, prefix: str) -> Rule:
    """Return the one visible rule whose id starts with `prefix`. An error shows no other rule."""
    if len(found := _by_id(session, prefix)) != 1:
        raise UserError(f"No single rule has an id that starts with '{prefix}'.")
    return found[0]


def applying_in(workspace: Workspace, folder: Path, rules: list[Rule]) -> list[Rule]:
    """Return those of the rules that reach the folder, or would if they were active."""
    scopes = workspace.consent.scopes_of(workspace.paths, folder).applying
    in_force = rules_in_force(CompiledProfile(workspace.paths), workspace.consent, scopes)
    ids = {rule.id for rule in in_force}
    return [r for r in rules if r.scope in scopes and (r.id in ids or r.status != Status.ACTIVE)]


def mentions(rule: Rule, words: list[str]) -> bool:
    """Return whether the rule's text holds every one of the words, in any letter case."""
    text = folded(rule.text)
    return all(folded(word) in text for word in words)


def _by_id(session: Session, prefix: str) -> list[Rule]:
    query = select(Rule).where(~Rule.hidden, Rule.id.startswith(prefix.lower(), autoescape=True))
    if not prefix:
        return []
    found: dict[str, Rule | None] = {rule.id: rule for rule in session.scalars(query)}
    former = select(Alias.id).where(Alias.id.startswith(prefix.lower(), autoescape=True))
    for rule_id in session.scalars(former).all():
        found[rule_id] = _heir_of(session, found.get(rule_id), rule_id)
    return list(dict.fromkeys(filter(None, found.values())))


def _heir_of(session: Session, rule: Rule | None, rule_id: str) -> Rule | None:
    """Return the rule that a sync has merged this one into, or else the rule itself."""
    passed = set()
    while not (rule and rule.status in LIVE) and rule_id not in passed:
        passed.add(rule_id)
        if alias := session.get(Alias, rule_id):
            rule_id, heir = alias.rule_id, session.get(Rule, alias.rule_id)
            rule = heir if heir and not heir.hidden else rule
    return rule


def folded(text: str) -> str:
    """Return a text without what does not change its words: case, spacing and backticks."""
    return one_line(text).casefold().replace("’", "'").replace("`", "")
