"""Feeds a trace's turns to the shipped learners, in a temporary workspace on the trace's clock."""

from pathlib import Path
from typing import Any

from sqlalchemy import Row, select, update
from sqlalchemy.orm import Session

from shadowclone.agents import known_names
from shadowclone.agents.protocols.events import Kind
from shadowclone.agents.registry import AGENTS
from shadowclone.core.config import edits
from shadowclone.core.config.consent import GIT_METADATA
from shadowclone.core.config.paths import Paths
from shadowclone.core.redact.secrets import redact
from shadowclone.core.scope import names
from shadowclone.core.workspace import Workspace
from shadowclone.learn.curation import actions
from shadowclone.learn.curation.transaction import refresh
from shadowclone.learn.distill.adoption import apply_amendments
from shadowclone.learn.distill.entries import Entry, EntryKind
from shadowclone.learn.distill.observations import check_observations, store_findings
from shadowclone.learn.distill.reading import Message, Reading, shortened
from shadowclone.learn.distill.suggestions import Suggestion, amendment_of
from shadowclone.learn.rules.evidence import Witness, witnesses
from shadowclone.learn.rules.lifecycle import rules_near, update_rules
from shadowclone.learn.rules.opinions import is_merged
from shadowclone.learn.signals.batches import judge_message
from shadowclone.learn.signals.firmness import Firmness
from shadowclone.learn.signals.store import IndexedMessage, store_judgements
from shadowclone.measure.replay.trace import Lesson, TraceSession
from shadowclone.models.index import AgentSession, Place
from shadowclone.models.rules import Evidence, Opinion, Rule, Status
from shadowclone.profile.compiler import Guidance, compile_scopes
from shadowclone.profile.language.likeness import restates
from shadowclone.profile.language.meaning import meaning_of
from shadowclone.profile.rules import IN_ORDER

Listed = Row[*tuple[Any, ...]]

# A trace names no agent, and any will do.
_SOURCE = AGENTS[0]


class Stage:
    """A temporary workspace that learns from a trace's turns."""

    def __init__(self, folder: Path, sessions: list[TraceSession]) -> None:
        self.now = 0
        paths = Paths({"HOME": str(folder), "SHADOWCLONE_HOME": str(folder / "state")})
        self.workspace = Workspace(paths, known_names, lambda: self.now)
        self.rules: list[Listed] = []
        self._guidance: dict[str, Guidance] = {}
        self.scopes = [s.scope if names.is_local(s.scope) else s.scope.lower() for s in sessions]
        families = {session.id: number for number, session in enumerate(sessions, 1)}
        self.families = [families[session.id] for session in sessions]
        self.workspace.configure("", edits.set_sources({_SOURCE: True, GIT_METADATA: True}))
        refresh(self.workspace)
        with self.workspace.database.write() as database:
            for number, family in enumerate(self.families):
                database.add(
                    AgentSession(id=number, source=_SOURCE, name=str(number), family=family)
                )
            database.flush()
            for number, scope in enumerate(self.scopes):
                known = {
                    "scope": scope,
                    "owner": names.owner_of(scope),
                    "visible": True,
                    "folder": f"/{number}",
                    "start": f"/{number}",
                }
                database.add(Place(id=number, session_id=number, **known))

    def guidance(self, scope: str) -> Guidance:
        if not self._guidance:
            refresh(self.workspace)
        if scope not in self._guidance:
            paths, consent = self.workspace.paths, self.workspace.consent
            self._guidance[scope] = compile_scopes(paths, consent, names.widening(scope))
        return self._guidance[scope]

    def hear(self, place: int, key: int, prompt: str) -> None:
        """Learn from one prompt, without a model."""
        judgement = judge_message(prompt)
        if any(each.force > Firmness.ECHO for each in judgement.assessment.statements):
            message = IndexedMessage(0, key, place, self.now, Kind.PROMPT)
            # The profile's files are written only when guidance is asked for.
            with self.workspace.database.write() as session:
                store_judgements(session, [message], [judgement])
                update_rules(session)
            self._look()

    def reflect(self, place: int, key: int, prompt: str | None, lessons: list[Lesson]) -> int:
        """Hand lessons over as a model's replies. Return how many were dropped as unfounded."""
        # With no prompt, a lesson stands in for the words that it came from.
        typed = shortened(prompt or redact("\n".join(each.text for each in lessons)))
        message, dropped = Message(key, place, self.now, self.families[place], typed), 0
        reading = Reading(names.owner_of(self.scopes[place]), [message], 0)
        for lesson in lessons:
            reply = {"observations": [_observation(lesson, typed if prompt else None)]}
            findings = check_observations(reading, reply)
            dropped += findings.dropped
            replaced = (
                self._saying(lesson.replaces, self.scopes[place]) if lesson.replaces else None
            )
            with self.workspace.database.write() as session:
                store_findings(session, findings)
                if said := witnesses(session, Evidence.event_key == key, pending=True):
                    _consolidate(session, said, replaced.id if replaced else None)
            self._look()
        return dropped

    def reject(self, place: int, text: str) -> bool:
        """Reject the rule that says `text`, and return whether there was one."""
        if rule := self._saying(text, self.scopes[place]):
            actions.reject(self.workspace, rule.id)
            self._look()
        return rule is not None

    def _reaching(self, scope: str) -> list[Listed]:
        owners = (names.GLOBAL, names.owner_of(scope))
        return [r for r in self.rules if r.scope in owners or names.owner_of(r.scope) in owners]

    def _saying(self, text: str, scope: str) -> Listed | None:
        rules = [rule for rule in self._reaching(scope) if rule.status != Status.REJECTED]
        same = (rule for rule in rules if rule.text == text)
        alike = (rule for rule in rules if restates(meaning_of(text), meaning_of(rule.text)))
        return next(same, None) or next(alike, None)

    def _look(self) -> None:
        self._guidance.clear()
        with self.workspace.database.read() as session:
            facts = (Rule.id, Rule.text, Rule.status, Rule.scope, Rule.provenance, Rule.sessions)
            query = select(*facts).where(~Rule.hidden).order_by(*IN_ORDER)
            self.rules = list(session.connection().execute(query))


def _observation(lesson: Lesson, typed: str | None) -> dict[str, Any]:
    quote = (redact(lesson.quote) or typed) if typed else lesson.text
    says = (
        "once"
        if not (lesson.lasting and typed)
        else "everywhere"
        if lesson.everywhere
        else "always"
    )
    return {"text": lesson.text, "quotes": [{"message": "m1", "quote": quote, "says": says}]}


def _consolidate(session: Session, said: list[Witness], replaces: str | None) -> None:
    """Stand in for a consolidation, which a trace does not record, by matching words."""
    text, owner = said[0].evidence.statement, said[0].owner
    like = [
        rule
        for rule in rules_near(session, text, owner)
        if rule.id != replaces
        and not rule.hidden
        and not is_merged(rule)
        and names.owner_of(rule.scope) in (owner, names.GLOBAL)
        and restates(meaning_of(text), meaning_of(rule.text))
    ]
    entries = [Entry(EntryKind.FIXED, r.text, [r]) for r in like if r.decided_at][:1]
    entries += [Entry(EntryKind.LEARNED, r.text, [r]) for r in like if not r.decided_at]
    entries.append(Entry(EntryKind.OBSERVATION, text, said=said))
    text = next((rule.text for rule in like if rule.opinion), text)
    proposed = Suggestion(Opinion.LASTING, entries, text, replaces=replaces)
    session.execute(update(Evidence).filter_by(considered=False).values(considered=True))
    apply_amendments(session, [amendment_of(session, owner, proposed, {rule.id for rule in like})])
