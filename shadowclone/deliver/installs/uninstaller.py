"""Plans the removal of installs, and of single files of theirs."""

import os
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from shadowclone.agents.registry import hooks_of
from shadowclone.core.config.paths import Paths
from shadowclone.core.errors import UserError
from shadowclone.core.revisions.plan import Plan
from shadowclone.core.user_files import decode
from shadowclone.deliver.hooks import plugin
from shadowclone.deliver.installs import repository
from shadowclone.deliver.installs.block import GUIDANCE, has_block
from shadowclone.deliver.installs.copies import plan_block
from shadowclone.deliver.installs.hook_scripts import without_script
from shadowclone.deliver.installs.hook_settings import our_lines, without_ours
from shadowclone.deliver.installs.install_plan import InstallPlan, require_writable
from shadowclone.deliver.installs.path_copies import BY_PATH, plan_path_copy_leaving
from shadowclone.deliver.installs.records import Footprint, Install, plan_record, read_installs
from shadowclone.deliver.installs.wanted_files import (
    copies_of,
    hook_file_of,
    settings_of,
)


def plan_removal(paths: Paths, installs: Iterable[Install]) -> InstallPlan:
    """Plan to take out these installs. One whose file cannot be edited stays, with that file."""
    outcome = InstallPlan(Plan("Uninstall"))
    for install in installs:
        plan = outcome.plan.copy()
        others = read_installs(paths, plan)
        # It may just have been left a copy by another.
        install = next((each for each in others if each.name == install.name), install)
        if install.folder and not install.folder.is_dir() and install.files:
            outcome.lost.append(install)
        try:
            plan_clearing_moved(plan, paths, install, others)
            install.files = _unrecorded(plan, paths, install) | install.files
        except UserError as error:
            outcome.problems.append(error)
            continue
        problems: list[UserError] = []
        # What is left must stay hidden from git, so that file comes last.
        for name in sorted(install.files, key=lambda each: install.files[each].kind == "exclude"):
            try:
                if not (problems and install.files[name].kind == "exclude"):
                    plan_dropping(further := plan.copy(), paths, install, Path(name))
                    plan = further
            except UserError as error:
                problems.append(error)
        outcome.problems += problems
        if not problems or list(plan) != list(outcome.plan):
            plan_record(plan, paths, install, keep=bool(problems))
        if list(plan) != list(outcome.plan) and not problems:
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


def plan_dropping(plan: Plan, paths: Paths, install: Install, file: Path) -> None:
    """Take one file out of an install."""
    if not _plan_bequest(plan, paths, install, file):
        plan_leaving(plan, install, file, install.files[str(file)])
    require_writable(paths, plan)
    del install.files[str(file)]


def plan_leaving(plan: Plan, install: Install, path: Path, footprint: Footprint) -> None:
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


def plan_clearing_moved(plan: Plan, paths: Paths, install: Install, others: list[Install]) -> None:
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
                plan_leaving(plan, moved, Path(name.replace(old, new, 1)), replace(footprint))
            install.folders = sorted({*install.folders, *moved.folders})
            if not os.path.isdir(old):
                plan_record(plan, paths, other, keep=False)


def _unrecorded(plan: Plan, paths: Paths, install: Install) -> dict[str, Footprint]:
    """Return the files with entries of ours that came with dotfiles, or have been renamed."""
    found = {} if install.files else _unrecorded_hooks(plan, paths, install)
    for each in settings_of(paths, install) if found or install.files else ():
        if b"exec shadowclone mcp" in (plan.content(each.path) or b""):
            found[str(each.path)] = Footprint("hooks")
    return found


def _unrecorded_hooks(plan: Plan, paths: Paths, install: Install) -> dict[str, Footprint]:
    """Return the file of hooks that an install would have, if those lead to this state folder."""
    hooks = hook_file_of(paths, install)
    content = (plan.content(hooks.path) if hooks else None) or b""
    # A file that holds nothing of ours is not parsed, so that its faults stop no uninstall.
    if not (hooks and b"shadowclone hook" in content):
        return {}
    text = decode(hooks.path, content)
    if hooks.script:
        is_ours = hooks.script.split() == text.partition("\n")[2].split()
    else:
        is_ours = any(line.serves(paths) for line in our_lines(paths, hooks.path, text))
    return {str(hooks.path): Footprint("script" if hooks.script else "hooks")} if is_ours else {}


def _plan_bequest(plan: Plan, paths: Paths, install: Install, file: Path) -> bool:
    """Leave a file to another agent's install that wants it as it is. Return whether one does."""
    footprint = install.files[str(file)]
    is_copy = footprint.kind == "copy"
    is_shareable = is_copy or file in _server_lists(paths, install)
    for heir in read_installs(paths, plan) if is_shareable else ():
        if heir.agent == install.agent:
            continue
        wanted = [c.path for c in copies_of(paths, heir)] if is_copy else _server_lists(paths, heir)
        if same := next((each for each in wanted if each.resolve() == file.resolve()), None):
            # Only the install that came first knows how the file was found.
            if heir.files.get(str(same), footprint) in (footprint, Footprint("hooks")):
                heir.files[str(same)] = footprint
            above = {str(each) for each in file.resolve().parents}
            heir.folders = sorted({*heir.folders, *above.intersection(install.folders)})
            plan_record(plan, paths, heir)
            return True
    return False


def _server_lists(paths: Paths, install: Install) -> list[Path]:
    """Return the install's files that have our MCP server alone. People link these together."""
    files = [each.path for each in settings_of(paths, install) if each.table == "mcpServers"]
    hooks = hook_file_of(paths, install) if files else None
    return [each for each in files if not (hooks and hooks.path == each)]
