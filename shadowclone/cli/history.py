"""`history` and `undo`."""

from typing import Annotated, Any

import typer

from shadowclone import history as revisions
from shadowclone.cli.changes import DryRunOption, show_changes
from shadowclone.cli.options import IdleYes
from shadowclone.cli.terminal import JsonOption, day, print_json, say, workspace_of
from shadowclone.clock import format_instant
from shadowclone.models.decisions import Action
from shadowclone.models.rules import Status
from shadowclone.redact.diffs import masked_diff
from shadowclone.redact.secrets import redact

Number = Annotated[int | None, typer.Argument(metavar="[ID]", max=1 << 62, help="A revision.")]


def history(
    context: typer.Context,
    number: Number = None,
    last: Annotated[int, typer.Option(min=1, max=1 << 62, help="How many to show.")] = 10,
    brief: Annotated[bool, typer.Option("--brief", help="Name the files, without diffs.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Show each change to a rule or a file, the newest first. Keys are masked."""
    workspace = workspace_of(context)
    found = revisions.list_revisions(workspace, last, number)
    if as_json:
        listed = [
            {
                "id": revision.id,
                "at": format_instant(revision.at),
                "summary": revision.summary,
                "undoes": revision.undoes,
                "decisions": [
                    {"rule": each.rule_id, "action": each.action, "by": each.decider}
                    | {"before": _shown(each.before), "after": _shown(each.after)}
                    for each in revisions.decisions_of(workspace, revision.id)
                ],
                "files": [
                    {"path": str(change.path), "diff": masked_diff(change, str(change.path))}
                    for change in revisions.changes_of(revision)
                    if not workspace.paths.is_bookkeeping(change.path)
                ],
            }
            for revision in found
        ]
        print_json(listed)
        return
    for revision in found:
        say(f"\n{revision.id}  {day(revision.at)}  {revision.summary}", bold=True)
        for each in revisions.decisions_of(workspace, revision.id):
            say(f"  {each.action:<8}  {each.rule_id}  {redact(each.after['text'])}")
        show_changes(workspace, revisions.changes_of(revision), diffs=not brief)
    if not found:
        say("shadowclone has changed nothing yet.")


def undo(
    context: typer.Context,
    number: Number = None,
    dry_run: DryRunOption = False,
    _yes: IdleYes = False,
) -> None:
    """Reverse a revision, by default the latest. It refuses if a file was edited since."""
    workspace = workspace_of(context)
    plan, undone = revisions.undo(workspace, number, dry_run)
    say(plan.summary, bold=True)
    firsts = {each.rule_id: each for each in reversed(revisions.decisions_of(workspace, undone))}
    for each in reversed(firsts.values()):
        unmade = "removed" if each.action == Action.DECLARE else Status.CANDIDATE
        status, text = (
            (each.before or {}).get("status", unmade),
            (each.before or each.after)["text"],
        )
        say(f"  {status:<9}  {each.rule_id}  {redact(text)}")
    show_changes(workspace, plan, diffs=True)


def _shown(state: dict[str, Any] | None) -> dict[str, str] | None:
    """A rule that was written by hand has not passed the gate."""
    keys = ("status", "scope", "provenance")
    return state and {"text": redact(state["text"]), **{key: state[key] for key in keys}}
