"""Says which hooks, settings and copies an install consists of."""

import os
from pathlib import Path

from shadowclone.agents.protocols.hooks import GuidanceCopy, HookFile, Setting
from shadowclone.agents.registry import AGENTS, hooks_of, instructions_of
from shadowclone.core.config.paths import Paths
from shadowclone.deliver.installs import repository
from shadowclone.deliver.installs.guard_hooks import needs_tool_hook
from shadowclone.deliver.installs.hook_lines import hook_command, server_command
from shadowclone.deliver.installs.records import Install
from shadowclone.profile.compiled import CompiledProfile


def hook_file_of(paths: Paths, install: Install) -> HookFile | None:
    if install.old_client:
        return None
    command = hook_command(paths, install.agent, install.folder)
    hooks = hooks_of(install.agent).hook_file(paths, install.folder, command)
    if hooks and install.live:
        hooks = hooks._replace(entries=[*hooks.entries, *hooks.live_entries])
    if hooks and hooks.guard_entries and needs_tool_hook(CompiledProfile(paths), install.agent):
        return hooks._replace(entries=[*hooks.entries, *hooks.guard_entries])
    # A team may keep its own hooks in that file. The copy is then refreshed by other hooks.
    if hooks and hooks.serves_copy and install.folder:
        return hooks if repository.is_private(paths, install.folder, hooks.path) else None
    return hooks


def sees_prompts(paths: Paths, install: Install) -> bool:
    """Return whether such an install can have a hook for prompts."""
    hooks = hook_file_of(paths, install)
    return bool(hooks and (hooks.live_entries or hooks_of(install.agent).has_turn_hook))


def captures_live(paths: Paths, agent: str) -> bool:
    """Return whether the agent's prompts can make rules. The user must be shown each one."""
    return hooks_of(agent).tells_user and sees_prompts(paths, Install(agent))


def settings_of(paths: Paths, install: Install) -> list[Setting]:
    agent, repo = hooks_of(install.agent), install.folder
    settings = agent.fallback_settings(paths, repo) if install.old_client else []
    server = agent.server_setting(paths, repo, server_command(paths)) if install.mcp else None
    # A team may keep its own servers in that file, and the rest of the install can do without.
    if server and (not repo or repository.is_private(paths, repo, server.path)):
        settings.append(server)
    return settings


def copies_of(paths: Paths, install: Install) -> list[GuidanceCopy]:
    agent = hooks_of(install.agent)
    return (agent.fallback_copies if install.old_client else agent.copies)(paths, install.folder)


def global_copies(paths: Paths, install: Install) -> list[GuidanceCopy]:
    """Return the copies that the install's client would load in every repository."""
    return copies_of(paths, Install(install.agent, old_client=install.old_client))


def is_linked(paths: Paths, install: Install, copy: GuidanceCopy) -> bool:
    """Return whether a global file of the user's is also another agent's, under another name.

    People link these together, and the other agents must not get the rules that way too.
    """
    if install.repo or copy.front_matter:
        return False
    others = (instructions_of(each).everywhere(paths) for each in AGENTS if each != install.agent)
    real = os.path.realpath(copy.path)
    return any(f != copy.path and os.path.realpath(f) == real for files in others for f in files)


def holder_of(file: Path, install: Install, others: list[Install]) -> Install | None:
    """Return another agent's install that keeps a copy in that file. A file has only one."""
    real = os.path.realpath(file)
    for other in (each for each in others if each.agent != install.agent):
        if any(f.kind == "copy" and os.path.realpath(n) == real for n, f in other.files.items()):
            return other
    return None


def unwanted_files(install: Install, wanted: list[Path]) -> list[Path]:
    """Return the files of an install that were for another version of the client, or a setting.

    One with a wanted name stays, since a variable may have moved the folder for this command only.
    """
    names = {each.name for each in wanted}
    files = (
        Path(n) for n, each in install.files.items() if each.kind in ("hooks", "script", "copy")
    )
    return [each for each in files if each.name not in names]
