"""Tells an open session, once, of the rules that have come, changed or gone since it began."""

import time
from collections.abc import Collection

from shadowclone.core import notes
from shadowclone.core.config.consent import Consent
from shadowclone.core.config.paths import Paths
from shadowclone.deliver.hooks.detach import catch_up
from shadowclone.deliver.hooks.fast_path import CAPTURED, CAPTURED_SECONDS
from shadowclone.deliver.hooks.loaded_copies import read_copies
from shadowclone.deliver.hooks.request import HookRequest
from shadowclone.deliver.hooks.rule_lists import (
    RuleList,
    first_folder,
    given_record,
    read_rule_list,
    rule_list_of,
    stands_for,
    store,
)
from shadowclone.deliver.hooks.session_start import opening_guidance
from shadowclone.deliver.hooks.sessions import given_ids, note_given, session_memory
from shadowclone.profile.compiled import CompiledProfile
from shadowclone.profile.compiler import Guidance, bullets_in
from shadowclone.profile.guidance_parts import PART_BYTES

_LOST = (
    "This user's standing rules have changed. Those that hold are given again, with this prompt "
    "and if need be the next. Any other that a hook gave you earlier is withdrawn.\n"
)
_GONE = "This user has withdrawn or reworded these standing rules. They no longer hold:\n"
_NEW = "This user has new standing rules. Keep to them from now on:\n"
_ROOM = PART_BYTES - len(_LOST + _GONE + _NEW)


def take_changes(request: HookRequest, consent: Consent, typed: Collection[str]) -> str:
    """Return what the session has yet to hear. `typed` are the rules that its own prompt made.

    What does not fit in one hook's text is left for the next prompt.
    """
    paths, compiled = request.paths, CompiledProfile(request.paths)
    captured = _lately_captured(paths, typed)
    if request.agent.forgets_context:
        return ""  # It is given the present rules with each prompt.
    with given_record(request) as record:
        if not (folder := first_folder(request, record)):
            return ""  # It must not be given the rules of a repository that it only visits.
        at_start = request._replace(call=request.call._replace(folder=str(folder)))
        guidance = opening_guidance(at_start, consent, compiled)
        had, present = read_rule_list(request, record), rule_list_of(guidance)
        if had is None and stands_for(record, present):
            had = present
        is_lost = had is None and "rules" in record
        if had is None:
            # A session whose start no hook has seen hears only of what was lately typed.
            had = {key: was for key, was in present.items() if not (is_lost or key in captured)}
        had = had | {key: (had.get(key, ("",))[0], True) for key in given_ids(request)}
        wanted = _wanted(had, guidance, captured)
        copied = bullets_in(read_copies(at_start))  # The agent reads those for itself.
        told = {*typed, *(key for key, (bullet, _) in wanted.items() if bullet in copied)}
        has, gone, new = _step_toward(had, wanted, told)
        store(request, record, has, is_current=has == wanted)
    request.faults.extend(dict.fromkeys(guidance.problems))
    if any(compiled.changed_scopes()) and not compiled.problems:
        catch_up(paths, 0)  # Or each later prompt would parse the file again.
    _note_delivery(request, had, has)
    if timely := [
        rule for rule in (*guidance.rules, *guidance.waiting) if rule.trigger and rule.bullet in new
    ]:
        with session_memory(request) as memory:
            note_given(memory, timely)
    parts = (_LOST * is_lost, gone and _GONE + gone, new and _NEW + new)
    return "\n".join(filter(None, parts))


def _wanted(had: RuleList, guidance: Guidance, captured: Collection[str]) -> RuleList:
    """Return what the session should have. A rule that it has stays, with or without room."""
    kept = {key for key, (_, is_given) in had.items() if is_given}
    kept |= {rule.id for rule in guidance.dropped if rule.id in captured}
    return {
        key: (bullet, is_given or key in kept)
        for key, (bullet, is_given) in rule_list_of(guidance).items()
    }


def _step_toward(
    had: RuleList, wanted: RuleList, told: Collection[str]
) -> tuple[RuleList, str, str]:
    """Return what the session has after one prompt, and the bullets that go and that come."""
    has, gone, new = dict(had), "", ""
    # A rule that was moved or merged has the same words under another id.
    heard = {bullet for bullet, is_given in had.values() if is_given}
    holding = {bullet for bullet, _ in wanted.values()}
    for key in {**had, **wanted}:
        (old, was_given), (bullet, is_given) = (e.get(key, ("", False)) for e in (had, wanted))
        goes = old if was_given and old not in holding else ""
        comes = bullet if is_given and bullet not in heard and key not in told else ""
        if (gone or new) and len(f"{gone}{goes}{new}{comes}".encode()) > _ROOM and (goes or comes):
            continue
        gone, new = gone + goes, new + comes
        if bullet:
            has[key] = (bullet, is_given)
        else:
            del has[key]
    return has, gone, new


def _lately_captured(paths: Paths, typed: Collection[str]) -> set[str]:
    """Note the rules that this prompt made, and return all that prompts have lately made."""
    if typed:
        notes.leave(paths, CAPTURED, rules=list(typed))
    captured = set(typed)
    for path, note in notes.read(paths, CAPTURED):
        if time.time() - note["at"] / 1000 < CAPTURED_SECONDS:
            captured.update(note["rules"])
        elif typed:  # Only then, since a change to the folder stands for a new rule.
            path.unlink(missing_ok=True)
    return captured


def _note_delivery(request: HookRequest, had: RuleList, has: RuleList) -> None:
    before, after = ({key for key, (_, given) in each.items() if given} for each in (had, has))
    if before != after:
        notes.leave(
            request.paths,
            notes.DELIVERY,
            agent=request.agent.name,
            session=request.call.session,
            rules=sorted(after - before),
            withdrawn=sorted(before - after),
            adds=True,
        )
