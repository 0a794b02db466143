"""Keeps the copies of the guidance current, for agents that need a file."""

import os
import shlex
from collections import defaultdict
from pathlib import Path

from shadowclone.agents.protocols.hooks import GuidanceCopy
from shadowclone.agents.registry import hooks_of
from shadowclone.core.config.paths import Paths
from shadowclone.core.errors import UserError
from shadowclone.core.revisions.plan import Plan
from shadowclone.core.revisions.writer import Writer
from shadowclone.core.user_files import decode, encode_like, read_bytes
from shadowclone.core.workspace import Workspace
from shadowclone.deliver.hooks.channels import possible_triggers
from shadowclone.deliver.hooks.loaded_files import LoadedFiles
from shadowclone.deliver.hooks.recorded_copies import recorded_copies
from shadowclone.deliver.installs.block import GUIDANCE, Markers, checksums, has_block, with_block
from shadowclone.deliver.installs.deliveries import record_deliveries
from shadowclone.deliver.installs.path_copies import path_copies_of, plan_path_copies
from shadowclone.deliver.installs.records import Footprint, Install, plan_record, read_installs
from shadowclone.deliver.installs.repository import (
    exclude_file,
    exclude_markers,
    exclude_patterns,
    require_inside_repo,
    require_private,
)
from shadowclone.deliver.installs.wanted_files import (
    copies_of,
    global_copies,
    is_linked,
    unwanted_files,
)
from shadowclone.profile.compiler import compile_profile


def refresh_copies(workspace: Workspace, writer: Writer) -> list[str]:
    """Rewrite each outdated copy of the guidance, and return why any could not be.

    One failure never stops the others.
    """
    problems = []
    delivered: dict[str, list[str]] = defaultdict(list)
    # An old client's copy is in a file that others may read, so theirs must follow it.
    installs = sorted(
        read_installs(workspace.paths), key=lambda e: (bool(e.repo), not e.old_client)
    )
    for install in installs:
        if install.folder and not install.folder.is_dir():
            continue
        plan = Plan(f"Refresh the copy for {install.agent}", derived=True)
        try:
            rules = plan_copies(plan, workspace, install)
            if plan:
                plan_record(plan, workspace.paths, install)
                writer.apply(plan)
                delivered[install.agent] += rules
        except UserError as error:
            problems.append(str(error))
    record_deliveries(workspace, delivered)
    return problems


def plan_copies(plan: Plan, workspace: Workspace, install: Install) -> list[str]:
    """Plan an install's copies of the guidance, and return the ids of the rules in them.

    The install's footprints are brought up to date.
    """
    paths, agent, repo = workspace.paths, hooks_of(install.agent), install.folder
    copies, earlier = copies_of(paths, install), path_copies_of(install)
    wider = [copy.path for copy in global_copies(paths, install)] if repo else []
    own = {os.path.realpath(name) for name in install.files}
    recorded = recorded_copies(paths, agent.name, repo) if copies else []
    wider += [file for file in recorded if os.path.realpath(file) not in own]
    already = "\n".join(decode(file, plan.content(file)) for file in wider)
    filed = plan_path_copies(plan, workspace, install)
    if repo:
        _plan_hiding(plan, paths, install, repo, earlier)
    # A variable may have moved the agent's folder since, for this command or for good.
    for path in map(Path, [] if repo else install.files):
        if moved := [c for c in copies if c.path.name == path.name and c.path != path]:
            _plan_series(plan, workspace, install, [moved[0]._replace(path=path)], already, "")
    # A client may have turned to another file, and the old one must not keep a withdrawn rule.
    brief = agent.subagent_file(paths, repo)
    for path in unwanted_files(install, [each.path for each in (*copies, brief) if each]):
        if (footprint := install.files[str(path)]).kind == "copy":
            plan_block(plan, path, GUIDANCE, "", footprint, install.folders)
    return _plan_series(plan, workspace, install, copies, already, filed)


def _plan_hiding(
    plan: Plan, paths: Paths, install: Install, repo: Path, earlier: list[Path]
) -> None:
    """Have git exclude the files for paths, which come and go with the rules."""
    present, exclude = path_copies_of(install), exclude_file(repo)
    changed = [path for path in present if plan.content(path) != read_bytes(path)]
    # A .gitignore treats all of them alike, and git can track only one that was there.
    for path in {*changed[:1], *filter(os.path.lexists, changed)}:
        _require_hidden(plan, paths, install, repo, path)
    markers, footprint = exclude_markers(install.name), install.files.get(str(exclude))
    if exclude and footprint and present != earlier:
        files = [Path(name) for name, each in install.files.items() if each.kind != "exclude"]
        plan_block(plan, exclude, markers, exclude_patterns(repo, files), footprint, [])


def _plan_series(
    plan: Plan,
    workspace: Workspace,
    install: Install,
    copies: list[GuidanceCopy],
    already: str,
    filed: str,
) -> list[str]:
    """Plan copies that an agent reads together. Each takes the rules that are left."""
    paths, repo, rules = workspace.paths, install.folder, list[str]()
    # A repository's copy must not count on a global install, which may go without it.
    waits = possible_triggers(hooks_of(install.agent), "repo" if repo else "global")
    if copies and (install.old_client or _has_old_reader(plan, paths, install, copies)):
        waits = ()  # No hook will give them to that client.
    is_loaded = LoadedFiles(paths, install.agent, repo).say
    for copy in copies:
        footprint = install.files.get(str(copy.path))
        if footprint is None:
            continue
        if is_linked(paths, install, copy):
            plan_block(plan, copy.path, GUIDANCE, "", footprint, install.folders)
            continue
        before = plan.content(copy.path)
        theirs = with_block(decode(copy.path, before), GUIDANCE, "", footprint.lines)
        taken = len(theirs or copy.front_matter) + len("".join(GUIDANCE)) + 8
        # Counted in bytes, which errs on the safe side. A twentieth is for CRLF line ends.
        room = (copy.max_characters - taken) * 19 // 20
        guidance = compile_profile(
            paths,
            workspace.consent,
            repo,
            already=already,
            room=room,
            waits=waits,
            filed=filed,
            is_loaded=is_loaded,
        )
        plan_block(plan, copy.path, GUIDANCE, guidance.text, footprint, install.folders)
        if repo and guidance.text and plan.content(copy.path) != before:
            _require_hidden(plan, paths, install, repo, copy.path)
        already += "\n" + guidance.text
        rules += [rule.id for rule in guidance.rules]
    return rules


def _has_old_reader(plan: Plan, paths: Paths, install: Install, copies: list[GuidanceCopy]) -> bool:
    """Return whether another agent's old client has the same file. Only a global one can be."""
    others = () if install.repo else read_installs(paths, plan)
    old = (each for each in others if each.old_client and each.agent != install.agent)
    return any(
        c.path == mine.path for each in old for c in copies_of(paths, each) for mine in copies
    )


def _require_hidden(plan: Plan, paths: Paths, install: Install, repo: Path, copy: Path) -> None:
    require_inside_repo(repo, copy)
    require_private(paths, repo, copy)
    exclude = exclude_file(repo)
    if exclude and not has_block(
        decode(exclude, plan.content(exclude)), exclude_markers(install.name)
    ):
        raise UserError(f"git no longer excludes {copy}. Run shadowclone install --repo there.")


def footprint_for(plan: Plan, copy: GuidanceCopy, is_in_git: bool) -> Footprint:
    """Return a new footprint for a copy. Refuse a file under our name that is not ours."""
    content = plan.content(copy.path)
    if copy.front_matter and content and not has_block(decode(copy.path, content), GUIDANCE):
        rename = shlex.join(["mv", str(copy.path), str(copy.path.with_stem("mine"))])
        raise UserError(f"{copy.path} is not ours. Rename it, and try again.", command=rename)
    text = decode(copy.path, content)
    if is_in_git and not copy.front_matter and text.strip() and not has_block(text, GUIDANCE):
        raise UserError(
            f"{copy.path} is yours, and may be committed one day, so nothing personal may go "
            "there. Update the client, or make it global instead."
        )
    existed = content is not None and not (copy.front_matter and content)
    return Footprint("copy", existed=existed, front_matter=copy.front_matter)


def plan_block(
    plan: Plan, path: Path, markers: Markers, body: str, footprint: Footprint, folders: list[str]
) -> None:
    """Plan to put `body` in a file's marked block, or to remove the block if `body` is empty."""

    def edit(before: bytes | None) -> bytes | None:
        original = decode(path, before)
        text = with_block(original or footprint.front_matter, markers, body, footprint.lines)
        if text.replace("\r\n", "\n") == footprint.front_matter:
            if before is None or (original and not footprint.existed):
                return None
            text = ""
        return encode_like(before, text)

    plan.edit(path, edit, made=folders, is_guest=True)
    footprint.lines = checksums(body)
