"""Accepts or rejects a proposed tool."""

from functools import partial

from shadowclone.core.database import Database
from shadowclone.core.workspace import Workspace
from shadowclone.models.proposals import Proposal, ProposalStatus
from shadowclone.skills.foundry.ranking import ProposedTool
from shadowclone.skills.foundry.script import files_of, name_of
from shadowclone.skills.library.actions import create
from shadowclone.skills.library.sync import Sync
from shadowclone.skills.maintenance.proposals import TOOL, decide


def accept_tool(workspace: Workspace, tool: ProposedTool, scope: str) -> Sync:
    """Write it as a skill with a script, in that scope."""
    sync = create(workspace, name_of(tool), scope, partial(files_of, tool, scope=scope))
    decide(workspace.database, _proposal(tool), ProposalStatus.APPLIED, sync.skills[0].name)
    return sync


def reject_tool(database: Database, tool: ProposedTool) -> None:
    decide(database, _proposal(tool), ProposalStatus.REJECTED)


def _proposal(tool: ProposedTool) -> Proposal:
    return Proposal(id=tool.id, kind=TOOL, scope="")
