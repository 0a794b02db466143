"""Hands a call that may have work to the code for its event, and notes any fault for `doctor`."""

from shadowclone.agents.protocols.hook_events import (
    COMPACT,
    POST_TOOL_USE,
    PRE_TOOL_USE,
    PROMPT_SUBMIT,
    SESSION_END,
    SESSION_START,
    STOP,
    SUBAGENT_START,
    TURN_START,
)
from shadowclone.agents.protocols.hooks import Json
from shadowclone.agents.registry import hooks_of
from shadowclone.core import notes
from shadowclone.core.config.paths import Paths
from shadowclone.core.errors import UserError, describe_fault
from shadowclone.deliver.hooks import plugin
from shadowclone.deliver.hooks.fast_path import Watch
from shadowclone.deliver.hooks.request import HookRequest


def answer(
    environ: dict[str, str],
    event: str,
    options: dict[str, str],
    payload: Json,
    faults: list[str],
    watch: Watch,
) -> str:
    """Return what to print."""
    paths, name, printed = Paths(environ), options.get("--agent", ""), ""
    try:
        agent = hooks_of(plugin.host_of(paths) if name == "plugin" else name)
        via = "plugin" if name == "plugin" else options.get("--via", "global")
        name = agent.name
        if call := agent.read_call(payload):
            part = int(options.get("--part", 0))
            request = HookRequest(
                paths, agent, event, call, via, part, payload, faults, watch.version()
            )
            if via != "plugin" or not plugin.is_silenced(paths, name, request.folder):
                printed = agent.render(reply) if (reply := _answer(request)) else ""
        if watch.is_outdated:
            from shadowclone.deliver.hooks.watch_list import write_watch_list

            write_watch_list(paths)
    except Exception as error:
        faults.append(str(error) if isinstance(error, UserError) else describe_fault(error))
    notes.set_fault(paths, name, event, " ".join(faults))
    return printed


def _answer(request: HookRequest) -> Json | None:
    if request.event == SESSION_START:
        from shadowclone.deliver.hooks.loaded_copies import note_loaded

        note_loaded(request)
    is_early = request.event == SESSION_START and request.agent.opens_with_prompt
    if request.event == COMPACT or is_early:
        from shadowclone.deliver.hooks.reopening import note_opening_due

        note_opening_due(request)
        return None
    if request.event == TURN_START:
        from shadowclone.deliver.hooks.turn_start import answer_turn

        return answer_turn(request)
    if request.event in (SESSION_START, SUBAGENT_START):
        from shadowclone.deliver.hooks.session_start import deliver

        return deliver(request)
    if request.event == PRE_TOOL_USE:
        from shadowclone.deliver.hooks.pre_tool_use import check_tool

        return check_tool(request)
    if request.event == POST_TOOL_USE:
        from shadowclone.deliver.hooks.post_tool_use import follow_tool

        return follow_tool(request)
    if request.event == PROMPT_SUBMIT:
        from shadowclone.deliver.hooks.prompt_submit import answer_prompt

        return answer_prompt(request)
    if request.event == STOP:
        from shadowclone.deliver.hooks.stop import check_stop

        return check_stop(request)
    if request.event == SESSION_END:
        from shadowclone.deliver.hooks.session_end import note_session

        note_session(request)
    return None
