"""Plans installs and their removal."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from shadowclone.agents.protocols.hooks import HookFile, Setting
from shadowclone.agents.registry import hooks_of
from shadowclone.agents.versions import is_too_old
from shadowclone.core.config.paths import Paths
from shadowclone.core.errors import UserError
from shadowclone.core.revisions.plan import Plan
from shadowclone.core.storage import read_only
from shadowclone.core.user_files import decode
from shadowclone.core.workspace import Workspace
from shadowclone.deliver.hooks import plugin
from shadowclone.deliver.installs import repository
from shadowclone.deliver.installs.block import GUIDANCE, has_block
from shadowclone.deliver.installs.copies import footprint_for, plan_block, plan_copies
from shadowclone.deliver.installs.hook_scripts import with_script, without_script
from shadowclone.deliver.installs.hook_settings import (
    our_lines,
    with_hooks,
    with_settings,
    without_ours,
)
from shadowclone.deliver.installs.path_copies import BY_PATH, path_copies_of, plan_path_copy_leaving
from shadowclone.deliver.installs.records import Footprint, Install, plan_record, read_installs
from shadowclone.deliver.installs.wanted_files import (
    copies_of,
    holder_of,
    hook_file_of,
    is_linked,
    sees_prompts,
    settings_of,
)

_SUBAGENT_BRIEF = """\
You stand in for the user. Their standing preferences are in your context, under
"How this user wants you to work". Do the task by them, check your work against each one before
you finish, and name any that you could not follow.
"""


@dataclass
class InstallPlan:
    """A planned install or removal, and what it would do for each agent."""

    plan: Plan
    is_applied: bool = False
    agents: list[str] = field(default_factory=list)
    copied: dict[str, list[str]] = field(default_factory=dict)
    problems: list[UserError] = field(default_factory=list)
    """The errors that each kept one agent out of the plan."""
    lost: list[Install] = field(default_factory=list)
    """The installs whose folder has gone. If it was only moved, their files are still in it."""
    untrusted: list[str] = field(default_factory=list)
    """The agents that trust a hook by its text, and whose hooks of ours are to change."""
    old_clients: dict[str, str] = field(default_factory=dict)
    """The versions of the clients that are too old for hooks."""
    silenced: list[str] = field(default_factory=list)
    """The agents in which the plugin is told to stop."""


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

    `versions` are those of the clients. An agent that is left out is taken to be as it was.
    """
    outcome, paths = InstallPlan(Plan("Install")), workspace.paths
    wanted = [Install(agent, str(repo) if repo else None) for agent in agents]
    named = {each.name for each in wanted}
    if live is not None:
        wanted += [
            each
            for each in read_installs(paths)
            if each.name not in named and each.live != live and sees_prompts(paths, each)
            if not each.folder or each.folder.is_dir()
        ]
    for install in wanted:
        agent, plan = install.agent, outcome.plan.copy()
        others = read_installs(paths, plan)
        install = next((each for each in others if each.name == install.name), install)
        if install.name in named and hooks_of(agent).subagent_file(paths, repo):
            install.subagent |= subagent
        if install.name in named and mcp is not None:
            install.mcp = mcp
        if install.name in named and agent in versions:
            install.old_client = versions[agent] if is_too_old(agent, versions[agent]) else ""
        is_live = (install.live or workspace.consent.standing.live) if live is None else live
        install.live = is_live and sees_prompts(paths, install)
        hook_files = [
            Path(n).resolve() for n, each in install.files.items() if each.kind == "hooks"
        ]
        try:
            _plan_clearing_moved(plan, workspace.paths, install, others)
            copied = _plan_one(plan, workspace, install, others)
            _require_writable(workspace.paths, plan)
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


def plan_removal(paths: Paths, installs: Iterable[Install]) -> InstallPlan:
    outcome = InstallPlan(Plan("Uninstall"))
    for install in installs:
        plan = outcome.plan.copy()
        others = read_installs(paths, plan)
        # It may just have been left a copy by another.
        install = next((each for each in others if each.name == install.name), install)
        if install.folder and not install.folder.is_dir() and install.files:
            outcome.lost.append(install)
        try:
            _plan_clearing_moved(plan, paths, install, others)
            install.files = install.files or _unrecorded(plan, paths, install)
            for name, footprint in install.files.items():
                if not _plan_bequest(plan, paths, install, Path(name), others):
                    _plan_leaving(plan, install, Path(name), footprint)
            _require_writable(paths, plan)
        except UserError as error:
            outcome.problems.append(error)
            continue
        plan_record(plan, paths, install, keep=False)
        if list(plan) != list(outcome.plan):
            outcome.agents.append(install.agent)
        outcome.plan = plan
    outcome.plan.summary = f"Uninstall for {', '.join(dict.fromkeys(outcome.agents))}"
    return outcome


def plan_silencing(paths: Paths, outcome: InstallPlan, installs: Iterable[Install]) -> None:
    """Add to a removal the files that silence the plugin in the same places.

    We cannot see whether the plugin is installed.
    """
    # With no state folder it does nothing anyway.
    for install in installs if paths.state.is_dir() else ():
        switch = plugin.off_switch(paths, install.name)
        if hooks_of(install.agent).hosts_plugin and not switch.exists():
            outcome.plan.write(switch, b"")
            outcome.silenced.append(install.agent)
    agents = dict.fromkeys([*outcome.agents, *outcome.silenced])
    outcome.plan.summary = f"Uninstall for {', '.join(agents)}"


def _unrecorded(plan: Plan, paths: Paths, install: Install) -> dict[str, Footprint]:
    """Return the files of an install that has no record, if its hooks lead to this state folder."""
    hooks = hook_file_of(paths, install)
    content = plan.content(hooks.path) if hooks else None
    # A file that holds nothing of ours is not parsed, so that its faults stop no uninstall.
    if not (hooks and content and b"shadowclone" in content):
        return {}
    if hooks.script:
        found = {str(hooks.path): Footprint("script")}
        is_ours = hooks.script.split() == decode(hooks.path, content).partition("\n")[2].split()
    else:
        found = {str(hooks.path): Footprint("hooks")}
        text = decode(hooks.path, content) if b"shadowclone hook" in content else ""
        is_ours = any(line.serves(paths) for line in our_lines(paths, hooks.path, text))
    for each in settings_of(paths, install) if is_ours else ():
        if b"shadowclone mcp" in (plan.content(each.path) or b""):
            found[str(each.path)] = Footprint("hooks")
    return found if is_ours else {}


def _plan_bequest(
    plan: Plan, paths: Paths, install: Install, file: Path, others: list[Install]
) -> bool:
    """Leave a copy to another agent's install that wants the same file. Return whether one does."""
    footprint = install.files[str(file)]
    for heir in others if footprint.kind == "copy" else ():
        wanted = (c.path for c in copies_of(paths, heir) if heir.agent != install.agent)
        if same := next((each for each in wanted if each.resolve() == file.resolve()), None):
            heir.files[str(same)] = footprint
            above = {str(each) for each in file.resolve().parents}
            heir.folders = sorted({*heir.folders, *above.intersection(install.folders)})
            plan_record(plan, paths, heir)
            return True
    return False


def _require_writable(paths: Paths, plan: Plan) -> None:
    """Raise if an agent's file or its folder is read-only, which would fail the whole plan."""
    for path in (change.path for change in plan if not paths.is_bookkeeping(change.path)):
        if problem := read_only(path) or read_only(path.parent):
            raise problem


def _plan_one(
    plan: Plan, workspace: Workspace, install: Install, others: list[Install]
) -> list[str]:
    paths, repo = workspace.paths, install.folder
    agent = hooks_of(install.agent)
    hooks, settings = hook_file_of(paths, install), settings_of(paths, install)
    copies = copies_of(paths, install)
    brief = [own] if install.subagent and (own := agent.subagent_file(paths, repo)) else []
    files = [each.path for each in (hooks, *settings, *copies, *brief) if each]
    exclude = repository.exclude_file(repo) if repo else None
    install.folders = _folders_made([*files, *filter(None, [exclude])], install, others)
    _plan_dropping(plan, paths, install, files, others)
    if hooks:
        _plan_hooks(plan, paths, install, hooks)
    _plan_settings(plan, install, settings, hooks)
    for copy in (*copies, *brief):
        # The hook delivers what a tracked global file must not hold.
        is_shared = not (repo or copy.front_matter) and repository.is_tracked(paths, copy.path)
        is_shared = is_shared or is_linked(paths, install, copy)
        if repo and copy in copies:
            repository.require_inside_repo(repo, copy.path)
        if not (
            str(copy.path) in install.files or is_shared or holder_of(copy.path, install, others)
        ):
            install.files[str(copy.path)] = footprint_for(plan, copy)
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
            _plan_leaving(plan, install, path, install.files.pop(str(path)))


def _plan_settings(
    plan: Plan, install: Install, settings: list[Setting], hooks: HookFile | None
) -> None:
    files = [each.path for each in settings]
    # The hooks' file may hold a server that is no longer wanted.
    files += [hooks.path] if hooks and not (hooks.script or install.mcp) else []
    for path in dict.fromkeys(files):
        footprint = install.files.setdefault(str(path), Footprint("hooks"))
        wanted = [each for each in settings if each.path == path]
        plan.edit(path, partial(with_settings, path, wanted, footprint=footprint), is_guest=True)


def _plan_dropping(
    plan: Plan, paths: Paths, install: Install, wanted: list[Path], others: list[Install]
) -> None:
    """Take out what was for another version of the client, or for the MCP server."""
    for variant in (replace(install, old_client=version, mcp=True) for version in ("", "old")):
        parts = (hook_file_of(paths, variant), *settings_of(paths, variant))
        for path in (each.path for each in (*parts, *copies_of(paths, variant)) if each):
            if path not in wanted and str(path) in install.files:
                if not _plan_bequest(plan, paths, install, path, others):
                    _plan_leaving(plan, install, path, install.files[str(path)])
                del install.files[str(path)]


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


def _plan_clearing_moved(plan: Plan, paths: Paths, install: Install, others: list[Install]) -> None:
    """Take out what came along when a repository was moved or copied to this place."""
    exclude = repository.exclude_file(install.folder) if install.folder else None
    for other in others:
        old, new = other.repo, install.repo
        if (
            not (exclude and old and new)
            or other.agent != install.agent
            or str(exclude) in other.files
        ):
            continue
        if has_block(
            decode(exclude, plan.content(exclude)), repository.exclude_markers(other.name)
        ):
            moved = replace(other, folders=[each.replace(old, new, 1) for each in other.folders])
            for name, footprint in other.files.items():
                _plan_leaving(plan, moved, Path(name.replace(old, new, 1)), replace(footprint))
            install.folders = sorted({*install.folders, *moved.folders})
            if not os.path.isdir(old):
                plan_record(plan, paths, other, keep=False)


def _folders_made(files: list[Path], install: Install, others: list[Install]) -> list[str]:
    ours = {folder for each in (install, *others) for folder in each.folders}
    above = {str(folder) for file in files for folder in Path(os.path.realpath(file)).parents}
    return sorted({*install.folders, *(f for f in above if f in ours or not os.path.exists(f))})


def _plan_leaving(plan: Plan, install: Install, path: Path, footprint: Footprint) -> None:
    if footprint.kind == "hooks":
        edit = partial(without_ours, path, footprint=footprint)
        plan.edit(path, edit, made=install.folders, is_guest=True)
    elif footprint.kind == "script":
        plan.edit(path, partial(without_script, path), made=install.folders, is_guest=True)
    elif footprint.kind == BY_PATH:
        plan_path_copy_leaving(plan, install, path, footprint)
    else:
        is_copy = footprint.kind == "copy"
        markers = GUIDANCE if is_copy else repository.exclude_markers(install.name)
        plan_block(plan, path, markers, "", footprint, install.folders)
