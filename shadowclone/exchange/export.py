"""Writes picked rules into a marked block of a file that a team commits."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import select

from shadowclone.core.errors import UserError
from shadowclone.core.front_matter import find_front_matter
from shadowclone.core.git import try_git
from shadowclone.core.revisions.plan import Plan
from shadowclone.core.scope import names
from shadowclone.core.scope.git_files import find_root
from shadowclone.core.user import User
from shadowclone.core.user_files import decode, encode_like, read_text
from shadowclone.core.workspace import Workspace
from shadowclone.exchange.block import read_block, require_no_conflict, unescaped, with_items
from shadowclone.exchange.importing.findings import digest_of
from shadowclone.exchange.portable import portable
from shadowclone.learn.curation.transaction import refresh
from shadowclone.models.exchange import EXPORTED, Import
from shadowclone.models.rules import Rule, Status
from shadowclone.profile.bullets import Bullet, setting_lines, write_item
from shadowclone.profile.compiled import CompiledProfile, CompiledRule
from shadowclone.profile.compiler import rules_in_force
from shadowclone.profile.passages import line_checksums, wording_of
from shadowclone.profile.recompiling import with_text
from shadowclone.profile.rules import find_rule
from shadowclone.transcripts.index.exclusions import Exclusions

DEFAULT_FILE = "AGENTS.md"

Picker = Callable[[list[Rule], set[str]], set[str]]
"""Is given the rules that apply and the ids that are picked by default. Returns the user's pick."""


class Exported(NamedTuple):
    file: Path
    rules: list[Rule]
    is_changed: bool


def export_rules(
    workspace: Workspace,
    user: User,
    folder: Path,
    to: str = DEFAULT_FILE,
    keys: Sequence[str] = (),
    pick: Picker = lambda _, usual: usual,
    dry_run: bool = False,
) -> Exported:
    """Show the diff that adds the rules to the file, and write it if the user approves.

    With no `keys`, the rules of the repository and of its owner are picked, and no global one.
    """
    root, file = _target(workspace, folder, to)
    refresh(workspace)
    rules = _named(workspace, keys) if keys else _picked(workspace, root, file, pick)
    items = {}
    for rule in rules:
        words = portable(workspace.paths, rule, rule.guard)
        if words.obstacle and keys:
            raise UserError(f"Rule {rule.id} cannot be exported, since {words.obstacle}.")
        if words.obstacle:
            user.tell(f"Rule {rule.id} is left out, since {words.obstacle}.")
            continue
        # Agents read the file as it is, so the text is escaped as it is for guidance.
        shown = with_text(CompiledRule(rule.id, "", rule.scope), words.text, is_cleared=True)
        items[rule] = _Item(words.text, shown.escaped or shown.text, rule)
    for rule in _reworded_there(workspace, file, items):
        user.tell(
            f"Rule {rule.id} has other words in {file.name}. To write yours, delete its line."
        )
        del items[rule]
    plan = Plan("Export rules")
    plan.edit(file, lambda before: _edited(workspace, file, before, items), 0o644, is_guest=True)
    exported = Exported(file, list(items), bool(plan))
    user.preview(plan, diffs=True)
    if dry_run:
        return exported
    if plan:
        user.approve(f"Write this to {file.name}, for everyone who can read the repository?")
    with workspace.changing() as writer:
        writer.apply(plan)
        _note_passages(workspace, file, items)
        refresh(workspace)
    return exported


class _Item(NamedTuple):
    text: str
    body: str
    rule: Rule

    @property
    def lines(self) -> list[str]:
        settings = setting_lines(self.rule.guard, self.rule.trigger)
        return write_item("- ", self.body, f"<!-- rule {self.rule.id} -->", settings)


def _target(workspace: Workspace, folder: Path, to: str) -> tuple[Path, Path]:
    paths = workspace.paths
    root = find_root(folder.resolve(), paths.home.resolve())
    if root is None:
        raise UserError(f"{folder} is in no git repository. Name one with --repo DIR.")
    file = Path(os.path.realpath(paths.expand(to) if to.startswith("~") else root / to))
    if not file.is_relative_to(root) or ".git" in file.relative_to(root).parts:
        raise UserError(f"{to} is not a file of {root}, or is a link that leads out of it.")
    if file.is_dir() or not (file.suffix.lower() == ".md" or _is_rule_file(file)):
        raise UserError(f"{to} is no Markdown file, and no rule file that Cursor has already.")
    if try_git(paths.environ, root, "check-ignore", "-q", "--", file).code == 0:
        raise UserError(f"git ignores {to}, so no teammate would get it. Name another with --to.")
    return root, file


def _is_rule_file(file: Path) -> bool:
    """Return whether it is one of Cursor's, which must exist, since it needs a header."""
    return file.exists() and file.name.lower().endswith((".mdc", ".cursorrules"))


def _named(workspace: Workspace, keys: Sequence[str]) -> list[Rule]:
    with workspace.database.read() as session:
        rules = list(dict.fromkeys(find_rule(session, key, [Status.ACTIVE]) for key in keys))
    for rule in rules:
        if rule.status != Status.ACTIVE:
            raise UserError(
                f"That rule is not active. First run: shadowclone rules accept {rule.id}"
            )
    return rules


def _picked(workspace: Workspace, root: Path, file: Path, pick: Picker) -> list[Rule]:
    if Exclusions(workspace.settings).cover(root):
        raise UserError(f"{root} is excluded. To export a rule all the same, name it by its id.")
    scopes = workspace.consent.scopes_of(workspace.paths, root)
    in_force = rules_in_force(CompiledProfile(workspace.paths), workspace.consent, scopes.applying)
    with workspace.database.read() as session:
        rules = list(filter(None, (session.get(Rule, each.id) for each in in_force)))
    # A group above the owner may span other teams, and a fork's owner may be anyone.
    wider = {names.GLOBAL} | {
        e for e in scopes.applying if e != scopes.owner and names.contains(e, scopes.owner)
    }
    lines = set(line_checksums(text := read_text(file)))
    there = {each.id for each in in_force if any(map(lines.issuperset, each.passages))}
    there -= {each.id for each in read_block(file, text).bullets}
    # A file that gave a rule is either the team's already, or one that the user keeps private.
    there |= {each.id for each in rules if each.is_imported}
    usual = {each.id for each in rules if each.scope not in wider and each.id not in there}
    chosen = pick(rules, usual) if rules else set()
    return [rule for rule in rules if rule.id in chosen]


def _digest_of_bullet(bullet: Bullet) -> str:
    return digest_of(unescaped(bullet.text), bullet.trigger)


def _written(workspace: Workspace, file: Path) -> dict[str, Rule]:
    """Return the rule of each bullet that was exported from this machine, by its digest."""
    with workspace.database.read() as session:
        ours = select(Import.digest, Rule).join(Rule, Rule.id == Import.rule_id)
        rows = session.execute(ours.where(Import.file == str(file), Import.source == EXPORTED))
        return dict(rows.all())


def _reworded_there(workspace: Workspace, file: Path, items: dict[Rule, _Item]) -> list[Rule]:
    """Return the rules whose bullet someone has edited in the file."""
    require_no_conflict(file, text := read_text(file))
    written, bullets = _written(workspace, file), read_block(file, text).bullets
    found = {_digest_of_bullet(each): each.id for each in bullets}
    edited = {key for digest, key in found.items() if digest not in written}
    return [
        rule
        for rule, item in items.items()
        if rule.id in edited and digest_of(item.text, rule.trigger) not in found
    ]


def _edited(
    workspace: Workspace, file: Path, before: bytes | None, items: dict[Rule, _Item]
) -> bytes | None:
    """Add the items to the block. A teammate's bullet stays, unless it is picked again."""
    text = decode(file, before)
    block = read_block(file, text)
    written = _written(workspace, file)
    waiting = {digest_of(item.text, rule.trigger): item for rule, item in items.items()}
    picked, dropped = {rule.id for rule in items}, []
    for bullet in block.bullets:
        digest = _digest_of_bullet(bullet)
        item, earlier = waiting.get(digest), written.get(digest)
        if item and (item.rule.guard == bullet.guard or not (earlier or item.rule.guard)):
            del waiting[digest]
        elif item or (earlier and (earlier.id in picked or earlier.status != Status.ACTIVE)):
            dropped.append(bullet)
    if not (waiting or dropped):
        return before
    after = with_items(text, block, dropped, [e for item in waiting.values() for e in item.lines])
    if len(read_block(file, after).bullets) != len(block.bullets) - len(dropped) + len(waiting):
        raise UserError(
            f"The rules would not be read in {file}. Close its block of code or comment."
        )
    return encode_like(before, after)


def _note_passages(workspace: Workspace, file: Path, items: dict[Rule, _Item]) -> None:
    """Record the lines of each rule, so that an agent that loads the file gets it only there."""
    text = read_text(file)
    checksums = line_checksums(text)
    bullets = {_digest_of_bullet(e): e for e in read_block(file, text).bullets}
    with workspace.database.write() as session:
        for rule, item in items.items():
            if bullet := bullets.get(digest := digest_of(item.text, rule.trigger)):
                row = Import(file=str(file), digest=digest, rule_id=rule.id, source=EXPORTED)
                row.is_named = True
                # A file that is loaded only for some paths cannot stand in for the rule.
                lines = () if find_front_matter(text) else bullet.every_line
                row.lines = sorted({checksums[number] for number in lines} - {0})
                row.wording = wording_of(rule.text, rule.trigger)
                session.merge(row)
