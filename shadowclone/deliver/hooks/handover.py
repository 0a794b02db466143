"""Hands due rules to a session that lacks them, and holds the call if they must come first."""

import time
from functools import cache
from pathlib import Path
from typing import NamedTuple

from shadowclone.agents.protocols.hook_events import PRE_TOOL_USE
from shadowclone.agents.protocols.hooks import HELD, Json
from shadowclone.core import notes
from shadowclone.core.config.consent import Consent
from shadowclone.deliver.hooks.loaded_copies import read_copies
from shadowclone.deliver.hooks.moments import Fitting, urgencies
from shadowclone.deliver.hooks.request import HookRequest, Remark
from shadowclone.deliver.hooks.session_start import loaded_by
from shadowclone.deliver.hooks.sessions import (
    GIVEN,
    IS_FORK,
    key_of,
    memory_of,
    recent_memories,
    session_memory,
)
from shadowclone.profile.compiled import CompiledProfile, CompiledRule
from shadowclone.profile.compiler import (
    EVERY_TRIGGER,
    Guidance,
    bullets_in,
    compile_due,
    compile_scopes,
)

_TRY_AGAIN = (
    "This call was held once, and has not run, so that you read this first. It is not forbidden: "
    "make it again, changed if a rule asks for that."
)
_MORE = "More rules apply than fit here, so it will be held again for those."
_ROOM = 9_500
"""Clients cut a hook's text at 10,000 characters or bytes."""
_MOST_REPEATS = 12
"""Should a transcript stop growing, all calls would seem to come from one reply."""


class Due(NamedTuple):
    """The rules for one use of a tool, whether or not the session has them."""

    rules: list[CompiledRule]
    urgent: set[str]
    """The bullets of those that the model must read before the call goes ahead."""
    consent: Consent


def hand_over(
    request: HookRequest, compiled: CompiledProfile, places: dict[str, Fitting], said: Remark | None
) -> Remark | None:
    """Return what the agent is to be told. Without a memory of the session, nothing is held."""
    due = due_in(request, compiled, places)
    copied, is_loaded = bullets_in(read_copies(request)), loaded_by(request)
    rules = [rule for rule in due.rules if rule.bullet not in copied and not is_loaded(rule)]
    if not request.agent.guard_reply("", False):  # It hears only denials.
        rules = [rule for rule in rules if rule.bullet in due.urgent]
    if rules and request.call.session:
        try:
            return _Handover(request, due, said).remark(rules)
        except OSError as error:
            request.faults.append(f"Cannot remember what a session has: {error.strerror}.")
    return Remark(_compiled(rules, said).text, False) if rules else None


def due_in(request: HookRequest, compiled: CompiledProfile, places: dict[str, Fitting]) -> Due:
    """Return the rules that apply where each file lies and where each command runs."""
    paths, consent = request.paths, request.consent()

    @cache
    def waiting_in(*scopes: str) -> list[CompiledRule]:
        return compile_scopes(paths, consent, list(scopes), compiled, EVERY_TRIGGER).waiting

    rules, urgent = dict[str, CompiledRule](), set[str]()
    for place, fitting in places.items():
        for rule in waiting_in(*consent.scopes_of(paths, Path(place)).applying):
            if found := urgencies(rule.trigger, fitting):
                rules[rule.bullet] = rule
                urgent.update([rule.bullet] * any(found))
    return Due(list(rules.values()), urgent, consent)


def _compiled(rules: list[CompiledRule], said: Remark | None) -> Guidance:
    due = compile_due(rules, _ROOM - len(said.text.encode() if said else b""))
    return due._replace(text=f"{HELD} {due.text}")


class _Handover:
    """One call's share in the session's memory.

    That has an entry for each rule that was given. It names the call and the model's reply with
    which the rule went, until a later reply shows that the model has read it.
    """

    def __init__(self, request: HookRequest, due: Due, said: Remark | None) -> None:
        self._request, self._due, self._said = request, due, said
        self._call = request.agent.call_id(request.payload)
        self._is_blocked = bool(said and said.holds)
        self._may_look = bool(self._call) and request.agent.name in due.consent.sources

    def remark(self, rules: list[CompiledRule]) -> Remark | None:
        request, keys = self._request, {rule.bullet: key_of(rule) for rule in rules}
        earlier = memory_of(request, request.call.session, request.call.subagent)
        known = self._inherited(earlier, set(keys.values())) | earlier.get(GIVEN, {})
        if all(known.get(key, {}).get("is_read") for key in keys.values()):
            return None
        reply = self._reply_of(self._call)  # It may wait, so it is not done under the lock.
        with session_memory(request) as memory:
            given = memory[GIVEN] = known | memory.get(GIVEN, {})
            entries = [given[key] for key in keys.values() if key in given]
            if rivals := [each for each in entries if self._is_rivals(each)]:
                # The model may be shown only one of two denials.
                rules = [
                    r for r in rules if self._is_blocked and given.get(keys[r.bullet]) in rivals
                ]
                return self._worded(rules)[0]
            lacking = [rule for rule in rules if self._lacks(rule, given, reply)]
            remark, told = self._worded(lacking)
            new = [rule.id for rule in told if keys[rule.bullet] not in given]
            for rule in told:
                repeats = given.get(key := keys[rule.bullet], {}).get("repeats", -1) + 1
                facts = {"id": rule.id, "call": self._call, "reply": reply, "via": request.via}
                given[key] = {**facts, "at": time.time(), "repeats": repeats}
        if new:
            # A subagent's hook names the main session, which does not get what the subagent does.
            session = "" if request.call.subagent else request.call.session
            facts = {"agent": request.agent.name, "session": session}
            notes.leave(request.paths, notes.DELIVERY, rules=new, adds=True, **facts)
        return remark

    def _is_rivals(self, entry: Json) -> bool:
        """Return whether another of our installs, or the plugin, made the entry for this call."""
        return bool(
            self._call and entry.get("call") == self._call and entry["via"] != self._request.via
        )

    def _lacks(self, rule: CompiledRule, given: Json, reply: str) -> bool:
        """Return whether the model has not read the rule, and note it if it has."""
        if (entry := given.get(key_of(rule))) is None:
            return True
        if entry.get("is_read") or entry["call"] == self._call != "":
            return False
        if reply and entry["reply"] == reply and entry["repeats"] < _MOST_REPEATS:
            return rule.bullet in self._due.urgent  # Both calls were made before it was read.
        entry["is_read"] = True
        return False

    def _worded(self, rules: list[CompiledRule]) -> tuple[Remark | None, list[CompiledRule]]:
        """Return the remark, and the rules that the model gets by it or from their guards."""
        reason = self._said.text if self._said and self._is_blocked else ""
        quoted = [r for r in rules if r.guard and reason and r.text.rpartition("`: ")[2] in reason]
        rest = [rule for rule in rules if rule not in quoted]
        if not rest:
            return None, quoted
        due = _compiled(rest, self._said)
        is_before = self._request.event == PRE_TOOL_USE and not self._is_blocked
        holds = is_before and any(rule.bullet in self._due.urgent for rule in rest)
        more = f" {_MORE}" * any(rule.bullet in self._due.urgent for rule in due.dropped)
        text = f"{due.text}\n{_TRY_AGAIN}{more}" if holds else due.text
        return Remark(text, holds), [*quoted, *due.rules]

    def _inherited(self, memory: Json, keys: set[str]) -> Json:
        """Return the entries for rules that came with a copy of another session's context."""
        request, call = self._request, self._request.call
        wanted = keys - memory.get(GIVEN, {}).keys()
        if wanted and call.subagent and request.agent.subagents_inherit_context:
            parents, since = memory_of(request, call.session, ""), request.agent.spawned_at(call)
            had = parents.get(GIVEN, {})
            return {
                k: {**had[k], "is_read": True}
                for k in wanted & had.keys()
                if had[k].get("at", 0) <= since
            }
        # Nothing names the parent of this fork, but its transcript has the parent's calls.
        can_tell = wanted and memory.get(IS_FORK) and self._reply_of(self._call)
        others = recent_memories(request) if can_tell else ()
        return {
            key: {**entry, "is_read": True}
            for other in others
            for key, entry in other.get(GIVEN, {}).items()
            if key in wanted
            and entry.get("reply")
            and entry["reply"] == self._reply_of(entry["call"])
        }

    def _reply_of(self, call: str) -> str:
        return self._request.agent.reply_of(self._request.payload, call) if self._may_look else ""
