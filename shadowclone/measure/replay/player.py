"""Plays a trace, and sums up what was built. What was not measured is None, and never 0."""

import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean
from typing import Any

from shadowclone.core.clock import format_instant, parse_instant
from shadowclone.core.redact.secrets import redact
from shadowclone.core.scope import names
from shadowclone.measure.replay.stage import Stage
from shadowclone.measure.replay.trace import OUTCOMES, Trace, Turn
from shadowclone.models.rules import Status
from shadowclone.profile.language.likeness import restates
from shadowclone.profile.language.meaning import Meaning, meaning_of
from shadowclone.skills.foundry.ranking import Foundry
from shadowclone.skills.maintenance.procedures import Procedures

Json = dict[str, Any]


def replay_trace(trace: Trace) -> Json:
    timed = sorted(
        (parse_instant(turn.at) or 0, place, step)
        for place, session in enumerate(trace.sessions)
        for step, turn in enumerate(session.turns)
    )
    with tempfile.TemporaryDirectory(prefix="shadowclone-replay-") as scratch:
        player = _Player(Stage(Path(scratch).resolve(), trace.sessions))
        with player.stage.workspace:
            for at, place, step in timed:
                player.play(at, place, trace.sessions[place].turns[step])
            built = player.summary()
    span = [format_instant(each[0]) for each in (timed[0], timed[-1])] if timed else [None, None]
    facts = {"name": trace.name, "sessions": len(set(player.stage.families)), "turns": len(timed)}
    return {"trace": {**facts, "from": span[0], "to": span[1]}, **built}


class _Player:
    def __init__(self, stage: Stage) -> None:
        self.stage = stage
        self._foundry, self._procedures = Foundry(), Procedures()
        self._turn = 0
        self._firsts: dict[str, Json] = {}
        self._activated: dict[str, str] = {}
        self._injected: list[int] = []
        self._given: dict[int, int] = {}
        self._counts: Counter[str] = Counter()
        self._said: dict[str, dict[object, list[int]]] = defaultdict(lambda: defaultdict(list))

    def play(self, at: int, place: int, turn: Turn) -> None:
        stage, scope, family = self.stage, self.stage.scopes[place], self.stage.families[place]
        stage.now, rules_before = at, stage.rules
        self._turn += 1
        # Guidance is compiled as a session starts, and stays in its context.
        if place not in self._given:
            self._given[place] = len(stage.guidance(scope).text.encode())
        self._injected.append(self._given[place])
        if prompt := redact(turn.prompt or ""):
            self._said["prompts"][" ".join(prompt.casefold().split())].append(family)
            stage.hear(place, self._turn, prompt)
            if self._procedures.add(prompt, scope, names.owner_of(scope), family, place):
                self._note_first("skill_drafts")
        self._reflect(place, prompt or None, turn)
        for each in turn.commands:
            if redact(each.command) != each.command:
                self._counts["commands_dropped"] += 1
                continue
            self._said["commands"][each.command].append(family)
            tool = self._foundry.add(each.command, scope, names.owner_of(scope), each.succeeded)
            if "tools" not in self._firsts and tool and tool.qualifies:
                self._note_first("tools")
        for text in turn.rejections:
            self._counts["rejections_unmatched"] += not stage.reject(place, text)
        for rule in stage.rules if stage.rules is not rules_before else ():
            if rule.status == Status.ACTIVE:
                self._activated.setdefault(rule.id, format_instant(at))
            self._note_first(f"{rule.status}_rules")

    def _reflect(self, place: int, prompt: str | None, turn: Turn) -> None:
        outcome, lessons = turn.reflection.outcome, turn.reflection.lessons
        self._counts[outcome] += 1
        self._counts["nothing_to_say"] += outcome == "lessons" and not lessons
        for lesson in lessons:
            self._counts[lesson.origin] += 1
            meaning, known = meaning_of(lesson.text), self._said["lessons"]
            alike = (
                each for each in known if isinstance(each, Meaning) and restates(each, meaning)
            )
            known[next(alike, meaning)].append(self.stage.families[place])
        if lessons:
            self._counts["dropped"] += self.stage.reflect(place, self._turn, prompt, lessons)

    def _note_first(self, kind: str) -> None:
        self._firsts.setdefault(kind, {"turn": self._turn, "at": format_instant(self.stage.now)})

    def summary(self) -> Json:
        stage, counts, said = self.stage, self._counts, self._said
        drafts, tools = self._procedures.recurring(), self._foundry.ranked()
        had_words = bool(said["prompts"] or counts["lessons"])
        statuses = Counter(rule.status for rule in stage.rules)
        built = {f"{status}_rules": statuses[status] if had_words else None for status in Status}
        built["skill_drafts"] = len(drafts) if said["prompts"] else None
        built["tools"] = len(tools) if said["commands"] else None
        lessons = {k: counts[k] for k in ("recorded", "derived", "dropped", "nothing_to_say")}
        injected = self._injected if had_words else []
        keys = ("id", "text", "status", "scope", "provenance", "sessions")
        return {
            "built": built,
            "first": {kind: self._firsts.get(kind) for kind in built},
            "bytes_per_turn": {"mean": round(mean(injected), 1), "max": max(injected)}
            if injected
            else None,
            "outcomes": {outcome: counts[outcome] for outcome in OUTCOMES},
            "lessons": lessons if counts["lessons"] else None,
            "recurrence": {k: _recurrence(said[k]) for k in ("prompts", "lessons", "commands")},
            "rules": [
                {
                    **{key: getattr(rule, key) for key in keys},
                    "activated_at": self._activated.get(rule.id),
                }
                for rule in stage.rules
            ],
            "skill_drafts": [
                {"name": each.name, "scope": each.scope, "sessions": len(each.sessions)}
                for each in drafts
            ],
            "tools": [
                {"shape": t.first.usage, "scope": t.first.scope, "uses": t.uses} for t in tools
            ],
            "guidance": {scope: stage.guidance(scope).text for scope in sorted(set(stage.scopes))},
            "warnings": self._warnings(any(built.values())),
        }

    def _warnings(self, has_built: bool) -> list[str]:
        counts, found = self._counts, []
        if (counts["unreadable"] or counts["model_error"]) and not counts["lessons"]:
            found.append(
                f"{'NO LESSON WAS LEARNED' if has_built else 'NOTHING WAS BUILT'}: "
                f"{counts['unreadable']} reflections were unreadable, "
                f"{counts['model_error']} failed "
                "and none gave lessons. That is not the same as having nothing to say."
                + " What was built needed no model."
                * has_built
            )
        if counts["commands_dropped"]:
            found.append(f"Commands dropped, since redaction fired: {counts['commands_dropped']}.")
        if counts["rejections_unmatched"]:
            found.append(f"Rejections that fit no rule: {counts['rejections_unmatched']}.")
        return found


def _recurrence(sessions_of: dict[object, list[int]]) -> Json | None:
    """Count how much recurred in the trace, whatever the learners made of it."""
    if not sessions_of:
        return None
    return {
        "total": sum(map(len, sessions_of.values())),
        "distinct": len(sessions_of),
        "in_three_sessions": sum(len(set(each)) >= 3 for each in sessions_of.values()),
    }
