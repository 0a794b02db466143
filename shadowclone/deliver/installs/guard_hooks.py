"""Adds the pre-tool hook with the first guard or trigger, and removes it with the last.

That is for the agents in which a hook before every tool is dear.
"""

from shadowclone.agents.registry import hooks_of
from shadowclone.core.errors import UserError
from shadowclone.core.revisions.writer import Writer
from shadowclone.core.workspace import Workspace
from shadowclone.deliver.hooks.channels import possible_triggers
from shadowclone.deliver.installs.records import read_installs
from shadowclone.models.marks import get_mark, set_mark
from shadowclone.profile.compiled import CompiledProfile
from shadowclone.profile.compiler import EVERY_TRIGGER

_GUARDED_MARK = "has guards"


def needs_tool_hook(compiled: CompiledProfile, agent: str) -> bool:
    """Return whether there is a guard, or a trigger that the agent's pre-tool hook can see."""
    kinds = possible_triggers(hooks_of(agent), "global")
    return bool(compiled.guards() or any(each[k] for each in compiled.triggers() for k in kinds))


def follow_guards(workspace: Workspace, writer: Writer) -> list[str]:
    """Update the installs if the need for that hook may have come or gone. Return problems."""
    compiled = CompiledProfile(workspace.paths)
    kinds = (kind for kind in EVERY_TRIGGER if any(each[kind] for each in compiled.triggers()))
    present = "yes" if compiled.guards() else " ".join(kinds)
    with workspace.database.read() as session:
        if present == (get_mark(session, _GUARDED_MARK) or ""):
            return []
    from shadowclone.deliver.installs.hook_lines import write_hook_script
    from shadowclone.deliver.installs.installer import plan_install
    from shadowclone.deliver.installs.wanted_files import hook_file_of

    paths = workspace.paths
    files = ((each, hook_file_of(paths, each)) for each in read_installs(paths) if not each.repo)
    agents = [install.agent for install, file in files if file and file.guard_entries]
    outcome = plan_install(workspace, agents, None, False)
    outcome.plan.derived = True
    try:
        if agents:
            write_hook_script(paths)
        writer.apply(outcome.plan)
    except UserError as error:
        return [str(error)]
    if not outcome.problems:
        with workspace.database.write() as session:
            set_mark(session, _GUARDED_MARK, present)
    return list(map(str, outcome.problems))
