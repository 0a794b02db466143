"""Plans installs."""

import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from shadowclone.agents.protocols.hooks import HookFile, Setting
from shadowclone.agents.registry import hooks_of
from shadowclone.agents.versions import is_too_old
from shadowclone.core.config.paths import Paths
from shadowclone.core.errors import UserError
from shadowclone.core.revisions.plan import Plan
from shadowclone.core.user_files import decode
from shadowclone.core.workspace import Workspace
from shadowclone.deliver.installs import repository
from shadowclone.deliver.installs.block import GUIDANCE, has_block
from shadowclone.deliver.installs.copies import footprint_for, plan_block, plan_copies
from shadowclone.deliver.installs.hook_scripts import with_script
from shadowclone.deliver.installs.hook_settings import with_hooks
from shadowclone.deliver.installs.install_plan import (
    InstallPlan,
    require_writable,
    require_writable_file,
)
from shadowclone.deliver.installs.other_settings import with_settings
from shadowclone.deliver.installs.path_copies import path_copies_of
from shadowclone.deliver.installs.records import Footprint, Install, plan_record, read_installs
from shadowclone.deliver.installs.uninstaller import (
    plan_clearing_moved,
    plan_dropping,
    plan_leaving,
)
from shadowclone.deliver.installs.wanted_files import (
    copies_of,
    holder_of,
    hook_file_of,
    is_linked,
    sees_prompts,
    settings_of,
    unwanted_files,
)

_SUBAGENT_BRIEF = """\
You stand in for the user. Their standing preferences are in your context, under
"How this user wants you to work". Do the task by them, check your work against each one before
you finish, and name any that you could not follow.
"""


def plan_install(
    workspace: Workspace,
    agents: list[str],
    repo: Path | None,
    subagent: bool,
    live: bool | None = None,
    mcp: bool | None = None,
    versions: Mapping[str, str] = {},
) -> InstallPlan:
    """Plan an install for each agent. `live` turns live capture on or off, in every install.

    `versions` are those of the clients. One that is unknown is taken to be as it was.
    """
    outcome, paths = InstallPlan(Plan("Install")), workspace.paths
    wanted = [Install(agent, str(repo) if repo else None) for agent in agents]
    named = {each.name for each in wanted}
    wanted += [
        each
        for each in read_installs(paths)
        if each.name not in named and (not each.folder or each.folder.is_dir())
        if _is_affected(paths, each, live, versions)
    ]
    for install in wanted:
        agent, plan = install.agent, outcome.plan.copy()
        others = read_installs(paths, plan)
        install = next((each for each in others if each.name == install.name), install)
        if install.name in named and hooks_of(agent).subagent_file(paths, repo):
            install.subagent |= subagent
        if install.name in named and mcp is not None:
            install.mcp = mcp
        install.old_client = _old_client(install, versions)
        is_live = (install.live or workspace.consent.standing.live) if live is None else live
        install.live = is_live and sees_prompts(paths, install)
        hook_files = [
            Path(n).resolve() for n, each in install.files.items() if each.kind == "hooks"
        ]
        try:
            plan_clearing_moved(plan, workspace.paths, install, others)
            copied = _plan_one(plan, workspace, install, others, outcome.problems)
            require_writable(workspace.paths, plan)
        except UserError as error:
            outcome.problems.append(error)
        else:
            outcome.plan = plan
            outcome.copied.setdefault(agent, copied)
            outcome.old_clients |= {agent: install.old_client} if install.old_client else {}
            outcome.agents += [agent] * (agent not in outcome.agents)
            if hooks_of(agent).needs_trust and any(each.path in hook_files for each in plan):
                outcome.untrusted += [agent] * (agent not in outcome.untrusted)
    if live is not None and live != workspace.consent.standing.live and outcome.agents:
        from shadowclone.core.config.edits import edited, set_table

        switch = set_table("unattended", {"live": live})
        outcome.plan.edit(paths.config, lambda before: edited(paths, before, switch))
    outcome.plan.summary = f"Install for {', '.join(outcome.agents)}"
    return outcome


def _is_affected(
    paths: Paths, install: Install, live: bool | None, versions: Mapping[str, str]
) -> bool:
    """Return whether an install that was not named must follow live capture, or its client."""
    is_switched = live is not None and install.live != live and sees_prompts(paths, install)
    return is_switched or bool(install.old_client) != bool(_old_client(install, versions))


def _old_client(install: Install, versions: Mapping[str, str]) -> str:
    version = versions.get(install.agent) or install.old_client
    return version if is_too_old(install.agent, version) else ""


def _plan_one(
    plan: Plan,
    workspace: Workspace,
    install: Install,
    others: list[Install],
    problems: list[UserError],
) -> list[str]:
    """Plan one install, and return the rules in its copies. Add to `problems` what it can spare."""
    paths, repo = workspace.paths, install.folder
    agent = hooks_of(install.agent)
    hooks, settings = hook_file_of(paths, install), settings_of(paths, install)
    copies = copies_of(paths, install)
    brief = [own] if install.subagent and (own := agent.subagent_file(paths, repo)) else []
    files = [each.path for each in (hooks, *settings, *copies, *brief) if each]
    exclude = repository.exclude_file(repo) if repo else None
    install.folders = _folders_made([*files, *filter(None, [exclude])], install, others)
    for file in unwanted_files(install, files):
        if not repo or repository.is_private(paths, repo, file):
            plan_dropping(plan, paths, install, file)
    if hooks:
        _plan_hooks(plan, paths, install, hooks)
    try:
        _plan_settings(plan, paths, install, settings, hooks)
    except UserError as error:
        if not hooks or any(each.path == hooks.path for each in settings):
            raise
        problems.append(error)
        files = [each for each in files if each not in [setting.path for setting in settings]]
    for copy in (*copies, *brief):
        # The hook delivers what a tracked global file must not hold.
        is_shared = not (repo or copy.front_matter) and repository.is_tracked(paths, copy.path)
        is_shared = is_shared or is_linked(paths, install, copy)
        if repo and copy in copies:
            repository.require_inside_repo(repo, copy.path)
        if not (
            str(copy.path) in install.files or is_shared or holder_of(copy.path, install, others)
        ):
            install.files[str(copy.path)] = footprint_for(plan, copy, bool(exclude))
    for copy in brief:
        footprint = install.files[str(copy.path)]
        plan_block(plan, copy.path, GUIDANCE, _SUBAGENT_BRIEF, footprint, [])
    if repo and exclude:
        for file in files:
            repository.require_private(paths, repo, file)
        footprint = Footprint("exclude", existed=_exclude_existed(plan, exclude, others))
        footprint = install.files.setdefault(str(exclude), footprint)
        markers = repository.exclude_markers(install.name)
        patterns = repository.exclude_patterns(repo, [*files, *path_copies_of(install)])
        plan_block(plan, exclude, markers, patterns, footprint, [])
    copied = plan_copies(plan, workspace, install)
    plan_record(plan, paths, install)
    return copied


def _plan_hooks(plan: Plan, paths: Paths, install: Install, hooks: HookFile) -> None:
    kind = "script" if hooks.script else "hooks"
    footprint = install.files.setdefault(str(hooks.path), Footprint(kind))
    if hooks.script:
        plan.edit(hooks.path, partial(with_script, hooks.path, hooks.script), is_guest=True)
    else:
        plan.edit(hooks.path, partial(with_hooks, paths, hooks, footprint=footprint), is_guest=True)
    for path in hooks.unread:
        if path.resolve() != hooks.path.resolve() and str(path) in install.files:
            plan_leaving(plan, install, path, install.files.pop(str(path)))


def _plan_settings(
    plan: Plan, paths: Paths, install: Install, settings: list[Setting], hooks: HookFile | None
) -> None:
    files = [each.path for each in settings]
    # The hooks' file may hold a server that is no longer wanted.
    files += [hooks.path] if hooks and not (hooks.script or install.mcp) else []
    for path in dict.fromkeys(files):
        footprint = install.files.get(str(path)) or Footprint("hooks")
        wanted = [each for each in settings if each.path == path]
        content = with_settings(path, wanted, plan.content(path), footprint)
        if content != plan.content(path):
            require_writable_file(path.resolve())
        plan.write(path, content, is_guest=True)
        install.files[str(path)] = footprint


def _exclude_existed(plan: Plan, exclude: Path, others: list[Install]) -> bool:
    """Return whether git's exclude file was there before any of our installs.

    Installs share this file, so the last to leave must know how the first found it.
    """
    content = plan.content(exclude)
    found = (
        footprint.existed
        for each in others
        for name, footprint in each.files.items()
        if footprint.kind == "exclude"
        and (
            name == str(exclude)
            or has_block(decode(exclude, content), repository.exclude_markers(each.name))
        )
    )
    return next(found, content is not None)


def _folders_made(files: list[Path], install: Install, others: list[Install]) -> list[str]:
    ours = {folder for each in (install, *others) for folder in each.folders}
    above = {str(folder) for file in files for folder in Path(os.path.realpath(file)).parents}
    return sorted({*install.folders, *(f for f in above if f in ours or not os.path.exists(f))})
