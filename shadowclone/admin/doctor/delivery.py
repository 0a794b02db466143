"""Checks that the guidance would really reach each agent."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from shadowclone.admin.doctor.finding import Finding
from shadowclone.agents.registry import agents_with, hooks_of
from shadowclone.core import notes
from shadowclone.core.clock import format_instant
from shadowclone.core.config.paths import Paths
from shadowclone.core.front_matter import find_front_matter
from shadowclone.core.processes.programs import run_program
from shadowclone.core.user_files import read_text
from shadowclone.core.workspace import Workspace
from shadowclone.deliver.hooks import plugin
from shadowclone.deliver.hooks.main import PROBE
from shadowclone.deliver.installs.hook_settings import our_handlers, parse_settings
from shadowclone.deliver.installs.installer import hook_file_of, plan_install
from shadowclone.deliver.installs.records import Install, read_installs
from shadowclone.profile.compiler import compile_profile


def check_installs(workspace: Workspace) -> Iterator[Finding]:
    installs = read_installs(workspace.paths)
    for name in agents_with("hooks"):
        is_installed = any(install.agent == name for install in installs)
        if not is_installed and hooks_of(name).is_present(workspace.paths):
            is_open = hooks_of(name).hosts_plugin and not plugin.is_silenced(
                workspace.paths, name, Path()
            )
            detail = (
                f"It is on this machine, and gets no guidance{' unless by the plugin' * is_open}."
            )
            yield Finding(name, "warning", detail, f"shadowclone install --agent {name}")
    for install in installs:
        yield _check_install(workspace, install)


def check_faults(workspace: Workspace) -> Iterator[Finding]:
    for _, note in notes.read(workspace.paths, notes.FAULT):
        detail = f"{note['event']} for {note['agent']}, {format_instant(note['at'])}: "
        fix = shlex.join(["shadowclone", "hook", note["event"], "--agent", note["agent"]])
        if note["agent"] == notes.UNATTENDED:
            yield Finding(
                "unattended", "warning", detail + note["fault"], "shadowclone schedule run"
            )
        else:
            yield Finding("hook fault", "warning", detail + note["fault"], f"{fix} </dev/null")


def _check_install(workspace: Workspace, install: Install) -> Finding:
    paths, repo, agent = workspace.paths, install.folder, hooks_of(install.agent)
    name = f"{install.agent} in {paths.shorten(repo)}" if repo else install.agent
    where = shlex.join(
        ["--agent", install.agent, *(["--repo", str(repo)] if repo else ["--global"])]
    )
    if repo and not repo.is_dir():
        return Finding(
            name,
            "warning",
            "The folder has gone. If it was moved, install there instead.",
            f"shadowclone uninstall {where}",
        )
    again = f"shadowclone install {where}"
    outcome = plan_install(workspace, [install.agent], repo, install.subagent)
    if outcome.problems:
        is_refused = "--global" in outcome.problems[0]
        fix = f"shadowclone uninstall {where}" if is_refused else again
        return Finding(name, "problem", outcome.problems[0], fix)
    for path, footprint in install.files.items():
        text = read_text(Path(path))
        header = find_front_matter(text)
        wanted = set(footprint.front_matter.splitlines())
        if text and not wanted <= set(header[0].splitlines() if header else ()):
            detail = f"The header of {path} was changed, so the agent may not load it."
            return Finding(name, "warning", detail, f"rm {shlex.quote(path)} && {again}")
    hooks = hook_file_of(paths, install)
    if hooks and hooks.serves_copy and str(hooks.path) not in install.files:
        detail = "No hook here refreshes the copy after you edit the profile by hand."
        return Finding(name, "warning", detail, again)
    if hooks:
        settings = parse_settings(hooks.path, read_text(hooks.path))
        handlers = list(our_handlers(settings))
        if not handlers:
            return Finding(name, "problem", f"Our hooks are missing from {hooks.path}.", again)
        if not _runs(paths, handlers[0][1]["command"]):
            return Finding(name, "problem", f"Our hook in {hooks.path} does not run.", again)
        if obstacle := agent.obstacle(paths, repo, hooks.path, settings, handlers):
            return Finding(name, "problem", *obstacle)
    if stale := [c.path for c in outcome.plan if not paths.is_bookkeeping(c.path)]:
        return Finding(name, "problem", f"{stale[0]} is not as we would write it now.", again)
    if not hooks or hooks.serves_copy:
        applying = compile_profile(paths, workspace.consent, repo).rules
        copied = "".join(
            read_text(copy.path) for place in (None, repo) for copy in agent.copies(paths, place)
        )
        if compile_profile(paths, workspace.consent, repo, already=copied).rules:
            detail = f"Not all {len(applying)} rules fit in the agent's files."
            return Finding(name, "problem", detail, "shadowclone rules")
        return Finding(name, "ok", "The copy is current, and within the agent's limit.")
    trusted = ", are trusted" if agent.needs_trust else ""
    return Finding(name, "ok", f"The hooks are in place{trusted} and run.")


def _runs(paths: Paths, command: str) -> bool:
    """Return whether a hook line answers a probe. Only a line in our own form is run."""
    try:
        words = shlex.split(command)
    except ValueError:
        return False
    if words[1:6] != ["-E", "-P", "-m", "shadowclone", "hook"]:
        return False
    return PROBE in run_program([*words[:6], PROBE], {"HOME": str(paths.home)}, seconds=20).stdout
