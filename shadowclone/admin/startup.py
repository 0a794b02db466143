"""What every way into shadowclone does first: a command, a flow or a call of the MCP server."""

from shadowclone.agents import known_names
from shadowclone.core.config.paths import Paths
from shadowclone.core.workspace import Workspace


def open_workspace(paths: Paths) -> Workspace:
    return Workspace(paths, known_names)


def upgrade_stored_text(workspace: Workspace) -> None:
    """Pass stored text through the present gate, before any of it is shown or sent."""
    if workspace.needs_rescreening():
        from shadowclone.admin.rescreen.run import rescreen  # Late, since it is seldom needed.

        rescreen(workspace)
