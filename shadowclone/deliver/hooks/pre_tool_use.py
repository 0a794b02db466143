"""Answers before a tool runs: it denies, warns or says nothing, and never approves."""

from shadowclone.agents.protocols.hook_events import STOP
from shadowclone.agents.protocols.hooks import Json, ToolUse
from shadowclone.core import notes
from shadowclone.core.scope.names import UNKNOWN_FOLDER
from shadowclone.deliver.guards.breaches import breaches
from shadowclone.deliver.guards.replies import Broken, word_breach, worth_telling
from shadowclone.deliver.hooks.guards_in_force import GuardsInForce
from shadowclone.deliver.hooks.head_start import step_check
from shadowclone.deliver.hooks.request import HookRequest, Remark
from shadowclone.deliver.hooks.waiting_rules import due_rules
from shadowclone.profile.compiled import CompiledProfile

_INSTEAD = "Do it the way that the rule asks, or ask the user."


def check_tool(request: HookRequest) -> Json | None:
    compiled = CompiledProfile(request.paths)
    guards = GuardsInForce(request, compiled)
    request.faults.extend(compiled.problems)
    if compiled.is_behind and not compiled.problems:
        from shadowclone.deliver.hooks.detach import catch_up

        catch_up(request.paths, 0)  # Or each later call would parse the file again.
    tool = request.agent.read_tool(request.payload)
    broken = _forbidding(request, guards, tool)
    if steps := step_check(request, guards, tool):
        broken += steps.missing_before()
    said = Remark(*word_breach(broken, _INSTEAD)) if broken else None
    remarks = [each for each in (said, due_rules(request, compiled, tool, said)) if each]
    holds = any(each.holds for each in remarks)
    if steps and not holds:
        steps.begin()
    if tool.files and not holds and any(STOP in guard.before for guard in guards.all):
        from shadowclone.deliver.hooks.edited_checkouts import note_edited

        note_edited(request, guards, tool)
    if not remarks:
        return None
    text = "\n\n".join(each.text for each in remarks)
    if request.agent.warns_afterwards and not holds:
        from shadowclone.deliver.hooks.late_warnings import keep_warning

        keep_warning(request, tool, text)
    reply = request.agent.guard_reply(text, holds)
    if reply and broken:
        from shadowclone.deliver.hooks.owed_steps import note_broken

        note_broken(request, worth_telling(broken))
    return reply


def _forbidding(request: HookRequest, guards: GuardsInForce, tool: ToolUse) -> list[Broken]:
    start, broken, doubts = str(request.folder / tool.folder), [], list[str]()
    found = breaches(guards.all, tool.command, tool.files, start, request.paths.home, faults=doubts)
    for guard, folder in found:
        if rule := guards.rule_of(guard, folder):
            broken.append(Broken(guard, rule))
        elif folder.startswith(UNKNOWN_FOLDER) and guards.rule_of(guard, start):
            doubts.append("A command was not judged, since its folder depends on a variable.")
    if doubts and not broken:
        # Not a fault, which the next call would clear before anyone had read it.
        name = request.agent.name
        notes.leave(request.paths, notes.DOUBT, name, agent=name, doubt=doubts[0])
    return broken
