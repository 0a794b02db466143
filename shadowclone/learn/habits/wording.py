"""Words a habit from its template, filled in with what most of its evidence shows."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from shadowclone.learn.habits.practices import Practice, plain_form, practices
from shadowclone.learn.habits.steps import steps_in
from shadowclone.profile.language.triggers import OCCASIONS


class HabitRequest(NamedTuple):
    """One piece of a habit's evidence."""

    session: int
    quote: str
    occasion: str | None
    seen_occasion: str | None
    seen_command: str | None


def habit_text(topic: str, requests: Sequence[HabitRequest]) -> str | None:
    """Return the rule's text for a habit, or None if its requests give no words for the step."""
    practice = practices().get(topic)
    occasion = _commonest((each.session, each.occasion) for each in requests)
    usual = practice.occasion if practice else "done"
    if occasion is None and usual == "done":
        occasion = _shown_often([(each.session, each.seen_occasion) for each in requests])
    when = OCCASIONS[occasion or usual or "done"].wording
    command = _shown_often([(r.session, r.seen_command) for r in requests if r.seen_command])
    if practice is None:
        phrase = _phrase(topic, requests) or (command and f"run `{command}`")
        if phrase and phrase.startswith("use ") and occasion is None:
            when = "where it helps, without being asked"
        return f"{phrase[0].upper()}{phrase[1:]} {when}" if phrase else None
    things = _things(practice, requests)
    run = f"{things} (`{command}`)" if command else things
    return practice.rule.format(when=when, things=things, run=run)


def _commonest(votes: Iterable[tuple[int, str | None]]) -> str | None:
    """Return the value that most sessions vote for. Of equals, the earliest wins."""
    counts = Counter(value for _, value in dict.fromkeys(votes) if value)
    return max(counts, key=counts.__getitem__, default=None)


def _shown_often(votes: list[tuple[int, str | None]]) -> str | None:
    """Return the commonest value, if two sessions and a third of them all show it."""
    best = _commonest(votes)
    showing = {session for session, value in votes if value == best}
    return best if 3 * len(showing) >= max(6, len({session for session, _ in votes})) else None


def _things(practice: Practice, requests: Sequence[HabitRequest]) -> str:
    sessions = {
        name: len({r.session for r in requests if re.search(pattern, plain_form(r.quote))})
        for name, pattern in practice.things.items()
    }
    enough = max(sessions.values(), default=0) / 3
    named = [name for name, count in sessions.items() if count > enough][:3]
    *others, last = named or list(practice.things)[:1] or [""]
    joiner = "or" if practice.rule.startswith("Do not") else "and"
    return f"{', '.join(others)} {joiner} {last}" if others else last


def _phrase(topic: str, requests: Sequence[HabitRequest]) -> str | None:
    """Return the commonest form of a step, with its names spelt as the user spelt them."""
    said = [
        (request, step.phrase)
        for request in requests
        for step in steps_in(plain_form(request.quote))
        if step.topic == topic
    ]
    if (phrase := _commonest((request.session, each) for request, each in said)) is None:
        return None
    verb, _, rest = phrase.partition(" ")
    pattern = r"`?" + r"[`*\s]+".join(map(re.escape, rest.split())) + r"`?"
    spellings = (re.search(pattern, r.quote, re.IGNORECASE) for r, each in said if each == phrase)
    spelt = next((each[0] for each in spellings if each and each[0].count("`") != 1), rest)
    return f"{verb} {spelt}"
