"""Checks that the guidance would really reach each agent."""

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from shadowclone.admin.doctor.finding import Finding
from shadowclone.admin.doctor.old_clients import check_version
from shadowclone.admin.installation import live_agents
from shadowclone.agents.protocols.hook_events import (
    POST_TOOL_USE,
    PROMPT_SUBMIT,
    SESSION_START,
    STOP,
)
from shadowclone.agents.protocols.hooks import Handlers, HookFile, Hooks, Json, line_of
from shadowclone.agents.registry import agents_with, hooks_of
from shadowclone.agents.versions import version_of
from shadowclone.core import notes
from shadowclone.core.clock import DAY, format_instant
from shadowclone.core.config.paths import Paths
from shadowclone.core.front_matter import find_front_matter
from shadowclone.core.labels import time_ago
from shadowclone.core.processes.programs import run_program
from shadowclone.core.user_files import read_text
from shadowclone.core.workspace import Workspace
from shadowclone.deliver.hooks import plugin
from shadowclone.deliver.hooks.loaded_files import LoadedFiles
from shadowclone.deliver.hooks.main import PROBE
from shadowclone.deliver.hooks.recorded_copies import recorded_copies
from shadowclone.deliver.installs.hook_lines import HookLine, hook_command, read_line
from shadowclone.deliver.installs.hook_settings import our_handlers, our_lines
from shadowclone.deliver.installs.installer import plan_install
from shadowclone.deliver.installs.records import Install, read_installs
from shadowclone.deliver.installs.settings_edits import parse_settings
from shadowclone.deliver.installs.wanted_files import copies_of, global_copies, hook_file_of
from shadowclone.profile.compiled import CompiledProfile
from shadowclone.profile.compiler import EVERY_TRIGGER, compile_profile, rest_of

# The events that the opening guidance and a forbidding guard can do without, and what each is for.
_FURTHER_EVENTS = {
    POST_TOOL_USE: "to see a required step succeed or a file read",
    STOP: "to require a step before the agent finishes",
    PROMPT_SUBMIT: "for live capture",
}


def check_installs(workspace: Workspace, asks_clients: bool) -> Iterator[Finding]:
    installs = read_installs(workspace.paths)
    for name in agents_with("hooks"):
        is_installed = any(install.agent == name for install in installs)
        if not is_installed and hooks_of(name).is_present(workspace.paths):
            yield _check_without_install(workspace, hooks_of(name))
    asked = {install.agent for install in installs if asks_clients}
    versions = {name: version_of(workspace.paths, name) for name in asked}
    for install in installs:
        finding = check_install(workspace, install)
        yield check_version(install, versions.get(install.agent, ""), finding)


def check_live(workspace: Workspace) -> Iterator[Finding]:
    for name, is_allowed in live_agents(workspace).items():
        detail = f"It is on for {name}" if is_allowed else f"It waits for the source {name}"
        yield Finding("live capture", "ok", f"{detail}.")


def check_faults(workspace: Workspace) -> Iterator[Finding]:
    for _, note in notes.read(workspace.paths, notes.FAULT):
        if note["agent"] != notes.UNATTENDED:
            detail = f"{note['event']} for {note['agent']}, {format_instant(note['at'])}: "
            fix = shlex.join(["shadowclone", "hook", note["event"], "--agent", note["agent"]])
            fix += " </dev/null"
            yield Finding("hook fault", "warning", detail + note["fault"], fix)


def check_doubts(workspace: Workspace) -> Iterator[Finding]:
    """Name the latest command that went ahead unjudged. There is nothing to mend, so it expires."""
    now = workspace.clock()
    for _, note in notes.read(workspace.paths, notes.DOUBT):
        if now - note["at"] < 7 * DAY:
            detail = (
                f"In {note['agent']}, {time_ago(note['at'], now)}, a guard let a command go ahead."
            )
            status: Literal["warning", "ok"] = "warning" if now - note["at"] < DAY // 24 else "ok"
            yield Finding("guards", status, f"{detail} {note['doubt']}")


def _check_without_install(workspace: Workspace, agent: Hooks) -> Finding:
    paths, install = workspace.paths, f"shadowclone install --agent {agent.name}"
    if refusals := plan_install(workspace, [agent.name], None, False).problems:
        detail = f"It is on this machine, and cannot be installed for. {refusals[0]}"
        return Finding(agent.name, "problem", detail, refusals[0].command)
    hooks = hook_file_of(paths, Install(agent.name))
    lines = _lines_in(paths, Install(agent.name), hooks) if hooks else []
    if lines and _runs(paths, lines[0], paths.environ):
        detail = (
            "Its hooks came with your settings, and work only while shadowclone is on its PATH."
        )
        return Finding(agent.name, "warning", detail, install)
    is_open = agent.hosts_plugin and not plugin.is_silenced(paths, agent.name, Path())
    detail = f"It is on this machine, and gets no guidance{' unless by the plugin' * is_open}."
    return Finding(agent.name, "warning", detail, install)


def check_install(workspace: Workspace, install: Install) -> Finding:
    paths, repo, agent = workspace.paths, install.folder, hooks_of(install.agent)
    name = install.label(paths)
    again, remove = install.command("install"), install.command("uninstall")
    if repo and not repo.is_dir():
        detail = "The folder has gone. If it was moved, install there instead."
        return Finding(name, "warning", detail, remove)
    outcome = plan_install(workspace, [install.agent], repo, install.subagent)
    if refusal := next(iter(outcome.problems), None):
        return Finding(name, "problem", str(refusal), refusal.command or remove)
    for path, footprint in install.files.items():
        text = read_text(Path(path))
        header = find_front_matter(text)
        wanted = set(footprint.front_matter.splitlines())
        if text and not wanted <= set(header[0].splitlines() if header else ()):
            detail = f"The header of {path} was changed, so the agent may not load it."
            return Finding(name, "warning", detail, f"rm {shlex.quote(path)} && {again}")
    hooks = hook_file_of(
        paths, replace(install, live=install.live or workspace.consent.standing.live)
    )
    if hooks and hooks.serves_copy and str(hooks.path) not in install.files:
        detail = "No hook here refreshes the copy after you edit the profile by hand."
        return Finding(name, "warning", detail, again)
    if hooks and (finding := _check_hooks(paths, install, hooks, again)):
        return finding
    if stale := [c.path for c in outcome.plan if not paths.is_bookkeeping(c.path)]:
        return Finding(name, "problem", f"{stale[0]} is not as we would write it now.", again)
    if not hooks or hooks.serves_copy:
        is_loaded = LoadedFiles(paths, agent.name, repo).say
        whole = compile_profile(
            paths, workspace.consent, repo, waits=EVERY_TRIGGER, is_loaded=is_loaded
        )
        copies = [*global_copies(paths, install), *copies_of(paths, install)]
        files = {*(copy.path for copy in copies), *recorded_copies(paths, agent.name, repo)}
        if not rest_of(whole, "".join(map(read_text, files))).rules:
            return Finding(name, "ok", "The copy is current, and within the agent's limit.")
        if install.files.keys().isdisjoint(map(str, files)):
            detail = (
                f"No rule may go in {copies[-1].path}, which git tracks or another agent reads."
            )
            return Finding(name, "problem", detail)
        detail = f"Not all {len(whole.rules)} rules fit in the agent's files."
        return Finding(name, "problem", detail, "shadowclone rules")
    trusted = ", are trusted" if agent.needs_trust else ""
    detail = f"The hooks are in place{trusted} and run. {agent.caveat(repo)}"
    return Finding(name, "ok", detail.strip())


def _check_hooks(paths: Paths, install: Install, hooks: HookFile, again: str) -> Finding | None:
    name, agent = install.label(paths), hooks_of(install.agent)
    if not (lines := _lines_in(paths, install, hooks)):
        detail = f"Our hooks are missing from {hooks.path}."
        namesakes = (each for each in map(Path, install.files) if each.name == hooks.path.name)
        if moved := next((each for each in namesakes if each != hooks.path), None):
            detail += f" They were put in {moved}: if a variable moves the folder, set it here too."
        return Finding(name, "problem", detail, again)
    retrust = " You must then trust them again." * agent.needs_trust
    # As an agent runs it that was started from a desktop.
    if not _runs(paths, lines[0], {"HOME": str(paths.home), "PATH": os.defpath}):
        detail = f"Our hook in {hooks.path} does not start this shadowclone."
        return Finding(name, "problem", detail + retrust * (not lines[0].is_portable), again)
    settings = {} if hooks.script else parse_settings(hooks.path, read_text(hooks.path))
    handlers = list(our_handlers(settings))
    if obstacle := agent.obstacle(paths, install.folder, hooks.path, settings, handlers):
        return Finding(name, "problem", *obstacle)
    tools, compiled = _unmatched_tools(hooks, settings, handlers), CompiledProfile(paths)
    if tools and (compiled.guards() or compiled.triggers()):
        detail = f"The matcher of our hook in {hooks.path} leaves out {tools}, so guards miss that."
        return Finding(name, "problem", detail, f"$EDITOR {shlex.quote(str(hooks.path))}")
    lacking = _lacking_events(paths, hooks, handlers)
    named = (
        f"{key} ({_FURTHER_EVENTS[e]})" if e in _FURTHER_EVENTS else key
        for key, e in lacking.items()
    )
    details = [f"A new install would add hooks for these events: {', '.join(named)}."] * bool(
        lacking
    )
    if not all(line.is_portable for line in lines):
        detail = "An earlier version wrote these hooks. They fail on another machine, or once our "
        details.insert(0, f"{detail}Python moves, so replace them.")
    is_grave = not _FURTHER_EVENTS.keys() >= {*lacking.values()}
    detail = " ".join(details) + retrust
    return Finding(name, "problem" if is_grave else "warning", detail, again) if details else None


def _lines_in(paths: Paths, install: Install, hooks: HookFile) -> list[HookLine]:
    text = read_text(hooks.path)
    if not hooks.script:
        return our_lines(paths, hooks.path, text)
    # Whether the script is as we would write it is checked apart.
    line = read_line(paths, hook_command(paths, install.agent, install.folder)(SESSION_START))
    return [line] if line and text.strip() else []


def _lacking_events(paths: Paths, hooks: HookFile, ours: Handlers) -> dict[str, str]:
    """Return the events that have no hook of ours: the agent's name for each, and our own."""
    present = {keys[:2] for keys, _ in ours}
    return {
        keys[-1]: line.arguments[1]
        for keys, entry in hooks.entries
        for _, handler in our_handlers(entry)
        if keys not in present and (line := read_line(paths, line_of(handler)))
    }


def _unmatched_tools(hooks: HookFile, settings: Json, ours: Handlers) -> str:
    """Return the tools that the user has taken out of a matcher of ours."""
    missing = []
    for keys, entry in (each for each in hooks.entries if "matcher" in each[1]):
        for found, _ in (each for each in ours if each[0][:2] == keys):
            matcher = settings[keys[0]][keys[1]][found[2]].get("matcher") or "*"
            if re.fullmatch(r"[\w|]+", matcher):  # Any other is a pattern of the user's own.
                missing += [t for t in entry["matcher"].split("|") if t not in matcher.split("|")]
    return ", ".join(missing)


def _runs(paths: Paths, line: HookLine, environ: dict[str, str]) -> bool:
    """Return whether a hook line answers a probe, and from this state folder."""
    state = () if line.is_portable else ("--state", str(line.state))
    answer = run_program([*line.program, "hook", PROBE, *state], environ, Path("/"), seconds=20)
    return answer.stdout == f"{PROBE} {paths.state}"
