"""Decides whether a rule from elsewhere makes another one needless."""

from typing import Protocol

from shadowclone.learn.habits.asks import stance_of
from shadowclone.models.rules import Provenance
from shadowclone.profile.language.likeness import says_all_of
from shadowclone.profile.language.meaning import meaning_of
from shadowclone.profile.rules import folded


class Worded(Protocol):
    @property
    def text(self) -> str: ...
    @property
    def provenance(self) -> str: ...


def can_replace(kept: Worded, dropped: Worded) -> bool:
    """Return whether nothing is lost if one rule takes the other's place."""
    if words_of(kept.text) == words_of(dropped.text):
        return True
    if dropped.provenance == Provenance.DECLARED:
        return False
    # Habits share their phrases, such as "without being asked", so only the step tells them apart.
    if Provenance.HABIT in (kept.provenance, dropped.provenance):
        return (stance := stance_of(kept.text)) is not None and stance == stance_of(dropped.text)
    return says_all_of(meaning_of(kept.text), meaning_of(dropped.text))


def words_of(text: str) -> str:
    return folded(text).rstrip(".!")
