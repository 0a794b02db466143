"""Gives a starting session or subagent its guidance, whole and once."""

import zlib

from shadowclone.agents.protocols.hooks import Json
from shadowclone.core import notes
from shadowclone.core.config.consent import Consent
from shadowclone.core.user_files import read_bytes
from shadowclone.deliver.hooks.detach import start_detached
from shadowclone.deliver.hooks.news import take_news
from shadowclone.deliver.hooks.request import HookRequest
from shadowclone.deliver.hooks.sessions import claim
from shadowclone.profile.compiler import compile_profile
from shadowclone.profile.guidance_parts import split_guidance
from shadowclone.profile.standings import Standings


def deliver(request: HookRequest) -> Json | None:
    paths, agent, folder = request.paths, request.agent, request.folder
    if request.call.subagent and agent.subagents_inherit_context:
        return None
    copies = (*agent.copies(paths, None), *agent.copies(paths, folder))
    copied = b"\n".join(read_bytes(copy.path) or b"" for copy in copies).decode(errors="replace")
    consent = request.consent()
    guidance = compile_profile(paths, consent, folder, already=copied)
    request.faults.extend(guidance.problems)
    standings = Standings(paths.standing, consent)
    is_untold = any(r.text != r.written and not standings.of(r.id).redacted for r in guidance.rules)
    if standings.is_outdated or is_untold or _is_stale(copied, request, consent):
        start_detached(paths, "rules")  # Any command that reads the rules catches up.
    parts = split_guidance(guidance.text) if request.part else [guidance.text]
    text = "".join(parts[max(request.part, 1) - 1 :][:1])
    parent = agent.parent_of(request.call) if agent.name in consent.sources else ""
    if text and not claim(request, zlib.crc32(guidance.text.encode()), parent):
        return None
    if text and request.part < 2:
        rules = [rule.id for rule in guidance.rules]
        notes.leave(paths, notes.DELIVERY, agent=agent.name, rules=rules)
    news = take_news(request, guidance)
    return agent.context_reply(request.event, text, news) if text or news else None


def _is_stale(copied: str, request: HookRequest, consent: Consent) -> bool:
    """Return whether a copy holds a rule that has since been edited out of the profile by hand."""
    blocks = [
        each.partition("<!-- shadowclone end")[0]
        for each in copied.split("<!-- shadowclone begin")[1:]
    ]
    rules = {line for block in blocks for line in block.splitlines() if line.startswith("- ")}
    return bool(
        rules
        and rules - set(compile_profile(request.paths, consent, request.folder).text.splitlines())
    )
