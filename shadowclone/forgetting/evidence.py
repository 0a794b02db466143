"""Forgets a source, a repository or a session, and the rules that rest on it alone."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import ColumnElement, delete, false, select, update
from sqlalchemy.orm import Session

from shadowclone.config import edit
from shadowclone.config.consent import AGENT_COMMANDS, GIT_METADATA
from shadowclone.errors import UserError
from shadowclone.forgetting.revisions import purge_revisions
from shadowclone.index.places import apply_consent, places_within
from shadowclone.models.index import AgentSession, Event, Place, Transcript
from shadowclone.models.rules import Evidence, Provenance, Rule, Status
from shadowclone.observe.source import Kind
from shadowclone.profile.curation import scope_of_folder
from shadowclone.profile.editing import editing_rules
from shadowclone.scope import names
from shadowclone.workspace import Workspace

Chooser = Callable[[Session], ColumnElement[bool]]
"""Marks what is forgotten, and says which places that is."""


class Forgotten(NamedTuple):
    evidence: int
    rules: int


def forget_source(workspace: Workspace, source: str) -> Forgotten:
    """Its consent goes too, or the next `learn` would read it again."""
    sessions = select(AgentSession.id).filter_by(source=source)
    transcripts = select(Transcript.id).filter_by(source=source)

    def choose(session: Session) -> ColumnElement[bool]:
        if source == AGENT_COMMANDS:
            session.execute(delete(Event).filter_by(kind=Kind.COMMAND))
        elif source == GIT_METADATA:
            session.execute(update(Place).values(remote=None, root=None, branch=None))
            session.execute(update(Transcript).values(parser_state=b""))
        else:
            session.execute(delete(Event).where(Event.transcript_id.in_(transcripts)))
            session.execute(delete(Transcript).filter_by(source=source))
            return Place.session_id.in_(sessions)
        # Allowing it again then reads each transcript from its start.
        session.execute(
            update(Transcript).values(slices="", stamp="0:0", offset=0, parser_state=b"")
        )
        return false()

    with workspace.lock("learn"):
        workspace.configure(f"Disable {source}", edit.set_sources({source: False}))
        return _forget(workspace, choose)


def forget_place(workspace: Workspace, scope: str) -> Forgotten:
    """An owner, a repository or a folder. It is excluded from now on."""
    scopes = {scope}
    if names.is_local(scope) and (folder := Path(scope.removeprefix(names.LOCAL))).is_dir():
        # The top of a clone stands for its repository, with every other clone and worktree.
        scopes |= {scope_of_folder(workspace, folder)} if (folder / ".git").exists() else set()
    with workspace.lock("learn"):
        edits = (edit.set_excluded(workspace.paths, each, True) for each in sorted(scopes))
        workspace.configure("Change exclusions", *edits)
        return _forget(workspace, lambda session: Place.id.in_(places_within(session, scopes)))


def forget_session(workspace: Workspace, name: str) -> Forgotten:
    """Its forks go too, since they hold copies of it."""

    def choose(session: Session) -> ColumnElement[bool]:
        found = session.scalars(select(AgentSession).filter_by(name=name)).all()
        if not found:
            raise UserError(f"No session {name} is indexed. See: shadowclone signals --all --json")
        family = AgentSession.family.in_([each.family or each.id for each in found])
        members = family | (AgentSession.name == name)
        session.execute(update(AgentSession).where(members).values(forgotten=True))
        return Place.session_id.in_(select(AgentSession.id).where(members))

    with workspace.lock("learn"):
        return _forget(workspace, choose)


def _forget(workspace: Workspace, choose: Chooser) -> Forgotten:
    with workspace.changing():
        with editing_rules(workspace, "Forget", derived=True) as session:
            places = select(Place.id).where(choose(session))
            doomed = session.scalars(select(Evidence).where(Evidence.place_id.in_(places))).all()
            session.execute(delete(Evidence).where(Evidence.place_id.in_(places)))
            # The events stay, as pointers, so that a later fork is still known for one.
            typed = update(Event).where(Event.part.is_not(None), Event.kind != Kind.COMMAND)
            session.execute(typed.where(Event.place_id.in_(places)).values(signal=None, score=None))
            apply_consent(session, workspace.settings)
            words = {evidence.quote for evidence in doomed if evidence.quote}
            touched = {evidence.rule_id for evidence in doomed if evidence.rule_id}
            gone = {each for each in touched if _let_go(session, each, words)}
            words -= set(session.scalars(select(Evidence.quote).distinct()))
        purge_revisions(workspace, gone, words)
    return Forgotten(len(doomed), len(gone))


def _let_go(session: Session, rule_id: str, words: set[str]) -> bool:
    """Return whether the rule goes. If it stays, it keeps no wording from what is forgotten."""
    rule = session.get_one(Rule, rule_id)
    if rule.provenance == Provenance.DECLARED:
        return False
    rest = session.scalars(select(Evidence).filter_by(rule_id=rule_id).order_by(Evidence.at)).all()
    quotes = [evidence.quote for evidence in rest if evidence.quote]
    if not quotes:
        # A hidden rule with no evidence is deleted once its bullet is out of the profile.
        session.execute(delete(Evidence).filter_by(rule_id=rule_id))
        rule.decided_at, rule.status, rule.hidden = None, Status.CANDIDATE, True
        words.add(rule.text)
    elif rule.provenance == Provenance.QUOTED and rule.text not in quotes:
        words.add(rule.text)
        rule.text = quotes[0]
    return not quotes
