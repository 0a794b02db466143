"""Answers before a tool runs: it denies, warns or says nothing, and never approves."""

from pathlib import Path

from shadowclone.agents.protocols.hooks import Json
from shadowclone.deliver.guards.breaches import breaches
from shadowclone.deliver.guards.guard import BLOCK, Guard, read_guards
from shadowclone.deliver.hooks.request import HookRequest


def check_tool(request: HookRequest) -> Json | None:
    guards, tool = read_guards(request.paths), request.agent.read_tool(request.payload)
    folder = tool.folder or str(request.folder)
    found = list(breaches(guards, tool.command, tool.files, folder, request.paths.home))
    broken = _in_force(request, found) if found else {}
    blocked = [text for text, mode in broken.items() if mode == BLOCK]
    if blocked:
        advice = "Do it the way that the rule asks, or ask the user."
        reason = f"Blocked by the user's rule: {' / '.join(blocked)}\n{advice}"
        return request.agent.guard_reply(reason, True)
    warning = f"This goes against the user's rule: {' / '.join(broken)}\nKeep to it from now on."
    return request.agent.guard_reply(warning, False) if broken else None


def _in_force(request: HookRequest, found: list[tuple[Guard, str]]) -> dict[str, str]:
    """Map the text of each rule that holds where it was broken to its guard's mode."""
    from shadowclone.core.text import as_plain_text
    from shadowclone.profile.compiler import rules_in_force
    from shadowclone.profile.markdown import id_for

    consent, broken = request.consent(), {}
    for folder in dict.fromkeys(folder for _, folder in found):
        rules = rules_in_force(request.paths, consent, Path(folder))
        for guard in (guard for guard, where in found if where == folder):
            rule = rules.get(guard.rule)
            if rule and guard.wording == id_for("", rule.written):
                broken[as_plain_text(rule.text)] = guard.mode
    return broken
