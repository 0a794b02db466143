"""Forgets a source, a repository or a session, and the rules that rest on it alone."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import ColumnElement, delete, false, select, update
from sqlalchemy.orm import Session

from shadowclone.admin.forget.imports import IsForgotten, discard, forget_imports, forget_received
from shadowclone.admin.forget.profile import files_with, implies, take_off_conditions
from shadowclone.admin.forget.words import mark_for_purging, purge_marked
from shadowclone.admin.rescreen.rules import words_lost
from shadowclone.agents.protocols.events import Kind
from shadowclone.core.config import edits
from shadowclone.core.config.consent import AGENT_COMMANDS, GIT_METADATA, SHELL, Consent
from shadowclone.core.errors import UserError
from shadowclone.core.health import forget_reasons
from shadowclone.core.scope import names
from shadowclone.core.workspace import Workspace
from shadowclone.deliver.installs.deliveries import forget_deliveries
from shadowclone.learn.curation.actions import scope_of_folder
from shadowclone.learn.curation.transaction import editing_rules
from shadowclone.learn.distill.amendments import waiting_amendments
from shadowclone.learn.habits.practices import practice_worded
from shadowclone.learn.rules.basis import borrows
from shadowclone.learn.rules.opinions import drop_opinion, is_merged
from shadowclone.learn.signals.echoes import words_of
from shadowclone.models.calls import Distilled
from shadowclone.models.decisions import Decision
from shadowclone.models.exchange import Import
from shadowclone.models.index import AgentSession, Event, Place, Transcript
from shadowclone.models.revisions import Revision, RevisionFile
from shadowclone.models.rules import Evidence, Provenance, Rule
from shadowclone.profile.rules import IN_PROFILE
from shadowclone.profile.trigger_lines import trigger_without
from shadowclone.transcripts.index.coverage import places_within
from shadowclone.transcripts.index.exclusions import Exclusions
from shadowclone.transcripts.index.prompt_histories import REPEATS
from shadowclone.transcripts.index.settle import mark_unsettled
from shadowclone.transcripts.index.update import update_index

_COMPOSED = (Provenance.HABIT, Provenance.DISTILLED)

Chooser = Callable[[Session], ColumnElement[bool]]
"""Marks what is forgotten, and says which places that is."""


class Reworded(NamedTuple):
    """An accepted rule that stays, in words from the evidence that is left."""

    id: str
    text: str
    has_lost_guard: bool


class Forgotten(NamedTuple):
    evidence: int
    rules: int
    active: dict[str, str]
    """The text of each of those rules that was in the profile, by its id."""
    reworded: list[Reworded]
    files_left: list[Path]
    """Where the user's own text repeats what is forgotten."""
    changed: set[str]
    """The ids of all the rules that rested on it or are for it, whether they went or stayed."""


def forget_source(workspace: Workspace, source: str) -> Forgotten:
    """Delete all that was read from a source, and turn it off so that it is not read again."""
    sessions = select(AgentSession.id).filter_by(source=source)
    transcripts = select(Transcript.id).filter_by(source=source)

    def choose(session: Session) -> ColumnElement[bool]:
        if source == AGENT_COMMANDS:
            of_agents = Event.transcript_id.in_(
                select(Transcript.id).where(Transcript.source != SHELL)
            )
            session.execute(delete(Event).where(Event.kind == Kind.COMMAND, of_agents))
        elif source == GIT_METADATA:
            blank = dict.fromkeys(("remote", "root", "branch", "addresses"))
            session.execute(update(Place).values({**blank, "is_fork": False}))
            session.execute(update(Transcript).values(parser_state=b""))
        else:
            keys = select(Event.key).where(Event.transcript_id.in_(transcripts))
            session.execute(delete(Distilled).where(Distilled.event_key.in_(keys)))
            _part_from_twins(session, source)
            session.execute(delete(Event).where(Event.transcript_id.in_(transcripts)))
            session.execute(delete(Transcript).filter_by(source=source))
            return Place.session_id.in_(sessions)
        # Allowing it again then reads each transcript from its start.
        session.execute(
            update(Transcript).values(slices="", stamp="0:0", offset=0, parser_state=b"")
        )
        return false()

    with workspace.lock("learn"):
        workspace.configure("Forget", edits.set_sources({source: False}), derived=True)
        return _forget(
            workspace, choose, lambda row, _: row.source == source, source == AGENT_COMMANDS
        )


def _part_from_twins(session: Session, source: str) -> None:
    """Keep only the evidence that another source, which holds the same prompt, shows too."""
    own = select(Event.key, Event.place_id).join(Transcript).where(Transcript.source == source)
    places = dict(session.execute(own.where(Event.key.in_(select(Evidence.event_key)))).all())
    if source in REPEATS.values():
        handed_on = (
            select(Evidence).join(Place).join(AgentSession).where(AgentSession.source != source)
        )
        for evidence in session.scalars(handed_on).all():
            # A transcript has the pastes that a prompt history leaves out.
            if evidence.event_key in places and not words_of(session, [evidence]):
                evidence.place_id = places[evidence.event_key]
    # Their evidence may be about to go, so they are assessed again.
    twins = Event.key.in_(own.with_only_columns(Event.key).correlate(None)) & (
        Event.kind == Kind.PROMPT
    )
    session.execute(
        update(Event).where(twins, Event.part.is_not(None)).values(signal=None, score=None)
    )
    mark_unsettled(session)


def forget_place(workspace: Workspace, scope: str) -> Forgotten:
    """Delete all that was read in an owner, a repository or a folder, and exclude it."""
    scopes = {scope}
    if names.is_local(scope) and (folder := Path(scope.removeprefix(names.LOCAL))).is_dir():
        # The top of a clone stands for its repository, with every other clone and worktree.
        scopes |= {scope_of_folder(workspace, folder)} if (folder / ".git").exists() else set()
    covered = Consent(frozenset(), tuple(scopes)).excludes

    def choose(session: Session) -> ColumnElement[bool]:
        places = places_within(session, scopes)
        said_in = set(session.scalars(select(Place.scope).where(Place.id.in_(places))))
        for rule in session.scalars(
            select(Rule).where(
                Rule.proposed, Rule.decided_at.is_(None), Rule.imported_from.is_(None)
            )
        ).all():
            if covered(rule.scope) or rule.scope in said_in:
                session.delete(rule)
        return Place.id.in_(places) | _can_be_read_again()

    with workspace.lock("learn"):
        left_out = (edits.set_excluded(workspace.paths, each, True) for each in sorted(scopes))
        workspace.configure("Forget", *left_out, derived=True)
        update_index(workspace)
        exclusions = Exclusions(workspace.settings)

        def is_from_there(row: Import, rule: Rule) -> bool:
            names_of_file = exclusions.covering([rule.scope, *exclusions.around(row.file)])
            return not scopes.isdisjoint(names_of_file)

        return _forget(workspace, choose, is_from_there, covers=covered)


def _can_be_read_again() -> ColumnElement[bool]:
    """Select the held places, whose words may be excluded ones and return if they are placed."""
    readable = select(Event.place_id).join(Transcript).where(Transcript.present)
    decided = select(Evidence.place_id).join(Rule).where(Rule.decided_at.is_not(None))
    return Place.held & Place.id.in_(readable) & Place.id.not_in(decided)


def forget_session(workspace: Workspace, name: str) -> Forgotten:
    """Delete all that was read from a session, and from its forks, which hold copies of it."""
    with workspace.lock("learn"):
        with workspace.database.read() as session:
            family = AgentSession.family.in_(select(AgentSession.family).filter_by(name=name))
            members = select(AgentSession).where(family | (AgentSession.name == name))
            ids = {member.id: member.name for member in session.scalars(members)}
        if not ids:
            raise UserError(f"No session {name} is indexed. See: shadowclone signals --all --json")
        workspace.configure("Forget", edits.add_forgotten(sorted(ids.values())), derived=True)
        return _forget(workspace, lambda _: Place.session_id.in_(ids), lambda *_: False)


def _forget(
    workspace: Workspace,
    choose: Chooser,
    is_forgotten: IsForgotten,
    every_habit: bool = False,
    covers: Callable[[str], bool] = lambda _: False,
) -> Forgotten:
    with workspace.changing():
        with workspace.database.read() as session:
            active = dict(session.execute(select(Rule.id, Rule.text).where(IN_PROFILE)).all())
        with editing_rules(workspace, "Forget", derived=True) as session:
            places = select(Place.id).where(choose(session))
            named = select(AgentSession.source, AgentSession.name).join(Place)
            sessions = session.execute(named.where(Place.id.in_(places))).all()
            doomed = session.scalars(select(Evidence).where(Evidence.place_id.in_(places))).all()
            session.execute(delete(Evidence).where(Evidence.place_id.in_(places)))
            keys = select(Event.key).where(Event.place_id.in_(places))
            session.execute(delete(Distilled).where(Distilled.event_key.in_(keys)))
            # The events stay, as pointers, so that a later fork is still known for one.
            typed = update(Event).where(Event.part.is_not(None), Event.kind != Kind.COMMAND)
            blank = dict.fromkeys(("signal", "score", "passages", "context"))
            session.execute(typed.where(Event.place_id.in_(places)).values(blank))
            words = {evidence.statement for evidence in doomed if evidence.quote}
            touched = {evidence.rule_id for evidence in doomed if evidence.rule_id}
            touched |= {each.former_rule_id for each in doomed if each.former_rule_id}
            touched |= _worded_from(session, doomed)
            shelved = update(Rule).values(shelved_opinion=None)
            session.execute(shelved if every_habit else shelved.where(Rule.id.in_(touched)))
            waiting_amendments(session)  # It discards those that rest on what has gone.
            _reword_observations(session, doomed)
            accepted = select(Rule).where(Rule.decided_at.is_not(None))
            earlier = {rule: (rule.text, rule.guard) for rule in session.scalars(accepted)}
            conditions = take_off_conditions(session, workspace, touched, doomed)
            gone = {each for each in touched if _let_go(session, each, words, doomed)}
            habits = set(session.scalars(select(Decision.rule_id))) if every_habit else touched
            gone |= {each for each in habits - gone if _loses_command(session, each)}
            for rule, condition in conditions.items():
                rule.text = condition + rule.text
            reworded = []
            for rule, (text, guard) in earlier.items():
                words.update([text] if rule in conditions and rule.id in gone else [])
                if rule.text != text and rule.id not in gone:
                    words.add(text)
                    rule.guard = guard if guard and implies(rule, guard) else None
                    rule.trigger = trigger_without(rule.trigger, words_lost(text, rule.text))
                    reworded.append(Reworded(rule.id, rule.text, bool(guard and not rule.guard)))
            imported = forget_imports(session, is_forgotten) | forget_received(session, covers)
            there = {e.id for e in session.execute(select(Rule.id, Rule.scope)) if covers(e.scope)}
            gone |= imported.keys()
            words |= {*imported.values(), *_composed_wordings(session, habits)}
            words -= set(session.scalars(select(Evidence.quote).distinct()))
            mark_for_purging(session, gone, words)
            # Otherwise a plain `undo` could give back the consent under which it was read.
            of_config = select(RevisionFile.revision_id).filter_by(
                path=str(workspace.paths.config.resolve())
            )
            session.execute(update(Revision).where(Revision.id.in_(of_config)).values(derived=True))
        forget_deliveries(workspace, sessions)
        purge_marked(workspace)
    forget_reasons(workspace.paths)
    deleted = {key: active[key] for key in gone & active.keys()}
    changed = gone | there | {each.id for each in reworded} | (touched & active.keys())
    reworded = [each for each in reworded if each.id in active]
    left = files_with(workspace, words, gone)
    return Forgotten(len(doomed), len(gone), deleted, reworded, left, changed)


def _worded_from(session: Session, doomed: Sequence[Evidence]) -> set[str]:
    """Return the rules that a model has ever worded from that evidence, wherever it is now."""
    pairs = {(each.event_key, each.digest) for each in doomed}
    bases = [
        *session.execute(select(Rule.id, Rule.basis)),
        *session.execute(select(Rule.id, Rule.shelved_opinion["basis"])),
        *session.execute(select(Decision.rule_id, Decision.after["basis"])),
        *session.execute(select(Decision.rule_id, Decision.before["basis"])),
    ]
    return {rule_id for rule_id, basis in bases if not pairs.isdisjoint(map(tuple, basis or ()))}


def _reword_observations(session: Session, doomed: Sequence[Evidence]) -> None:
    """Leave what remains of an observation only its quotes, where its wording shows more."""
    for digest in {each.digest for each in doomed if each.wording}:
        rest = session.scalars(select(Evidence).filter_by(digest=digest)).all()
        gone = [each for each in doomed if each.digest == digest]
        if rest and borrows(rest[0].statement, gone, rest):
            for each in rest:
                each.wording = each.quote


def _let_go(session: Session, rule_id: str, words: set[str], gone: Sequence[Evidence]) -> bool:
    """Return whether the rule goes. If it stays, it keeps no wording from what is forgotten."""
    rule = session.get(Rule, rule_id)
    if rule is None or rule.provenance == Provenance.DECLARED:
        return False
    if rule.received and not rule.opinion and rule.text not in {e.statement for e in gone}:
        return False  # Its words are from another machine.
    is_its = (Evidence.rule_id == rule_id) & ~Evidence.pending
    is_its |= Evidence.former_rule_id == rule_id
    rest = session.scalars(select(Evidence).where(is_its).order_by(Evidence.at)).all()
    for evidence_id, quote in words_of(session, [each for each in rest if not each.quote]).items():
        session.get_one(Evidence, evidence_id).quote = quote
    quotes = [evidence.statement for evidence in rest if evidence.quote]
    if not quotes:
        its_own = Evidence.rule_id == rule_id
        session.execute(delete(Evidence).where(its_own, ~Evidence.pending))
        session.execute(update(Evidence).where(its_own).values(rule_id=None))
        discard(rule)
        rule.restored, rule.opinion = False, None
        session.execute(
            update(Evidence).filter_by(former_rule_id=rule_id).values(former_rule_id=None)
        )
        words.add(rule.text)
    elif rule.opinion and not (rule.decided_at or is_merged(rule)):
        is_lost_quote = rule.provenance == Provenance.QUOTED and rule.text not in quotes
        if is_lost_quote or borrows(rule.text, gone, rest):
            words.add(rule.text)
            rule.text = next(each.quote for each in rest if each.quote)
            drop_opinion(session, rule)
    elif rule.provenance == Provenance.DISTILLED and not borrows(rule.text, gone, rest):
        return False
    elif rule.text not in quotes and rule.provenance != Provenance.HABIT:
        words.add(rule.text)
        rule.text = next((e.statement for e in rest if e.quote and not e.fragment), quotes[0])
    return not quotes


def _loses_command(session: Session, rule_id: str) -> bool:
    """Take a forgotten command out of a habit that the user decided on, which nothing rewords.

    Return whether the rule goes, because it was about nothing else.
    """
    rule = session.get(Rule, rule_id)
    if rule is None or rule.decided_at is None or rule.provenance != Provenance.HABIT:
        return False
    rest = session.scalars(select(Evidence).filter_by(rule_id=rule_id)).all()
    if rule.received and not rest:
        return False
    for command in re.findall("`([^`]+)`", rule.text):
        if any(command == each.seen_command or command in (each.quote or "") for each in rest):
            continue
        if f" (`{command}`)" in rule.text:
            rule.text = rule.text.replace(f" (`{command}`)", "")
        elif not practice_worded(rule.text):
            discard(rule)
            return True
    return False


def _composed_wordings(session: Session, rule_ids: set[str]) -> set[str]:
    """Return each text that a template or a model gave these rules, which may name what goes."""
    decisions = session.scalars(select(Decision).where(Decision.rule_id.in_(rule_ids)))
    states = (state for each in decisions for state in (each.before, each.after) if state)
    return {state["text"] for state in states if state["provenance"] in _COMPOSED}
