"""What the user can decide about a rule."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from textwrap import dedent

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from shadowclone.core.config.consent import GIT_METADATA
from shadowclone.core.config.targets import exclusion_named, no_such_target, parse_target
from shadowclone.core.errors import UserError
from shadowclone.core.redact.secrets import redact
from shadowclone.core.scope import names
from shadowclone.core.text import one_line, printable
from shadowclone.core.workspace import Workspace
from shadowclone.learn.curation.transaction import editing_rules
from shadowclone.learn.habits.asks import stance_of
from shadowclone.learn.rules.lifecycle import rules_near
from shadowclone.learn.rules.opinions import is_merged
from shadowclone.models.rules import Provenance, Rule, Status
from shadowclone.profile.ids import new_id
from shadowclone.profile.language.likeness import restates
from shadowclone.profile.language.meaning import meaning_of
from shadowclone.profile.markdown import as_written, condition_of
from shadowclone.profile.rules import LIVE, RuleIds, find_rule
from shadowclone.transcripts.index.exclusions import Exclusions
from shadowclone.transcripts.index.held import place_sessions
from shadowclone.transcripts.index.owners import Owners
from shadowclone.transcripts.index.places import settle_places
from shadowclone.transcripts.index.settle import mark_unsettled

MAX_CHARACTERS = 2000

_MAX_PROPOSALS = 50


def accept(
    workspace: Workspace, key: str, text: str | None = None, keeps_condition: bool = False
) -> Rule:
    """Make a rule active for good, in the user's own wording if `text` is given.

    With `keeps_condition`, a text that does not restate the rule's heading stays under it.
    """
    with editing_rules(workspace, "Accept a rule" if text is None else "Edit a rule") as session:
        rule = find_rule(session, key)
        text = text if text is None else checked_text(text, rule.text)
        if text is not None and keeps_condition:
            text = _under_condition(workspace, rule, text)
        if text is not None and text != rule.text:
            rule.text, rule.provenance, rule.placed = text, Provenance.DECLARED, True
        activate(session, rule, workspace.clock())
    return rule


def accept_several(workspace: Workspace, keys: Sequence[str]) -> list[Rule]:
    with _deciding(workspace, "Accept", keys, set(Status) - {Status.ACTIVE}) as (session, rules):
        for rule in rules:
            activate(session, rule, workspace.clock())
    return rules


def reject(workspace: Workspace, key: str) -> Rule:
    return reject_several(workspace, [key])[0]


def reject_several(workspace: Workspace, keys: Sequence[str]) -> list[Rule]:
    with _deciding(workspace, "Reject", keys) as (_, rules):
        for rule in rules:
            _reject(rule, workspace.clock())
    return rules


def choose_rules(workspace: Workspace, choices: Mapping[str, bool]) -> None:
    """Accept each rule whose id maps to True, and reject the others."""
    with _deciding(workspace, "Choose", list(choices)) as (session, rules):
        for rule in rules:
            if choices[rule.id]:
                activate(session, rule, workspace.clock())
            else:
                _reject(rule, workspace.clock())


def move(workspace: Workspace, key: str, target: str) -> Rule:
    return move_several(workspace, [key], target)[0]


def move_several(workspace: Workspace, keys: Sequence[str], target: str) -> list[Rule]:
    """Move rules to another scope. A candidate becomes active.

    `target` is `global`, `owner`, or an owner, repository or folder as a user writes it.
    """
    with _deciding(workspace, "Move", keys) as (session, rules):
        now = workspace.clock()
        live = [rule for rule in rules if rule.status in LIVE]
        for rule in rules:
            rule.scope, rule.placed = _target_scope(workspace, session, rule, target), True
            rule.decided_at = now
        for rule in live:
            # One that was moved along with it may say the same, and have retired it.
            if rule.contradicts not in {each.id for each in live} or rule.status != Status.RETIRED:
                activate(session, rule, now)
                _retire_covered(session, rule, now)
    return rules


@contextmanager
def _deciding(
    workspace: Workspace, verb: str, keys: Sequence[str], likely: Collection[str] = LIVE
) -> Iterator[tuple[Session, list[Rule]]]:
    """Yield the rules that are named, to be changed in one revision. All are found first."""
    summary = f"{verb} a rule" if len(keys) == 1 else f"{verb} rules"
    with editing_rules(workspace, summary) as session:
        yield session, list(dict.fromkeys(find_rule(session, key, likely) for key in keys))


def remember(workspace: Workspace, text: str, scope: str) -> Rule:
    """Declare a rule for a scope."""
    text = checked_text(text)
    with editing_rules(workspace, "Remember a rule") as session:
        rule = _same_rule(_like(session, text, scope), text, scope)
        if rule is None:
            rule = Rule(
                id=new_id(scope, text, RuleIds(session)), scope=scope, created_at=workspace.clock()
            )
            session.add(rule)
        rule.text, rule.provenance, rule.placed = text, Provenance.DECLARED, True
        rule.status, rule.decided_at, rule.hidden = Status.ACTIVE, workspace.clock(), False
        _retire_covered(session, rule, workspace.clock())
    return rule


def propose(workspace: Workspace, text: str, folder: Path) -> Rule:
    """Add an agent's suggestion as a candidate, or return the rule that says it already."""
    text = checked_text(one_line(text))
    with editing_rules(workspace, "Take a proposal") as session:
        scope = scope_of_folder(workspace, folder)
        if Exclusions(workspace.settings).cover(folder):
            raise UserError("The user has excluded this folder from shadowclone.")
        for rule in _like(session, text, scope):
            if not rule.hidden and names.contains(rule.scope, scope):
                return rule
        waiting = select(func.count()).where(Rule.proposed, Rule.decided_at.is_(None))
        waiting = waiting.where(Rule.imported_from.is_(None))
        if (session.scalar(waiting) or 0) >= _MAX_PROPOSALS:
            raise UserError("Too many proposals are waiting. The user must review those first.")
        rule = Rule(id=new_id(scope, text, RuleIds(session)), text=text, scope=scope, proposed=True)
        rule.status, rule.provenance = Status.CANDIDATE, Provenance.DISTILLED
        rule.created_at, rule.placed = workspace.clock(), False
        session.add(rule)
    return rule


def place_held(workspace: Workspace, name: str, target: str) -> tuple[int, str, bool]:
    """Assign held-back sessions to a repository or a folder.

    Return how many were placed, their scope, and whether that is excluded.
    """
    paths, exclusions = workspace.paths, Exclusions(workspace.settings)
    scope = exclusion_named(paths, target)
    if "/" not in scope or "*" in scope:
        raise UserError(no_such_target(target))
    if names.is_local(scope):
        is_excluded = exclusions.cover(scope.removeprefix(names.LOCAL))
    else:
        is_excluded = bool(exclusions.covering([scope]))
    if not (names.is_local(scope) or is_excluded or GIT_METADATA in workspace.consent.sources):
        raise UserError("Without git-metadata, rules belong to folders. Name a checkout's folder.")
    with editing_rules(workspace, "Place sessions", derived=True) as session:
        folder = str(paths.expand(name)) if name.startswith(("/", "~", ".")) else name
        sessions = place_sessions(session, folder, scope)
        settle_places(session, workspace.settings)
        mark_unsettled(session)
    return sessions, scope, is_excluded


def scope_of_folder(workspace: Workspace, folder: Path) -> str:
    return workspace.consent.scopes_of(workspace.paths, folder).own


def checked_text(text: str, earlier: str = "") -> str:
    """Return a text as the profile will hold it, with its nested list and its code.

    Raise if it has no words, holds a secret, or is longer than the limit and its `earlier` form.
    """
    if len(text) > max(MAX_CHARACTERS, 2 * len(earlier)):
        raise UserError(f"A rule has at most {MAX_CHARACTERS} characters. Shorten or split it.")
    text = dedent("\n".join(printable(line, keep="\t") for line in text.splitlines())).strip()
    if not any(character.isalnum() for character in text):
        raise UserError('A rule needs words, such as: shadowclone remember "Use uv, not pip"')
    if redact(text) != text:
        raise UserError(
            "That seems to hold a secret, and rules are sent to agents. "
            "Name a variable instead, such as $API_TOKEN."
        )
    return as_written(text).text


def _under_condition(workspace: Workspace, rule: Rule, text: str) -> str:
    condition = condition_of(workspace.paths.profile, rule.scope, rule.text)
    if text.casefold().startswith(condition.partition(": ")[0].strip().casefold()):
        return text
    return checked_text(condition + text, rule.text)


def activate(session: Session, rule: Rule, now: int) -> None:
    """Make a rule active for good, and retire the one that it was to replace."""
    # A merged rule names the one that took it over, which is no rival.
    rival_id = None if is_merged(rule) else rule.contradicts
    rival = session.get(Rule, rival_id) if rival_id else None
    # An exception for one repository leaves the wider rule standing everywhere else.
    if rival and rival.status == Status.ACTIVE and names.contains(rule.scope, rival.scope):
        _retire(rival, rule, now)
    rule.status, rule.decided_at, rule.contradicts = Status.ACTIVE, now, None


def _reject(rule: Rule, now: int) -> None:
    rule.status, rule.decided_at, rule.contradicts = Status.REJECTED, now, None


def _retire(old: Rule, new: Rule, now: int) -> None:
    old.status, old.decided_at, old.contradicts = Status.RETIRED, now, new.id


def _retire_covered(session: Session, rule: Rule, now: int) -> None:
    """Retire the learned rules that say the same within this rule's scope.

    They would only be delivered twice.
    """
    for other in _like(session, rule.text, rule.scope):
        is_learned = other.provenance != Provenance.DECLARED and other is not rule
        is_live = other.status in LIVE and not other.hidden
        is_plain = not (other.guard or other.trigger)  # Or that would go with it.
        if is_learned and is_live and is_plain and names.contains(rule.scope, other.scope):
            _retire(other, rule, now)


def _like(session: Session, text: str, scope: str) -> list[Rule]:
    """Return the rules that say the same as the text, in scopes within or around that one."""
    meaning, stance = meaning_of(text), stance_of(text)
    return [
        rule
        for rule in rules_near(session, text, scope)
        if rule.text.casefold() == text.casefold()
        or restates(meaning, meaning_of(rule.text))
        or (stance and rule.provenance == Provenance.HABIT and stance_of(rule.text) == stance)
    ]


def _same_rule(rules: list[Rule], text: str, scope: str) -> Rule | None:
    """Return an existing rule for a declared one to take over, so that its evidence is kept.

    A rule that the user declared in other words is never taken, since those would be lost.
    """
    here = [rule for rule in rules if rule.scope == scope]
    same = (rule for rule in here if rule.text.casefold() == text.casefold())
    similar = (rule for rule in here if rule.provenance != Provenance.DECLARED)
    return next(same, None) or next(similar, None)


def _target_scope(workspace: Workspace, session: Session, rule: Rule, target: str) -> str:
    if target.lower() != "owner":
        return scope_named(workspace, target)
    if owner := Owners(session).named_in(rule.scope):
        return owner
    raise UserError("That rule has no owner. Name one, such as github.com/acme.")


def scope_named(workspace: Workspace, target: str) -> str:
    """Return the scope that the user means by `global`, an owner, a repository or a folder."""
    if target.lower() == names.GLOBAL:
        return names.GLOBAL
    scope = parse_target(workspace.paths, target)
    if scope is None:
        raise UserError(no_such_target(target))
    if names.is_local(scope):
        return scope_of_folder(workspace, Path(scope.removeprefix(names.LOCAL)))
    return scope
