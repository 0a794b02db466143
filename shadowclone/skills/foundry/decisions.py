"""Accepts or rejects a proposed tool."""

from functools import partial

from sqlalchemy import delete

from shadowclone.core.database import Database
from shadowclone.core.scope import names
from shadowclone.core.workspace import Workspace
from shadowclone.models.proposals import Proposal, ProposalStatus
from shadowclone.skills.foundry.ranking import ProposedTool, ToolGroup
from shadowclone.skills.foundry.script import files_of, name_of
from shadowclone.skills.library.actions import NewSkill, create
from shadowclone.skills.library.shelves import Shelves
from shadowclone.skills.library.sync import Sync
from shadowclone.skills.maintenance.proposals import TOOL, decide


def accept_tool(workspace: Workspace, group: ToolGroup, scope: str | None) -> Sync:
    """Write it as a skill with a script: one for each owner, or else one in `scope`.

    It stays proposed for an owner that gets no skill.
    """
    if scope is None:
        shelves = Shelves(workspace)
        placed = [tool for tool in group.tools if shelves.repositories(tool.scope)]
        parts = [(tool.scope, [tool]) for tool in placed or group.tools]
    else:
        near = [
            tool
            for tool in group.tools
            if names.contains(scope, tool.scope) or names.contains(tool.owner, scope)
        ]
        parts = [(scope, near or group.tools)]
    wanted = (NewSkill(name_of(t[0]), s, partial(files_of, t[0], scope=s)) for s, t in parts)
    sync = create(workspace, *wanted)
    for (_, tools), skill in zip(parts, sync.skills, strict=True):
        # A tool that was undone may have had this name, and must not count as applied again.
        with workspace.database.write() as session:
            session.execute(delete(Proposal).filter_by(kind=TOOL, name=skill.name))
        for tool in tools:
            decide(workspace.database, _proposal(tool), ProposalStatus.APPLIED, skill.name)
    return sync


def reject_tool(database: Database, group: ToolGroup) -> None:
    """Reject it for each of its owners."""
    for tool in group.tools:
        decide(database, _proposal(tool), ProposalStatus.REJECTED)


def _proposal(tool: ProposedTool) -> Proposal:
    return Proposal(id=tool.id, kind=TOOL, scope="")
