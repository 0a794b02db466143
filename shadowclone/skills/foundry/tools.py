"""Proposes tools from the commands in the user's own history."""

from collections.abc import Iterable
from typing import Any

from shadowclone.core.errors import UserError
from shadowclone.core.workspace import Workspace
from shadowclone.skills.foundry.ranking import Foundry, ProposedTool
from shadowclone.skills.foundry.script import name_of, script_of
from shadowclone.skills.library.records import decided_proposals
from shadowclone.transcripts.index.texts import EventText, commands


def propose_tools(
    workspace: Workspace, history: Iterable[EventText] | None = None
) -> list[ProposedTool]:
    foundry = Foundry()
    for command in commands(workspace) if history is None else history:
        foundry.add(command.text, command.scope, command.owner, command.succeeded)
    with workspace.database.read() as session:
        return foundry.ranked({each.id for each in decided_proposals(workspace.paths, session)})


def find_tool(workspace: Workspace, prefix: str) -> ProposedTool:
    found = [tool for tool in propose_tools(workspace) if prefix and tool.id.startswith(prefix)]
    if len(found) != 1:
        raise UserError(f"No single proposal fits '{prefix}'. List them with: shadowclone foundry")
    return found[0]


def tool_json(tool: ProposedTool) -> dict[str, Any]:
    is_known = tool.outcomes[None] < tool.uses
    return {
        "id": tool.id,
        "name": name_of(tool),
        "shape": tool.usage,
        "scope": tool.scope,
        "uses": tool.uses,
        "argument_sets": len(tool.arguments),
        "reuse": round(tool.reuse, 1),
        "successes": tool.outcomes[True] if is_known else None,
        "script": script_of(tool),
    }
