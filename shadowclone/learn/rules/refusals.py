"""Recognises, by hashes alone, a rule that the user has rejected on another machine."""

from functools import cached_property
from hashlib import sha256

from sqlalchemy import select
from sqlalchemy.orm import Session

from shadowclone.core.scope import names
from shadowclone.learn.habits.asks import stance_of
from shadowclone.models.decisions import Action, Decision
from shadowclone.models.exchange import Refusal
from shadowclone.models.rules import Provenance, Rule
from shadowclone.profile.language.likeness import distinctive
from shadowclone.profile.language.meaning import meaning_of
from shadowclone.profile.rules import folded


def digests_of(scope: str, text: str, provenance: str) -> tuple[str, ...]:
    """Return hashes of a rule's words, of its meaning and of its habit, under its owner."""
    meaning = meaning_of(text)
    terms = [sorted(distinctive(each)) for each in (meaning.wanted, meaning.unwanted)]
    forms: list[object] = [folded(text).rstrip(".!"), *[terms] * any(terms)]
    if provenance == Provenance.HABIT and (stance := stance_of(text)):
        forms.append([stance.topic, stance.is_wanted])
    return tuple(sha256(f"{names.top_of(scope)} {e}".encode()).hexdigest()[:32] for e in forms)


class Refusals:
    """The rejections that have arrived without words. With no session there are none."""

    def __init__(self, session: Session | None) -> None:
        self._session = session

    def time_of(self, rule: Rule) -> int | None:
        """Return when a rejection of this rule arrived, unless the user has undone its effect."""
        if self._session is None or rule.hidden or not self._times:
            return None
        keys = [rule.id]
        for scope in {rule.scope, names.GLOBAL}:
            keys += digests_of(scope, rule.text, rule.provenance)
        if at := next(filter(None, map(self._times.get, keys)), None):
            undos = select(Decision.id).filter_by(rule_id=rule.id, action=Action.UNDO)
            return None if self._session.scalar(undos.where(Decision.at >= at)) else at
        return None

    @cached_property
    def _times(self) -> dict[str, int]:
        rows = self._session.scalars(select(Refusal)) if self._session else ()
        return {key: row.at for row in rows for key in (row.digest, row.rule_id)}
