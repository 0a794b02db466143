"""`import` and `export`."""

from typing import Annotated

import typer

from shadowclone.cli.changes import DryRunOption
from shadowclone.cli.checklist import Checklist, Row
from shadowclone.cli.keyboard import ENTER
from shadowclone.cli.rule_changes import tell_changes
from shadowclone.cli.rule_options import RepoOption, folder_named
from shadowclone.cli.screen import show_checklist
from shadowclone.cli.terminal import YesOption, say, warn, workspace_of
from shadowclone.cli.user import user_of
from shadowclone.core.errors import UserError
from shadowclone.core.labels import count, scope_label
from shadowclone.core.text import one_line
from shadowclone.core.workspace import Workspace
from shadowclone.exchange.export import DEFAULT_FILE, export_rules
from shadowclone.exchange.importing.files import SOURCES
from shadowclone.exchange.importing.importer import Imported, ImportOptions, import_rules
from shadowclone.learn.curation.actions import scope_named
from shadowclone.models.rules import Rule


def import_(
    context: typer.Context,
    named: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[PATH]...", help="Files or folders. By default, all that you allow."
        ),
    ] = None,
    accept: Annotated[
        bool, typer.Option("--accept", help="Make all that the named files say active.")
    ] = False,
    scope: Annotated[
        str | None,
        typer.Option(help="global, an owner, a repository or a folder. By default, the file's."),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the rules, and add none.")
    ] = False,
    yes: YesOption = False,
) -> None:
    """Take in the rules that you have in CLAUDE.md, AGENTS.md, rule files and memories."""
    if (accept or scope) and not named:
        raise UserError("That option is for files that you name: shadowclone import PATH")
    workspace = workspace_of(context)
    options = ImportOptions(accept, scope and scope_named(workspace, scope), dry_run)
    paths = [workspace.paths.expand(each) for each in named or ()]
    imported = import_rules(workspace, user_of(context, yes), paths, options)
    if dry_run:
        say(f"That was a dry run. It would import {_tally(imported)}.")
    else:
        tell_imported(workspace, imported)
    if not named and (off := [each for each in SOURCES if each not in workspace.consent.sources]):
        say(f"To look in more places: shadowclone sources enable {' '.join(off)}", dim=True)
    for failure in imported.reading.failures[:-1]:
        warn(str(failure))
    if imported.reading.failures:
        raise imported.reading.failures[-1]


def tell_imported(workspace: Workspace, imported: Imported) -> None:
    files = count(len(imported.reading.files), "file")
    if imported.active or imported.waiting:
        say(f"Imported {_tally(imported)}, from {files}. No file of yours was changed.")
    elif imported.reading.files or not imported.reading.failures:
        known = f" You have or had the {count(imported.known, 'rule')} found." * bool(
            imported.known
        )
        say(f"Nothing new in {files}.{known}")
    tell_changes(workspace)
    if imported.waiting:
        say("To go through those that wait: shadowclone review")
        say("To take a whole file: shadowclone import FILE --accept")
    if ids := " ".join(imported.orphans):
        say(
            f"The passage of {count(len(imported.orphans), 'rule')} has gone from its file, or "
            f"changed. To drop what is outdated: shadowclone rules reject {ids}"
        )


def _tally(imported: Imported) -> str:
    active, waiting = len(imported.active), len(imported.waiting)
    return f"{count(active, 'active rule')} and {count(waiting, 'candidate')}"


def export(
    context: typer.Context,
    keys: Annotated[
        list[str] | None,
        typer.Argument(metavar="[ID]...", help="By default, the repository's and its owner's."),
    ] = None,
    repo: RepoOption = None,
    to: Annotated[
        str, typer.Option(metavar="FILE", help="From the top of the repository.")
    ] = DEFAULT_FILE,
    dry_run: DryRunOption = False,
    yes: YesOption = False,
) -> None:
    """Write rules that you pick into a file that your team commits."""
    workspace, user = workspace_of(context), user_of(context, yes)
    paths = workspace.paths

    def pick(rules: list[Rule], usual: set[str]) -> set[str]:
        if yes or dry_run or not user.can_answer:
            return usual
        rows = [
            Row(e.id, one_line(e.text), e.id in usual, heading=scope_label(paths, e.scope))
            for e in reversed(rules)
        ]
        introduction = "Everyone who can read the repository will see the rules that you tick."
        if show_checklist(Checklist("Which rules are for your team?", introduction, rows)) != ENTER:
            raise UserError("Nothing was changed.")
        return {row.name for row in rows if row.is_on}

    done = export_rules(workspace, user, folder_named(paths, repo), to, keys or (), pick, dry_run)
    file, rules = paths.shorten(done.file), count(len(done.rules), "rule")
    if not done.is_changed:
        say(
            f"{file} has the {rules} already."
            if done.rules
            else "No rule of this repository or its owner is left to export. To pick another: "
            "shadowclone export ID"
        )
    elif not dry_run:
        say(f"Wrote {file}, with {rules} of yours. Commit it to share them.")
        if done.file.name == DEFAULT_FILE and done.file.with_name("CLAUDE.md").is_file():
            say("Claude Code reads CLAUDE.md instead, unless that has a line with @AGENTS.md")
