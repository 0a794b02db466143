"""The steps of one `skills maintain`."""

import threading
from collections import Counter
from collections.abc import Collection
from functools import cache

from sqlalchemy import func, select

from shadowclone.core.ids import short_id
from shadowclone.core.revisions.plan import Plan
from shadowclone.core.user_files import newline_of
from shadowclone.core.workspace import Workspace
from shadowclone.engine.caller import Answer, Caller
from shadowclone.learn.authorship.messages import composed_messages
from shadowclone.learn.curation.transaction import refresh
from shadowclone.models.calls import Outcome
from shadowclone.models.index import Event, Place
from shadowclone.models.marks import get_mark, set_mark
from shadowclone.profile.compiler import CompiledRule
from shadowclone.skills.library import document
from shadowclone.skills.library.actions import add_rules
from shadowclone.skills.library.additions import rules_for
from shadowclone.skills.library.merge import base_of
from shadowclone.skills.library.sync import Skill, Sync
from shadowclone.skills.maintenance import proposals
from shadowclone.skills.maintenance.advice import Advice, Review
from shadowclone.skills.maintenance.checks import SkillFinding, check_skills
from shadowclone.skills.maintenance.procedures import Procedures

_MARK = "skills"


class Maintenance:
    """With a caller, what it will send is fixed when it is made. Hold the `calls` lock then."""

    def __init__(
        self, workspace: Workspace, caller: Caller | None = None, withheld: Collection[str] = ()
    ) -> None:
        """`withheld` are the ids of rules that the engine may not be shown."""
        refresh(workspace)
        self.workspace, self.caller = workspace, caller
        self.sync = Sync(workspace, Plan("")).add_all()
        self.findings: list[SkillFinding] = []
        self.added = 0
        self.reviews = self._unreviewed(withheld) if caller else []
        self.waiting = len(self.reviews)
        if caller:
            del self.reviews[caller.budget.calls_left(caller.chosen.facts.reports_cost) :]
        self._answers: dict[int, Answer[Advice] | None] = {}
        self._state = self._present_state()
        # The workspace's locks keep out other processes, and not our own threads.
        self._writing = threading.Lock()

    @property
    def has_work(self) -> bool:
        with self.workspace.database.read() as session:
            return bool(self.reviews) or get_mark(session, _MARK) != self._state

    @property
    def outcomes(self) -> Counter[Outcome]:
        return Counter(answer.outcome for answer in self._answers.values() if answer)

    def inspect(self) -> int:
        self.findings = check_skills(self.sync.skills)
        invalid = {finding.skill for finding in self.findings if finding.kind == "invalid"}
        with self.workspace.database.write() as session:
            proposals.drop_outdated(session, self.sync.skills)
            for skill in self.sync.skills:
                if skill.name in invalid and (text := proposals.source_of(skill)):
                    mended = document.mended(skill.name, text)
                    if not document.faults_of(skill.name, mended.encode()):
                        proposals.propose_change(session, skill, mended, [])
        return len(self.findings)

    def draft(self) -> int:
        procedures = Procedures()
        for message in composed_messages(self.workspace):
            procedures.add(
                message.text, message.scope, message.owner, message.session, message.place
            )
        recurring = procedures.recurring()
        with self.workspace.database.write() as session:
            proposals.propose_drafts(self.workspace, session, recurring)
            set_mark(session, _MARK, self._state)
        return len(recurring)

    def review(self, number: int) -> int:
        """Running it again stores again, and sends nothing."""
        review = self.reviews[number]
        if self.caller and number not in self._answers:
            self._answers[number] = None
            self._answers[number] = self.caller.ask(review.question, review.judge)
        if (answer := self._answers[number]) is None:
            return 0
        if answer.value:
            self._take(review.skill, answer.value)
        with self.workspace.database.write() as session:
            mark = "failed" if answer.value is None else review.digest
            set_mark(session, f"{_MARK} {review.skill.name}", mark)
        return int(bool(answer.value))

    def _take(self, skill: Skill, advice: Advice) -> None:
        text = advice.text or proposals.source_of(skill) or ""
        grounds = advice.grounds
        if skill.is_managed:
            with self._writing:
                self.added += add_rules(self.workspace, skill.name, [r.id for r in advice.rules])
        elif advice.rules:
            lines = ["", *(f"- {document.inert(rule.text)}" for rule in advice.rules), ""]
            text += newline_of(text).join([""] * (not text.endswith("\n")) + lines)
            grounds = [*grounds, *(rule.id for rule in advice.rules)]
        with self.workspace.database.write() as session:
            proposals.propose_change(session, skill, text, list(dict.fromkeys(grounds)))

    def _unreviewed(self, withheld: Collection[str]) -> list[Review]:
        """Those that failed before come last."""

        @cache
        def rules_of(scope: str) -> list[CompiledRule]:
            return [rule for rule in rules_for(self.workspace, scope) if rule.id not in withheld]

        excludes = self.workspace.consent.excludes
        reviews = [
            Review(skill, rules_of(skill.scope))
            for skill in self.sync.skills
            if rules_of(skill.scope) and not excludes(skill.scope)
        ]
        with self.workspace.database.read() as session:
            marks = {r.skill.name: get_mark(session, f"{_MARK} {r.skill.name}") for r in reviews}
        due = (review for review in reviews if marks[review.skill.name] != review.digest)
        return sorted(due, key=lambda review: marks[review.skill.name] == "failed")

    def _present_state(self) -> str:
        with self.workspace.database.read() as session:
            events = session.execute(select(func.count(), func.max(Event.at))).one()
            places = session.scalar(select(func.total(Place.id)).where(Place.visible))
        skills = [(skill.name, base_of(skill.tree)) for skill in self.sync.skills]
        return short_id(tuple(events), places, skills)
