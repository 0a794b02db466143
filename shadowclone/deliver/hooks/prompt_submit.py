"""Answers a prompt: it may become a rule, and it carries what has changed in the profile."""

from shadowclone.agents.protocols.hooks import Json
from shadowclone.core.errors import describe_fault
from shadowclone.deliver.hooks.cues import has_cue
from shadowclone.deliver.hooks.fast_path import Watch
from shadowclone.deliver.hooks.request import HookRequest, Words
from shadowclone.deliver.hooks.updates import take_changes


def answer_prompt(request: HookRequest) -> Json | None:
    return request.reply(prompt_words(request))


def prompt_words(request: HookRequest) -> Words:
    agent, faults = request.agent, len(request.faults)
    consent, line, text = request.consent(), "", ""
    if len(request.faults) > faults:
        return Words()  # With the consent unknown, every learned rule would seem withdrawn.
    typed: tuple[str, ...] = ()
    is_allowed = consent.standing.live and agent.name in consent.sources
    if is_allowed and has_cue(agent.read_prompt(request.payload)):
        from shadowclone.deliver.hooks.capture import capture

        captured = capture(request, consent)
        line, typed = captured.line, captured.rules
        request = request._replace(version=Watch(str(request.paths.state)).version())
    try:
        if request.call.session and not request.call.subagent:
            text = take_changes(request, consent, typed)
    except OSError as error:
        request.faults.append(describe_fault(error))  # The user must still see the line.
    return Words(text, line)
