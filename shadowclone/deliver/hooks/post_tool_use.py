"""Answers after a tool has run: notes how a required step ended, and gives rules for a read."""

from shadowclone.agents.protocols.hooks import Json
from shadowclone.deliver.hooks.guards_in_force import GuardsInForce
from shadowclone.deliver.hooks.head_start import step_check
from shadowclone.deliver.hooks.reopening import reopen, take_opening_due
from shadowclone.deliver.hooks.request import HookRequest, Words
from shadowclone.deliver.hooks.waiting_rules import due_rules
from shadowclone.profile.compiled import CompiledProfile


def follow_tool(request: HookRequest) -> Json | None:
    tool, compiled = request.agent.read_tool(request.payload), CompiledProfile(request.paths)
    if tool.command and (steps := step_check(request, GuardsInForce(request, compiled), tool)):
        steps.end()
    agent, words = request.agent, Words()
    # A compaction may come in the middle of a turn.
    if not agent.forgets_context and take_opening_due(request):
        words = reopen(request, is_lost=True)
    if agent.warns_afterwards:
        from shadowclone.deliver.hooks.late_warnings import take_warning

        words = words.join(Words(take_warning(request, tool)))
    if tool.reads and (due := due_rules(request, compiled, tool)):
        words = words.join(Words(due.text))
    return request.reply(words)
