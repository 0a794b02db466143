"""Gives a starting session or subagent its guidance, whole and once."""

import zlib

from shadowclone.agents.shapes import Json
from shadowclone.config.consent import Consent, read_consent
from shadowclone.config.document import read_config
from shadowclone.config.text import read_bytes
from shadowclone.errors import UserError
from shadowclone.guidance.compiler import compile_profile
from shadowclone.guidance.parts import split_guidance
from shadowclone.hooks import notes
from shadowclone.hooks.request import Request
from shadowclone.hooks.sessions import claim, parent_of


def deliver(request: Request) -> Json | None:
    paths, agent, folder = request.paths, request.agent, request.folder
    if request.call.subagent and agent.NAME == "codex":
        return None  # Its subagents start with a copy of their parent's history.
    copies = (*agent.copies(paths, None), *agent.copies(paths, folder))
    copied = b"\n".join(read_bytes(copy.path) or b"" for copy in copies).decode(errors="replace")
    consent = consent_for(request)
    guidance = compile_profile(paths, consent, folder, already=copied)
    request.faults.extend(guidance.problems)
    parts = split_guidance(guidance.text) if request.part else [guidance.text]
    text = "".join(parts[max(request.part, 1) - 1 :][:1])
    parent = parent_of(request.call) if agent.NAME in consent.sources else ""
    if not text or not claim(request, zlib.crc32(guidance.text.encode()), parent):
        return None
    if request.part < 2:
        rules = [rule.id for rule in guidance.rules]
        notes.leave(paths, notes.DELIVERY, agent=agent.NAME, rules=rules)
    return agent.context_reply(request.event, text)


def consent_for(request: Request) -> Consent:
    try:
        return read_consent(request.paths, read_config(request.paths.config))
    except UserError as error:
        # With no consent known, only the rules that the user wrote or accepted are left.
        request.faults.append(str(error))
        return Consent(frozenset(), ())
