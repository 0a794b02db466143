"""Gives a starting session or subagent its guidance, whole and once."""

import os
import zlib
from collections.abc import Callable

from shadowclone.agents.protocols.hooks import Json
from shadowclone.core import notes
from shadowclone.core.config.consent import Consent
from shadowclone.deliver.hooks.detach import catch_up
from shadowclone.deliver.hooks.loaded_copies import as_loaded, copies_on_disk, joined_text
from shadowclone.deliver.hooks.loaded_files import LoadedFiles
from shadowclone.deliver.hooks.news import take_news
from shadowclone.deliver.hooks.request import HookRequest, Words
from shadowclone.deliver.hooks.rule_lists import note_opening
from shadowclone.deliver.hooks.sessions import Claim, claim
from shadowclone.profile.compiled import CompiledProfile, CompiledRule
from shadowclone.profile.compiler import (
    Guidance,
    bullets_in,
    compile_scopes,
    rest_of,
    rules_in_force,
    unapplied_exclusions,
)
from shadowclone.profile.guidance_parts import split_guidance

PATH_COPY = "shadowclone-when-"
"""Starts the name of each rule file that an agent loads only for some paths."""

_BLOCK = "<!-- shadowclone begin"
_COPY_SECONDS = 5


def deliver(request: HookRequest) -> Json | None:
    return request.reply(opening_words(request))


def opening_words(request: HookRequest) -> Words:
    paths, agent, folder = request.paths, request.agent, request.folder
    if request.call.subagent and agent.subagents_inherit_context:
        return Words()
    faults = len(request.faults)
    consent, compiled = request.consent(), CompiledProfile(paths)
    lacks_consent = len(request.faults) > faults
    on_disk, filed = copies_on_disk(request), _read_path_copies(request)
    copied = as_loaded(request, on_disk)
    scopes = consent.scopes_of(paths, folder).applying
    if _is_behind(request, compiled, consent, scopes, on_disk + filed):
        # An agent that reads a copy is kept waiting for the new one. It may have loaded the old
        # one already, so what that lacks is still delivered here.
        catch_up(paths, _COPY_SECONDS if _BLOCK in on_disk + filed else 0)
    whole = _opening(request, consent, compiled, scopes, filed)
    guidance = rest_of(whole, copied)
    request.faults.extend(dict.fromkeys(guidance.problems))
    parent = agent.parent_of(request.call) if agent.name in consent.sources else ""
    has_any = _part_of(request, guidance) or (whole.waiting and request.part < 2)
    digest = zlib.crc32(guidance.text.encode()) if has_any else None
    claimed = claim(request, digest, whole.rules, parent)
    is_lost = request.call.session or not agent.guard_reply("", False)
    if claimed is None and whole.waiting and is_lost:
        # No call can be held without a memory, or it would be held for ever.
        whole = compile_scopes(paths, consent, scopes, compiled, (), filed, loaded_by(request))
        guidance = rest_of(whole, copied)
    # An agent that forgets is given the present rules with each call.
    sees_prompts = consent.standing.live or request.via == "plugin" or agent.has_turn_hook
    if sees_prompts and not agent.forgets_context:
        note_opening(request, whole)
    text = _part_of(request, guidance)
    is_old = claimed is Claim.GIVEN and text and not agent.forgets_context
    if claimed is Claim.RIVAL or is_old:
        return Words()
    if has_any and claimed is not Claim.GIVEN and request.part < 2:
        rules, waiting = ([rule.id for rule in each] for each in (guidance.rules, whole.waiting))
        # A subagent's hook names the main session, which does not get what the subagent does.
        session = "" if request.call.subagent else request.call.session
        facts = {"agent": agent.name, "rules": rules, "waiting": waiting, "session": session}
        notes.leave(paths, notes.DELIVERY, "", **facts)
    return Words(text, take_news(request, guidance, lacks_consent))


def opening_guidance(request: HookRequest, consent: Consent, compiled: CompiledProfile) -> Guidance:
    """Return what this agent is to have from the start in this folder, by hook or from a copy."""
    scopes = consent.scopes_of(request.paths, request.folder).applying
    return _opening(request, consent, compiled, scopes, _read_path_copies(request))


def loaded_by(request: HookRequest) -> Callable[[CompiledRule], bool]:
    """Return a test of whether the agent reads a rule in the user's own files here."""
    return LoadedFiles(request.paths, request.agent.name, request.folder).say


def _read_path_copies(request: HookRequest) -> str:
    every = request.agent.path_copy(request.folder, f"{PATH_COPY}*", "")
    return joined_text(every.path.parent.glob(every.path.name)) if every else ""


def _opening(
    request: HookRequest, consent: Consent, compiled: CompiledProfile, scopes: list[str], filed: str
) -> Guidance:
    waits: tuple[str, ...] = ()
    if any(rule.trigger for scope in scopes for rule in compiled.rules_of(scope)):
        from shadowclone.deliver.hooks.channels import served_triggers

        waits = served_triggers(request.paths, request.agent, request.folder, request.via)
    return compile_scopes(
        request.paths, consent, scopes, compiled, waits, filed, loaded_by(request)
    )


def _part_of(request: HookRequest, guidance: Guidance) -> str:
    parts = split_guidance(guidance.text) if request.part else [guidance.text]
    return "".join(parts[max(request.part, 1) - 1 :][:1])


def _is_behind(
    request: HookRequest,
    compiled: CompiledProfile,
    consent: Consent,
    scopes: list[str],
    copied: str,
) -> bool:
    """Return whether a command has something to take in: an edit, consent, or an upgrade."""
    paths = request.paths
    # Any repository's copy is to follow an edit. With no such install, this folder's files do.
    installs = os.listdir(paths.installs) if os.path.isdir(paths.installs) else []
    is_global = all("-global." in name for name in installs)
    changed = list(compiled.changed_scopes(scopes if is_global else None))
    for scope in changed:
        compiled.rules_of(scope)  # No command gets past a file that cannot be understood.
    if compiled.problems:
        return False
    if changed or unapplied_exclusions(compiled, consent):
        return True
    if compiled.exists and not compiled.is_of_this_gate:
        return True
    blocks = (each.partition("<!-- shadowclone end")[0] for each in copied.split(_BLOCK)[1:])
    if not (given := {bullet for block in blocks for bullet in bullets_in(block)}):
        return False
    in_force = rules_in_force(compiled, consent, scopes)
    return not given <= {rule.as_given().bullet for rule in in_force}
