"""`history` and `undo`."""

from datetime import datetime
from typing import Annotated, Any

import typer

from shadowclone.admin import history as revisions
from shadowclone.admin.undo import undo as undo_revision
from shadowclone.cli.changes import DryRunOption, is_shown, show_changes
from shadowclone.cli.options import IdleYes
from shadowclone.cli.terminal import JsonOption, print_json, say, warn, workspace_of
from shadowclone.core.clock import format_instant
from shadowclone.core.config.paths import Paths
from shadowclone.core.redact.secrets import redact
from shadowclone.core.text import one_line
from shadowclone.models.decisions import Action
from shadowclone.models.revisions import Revision, RevisionFile
from shadowclone.models.rules import Status
from shadowclone.profile.guard_lines import patterns_of
from shadowclone.profile.trigger_lines import moments_of

Number = Annotated[int | None, typer.Argument(metavar="[ID]", max=1 << 62, help="A revision.")]


def history(
    context: typer.Context,
    number: Number = None,
    last: Annotated[int, typer.Option(min=1, max=1 << 62, help="How many to show.")] = 10,
    brief: Annotated[bool, typer.Option("--brief", help="Show the rules, without diffs.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Show each change to a rule or a file, the newest first. Keys are masked."""
    workspace = workspace_of(context)
    if fault := revisions.take_in_what_is_readable(workspace):
        warn(str(fault))
    found = revisions.list_revisions(workspace.database, last, number)
    aside = revisions.SetAside(workspace)

    def shown(rule_id: str, state: dict[str, Any] | None) -> dict[str, str] | None:
        return state and {
            "text": aside.text_of(rule_id, state["text"]),
            **{key: state[key] for key in ("status", "scope", "provenance")},
        }

    def diff_of(file: RevisionFile, name: str) -> str:
        return revisions.diff_of(file, name, aside)

    if as_json:
        listed = [
            {
                "id": revision.id,
                "at": format_instant(revision.at),
                "summary": revision.summary,
                "undoes": revision.undoes,
                "decisions": [
                    {"rule": each.rule_id, "action": each.action, "by": each.decider}
                    | {"before": shown(each.rule_id, each.before)}
                    | {"after": shown(each.rule_id, each.after)}
                    for each in revisions.decisions_of(workspace.database, revision.id)
                ],
                "files": [
                    {"path": file.path, "diff": diff_of(file, file.path)}
                    for file in _shown_files(workspace.paths, revision)
                ],
            }
            for revision in found
        ]
        print_json(listed)
        return
    for revision in found:
        moment = datetime.fromtimestamp(revision.at / 1000).strftime("%Y-%m-%d %H:%M")
        say(f"\n{revision.id}  {moment}  {revision.summary}", bold=True)
        decisions = revisions.decisions_of(workspace.database, revision.id)
        changed = [(each.action, each.rule_id, each.after["text"]) for each in decisions]
        for action, rule_id, text in changed or revisions.rules_changed_in(revision):
            say(f"  {action:<8}  {rule_id}  {one_line(aside.text_of(rule_id, text))}")
        for file in _shown_files(workspace.paths, revision):
            if brief:
                show_changes(workspace.paths, [revisions.outline_of(file)], diffs=False)
            else:
                say(
                    diff_of(file, workspace.paths.shorten(file.path)).removesuffix("\n"), exact=True
                )
    if not found:
        say("shadowclone has changed nothing yet.")


def undo(
    context: typer.Context,
    number: Number = None,
    dry_run: DryRunOption = False,
    _yes: IdleYes = False,
) -> None:
    """Reverse a revision, by default the latest. What was edited since is never lost."""
    workspace = workspace_of(context)
    plan, undone = undo_revision(workspace, number, dry_run)
    say(plan.summary, bold=True)
    firsts = {
        each.rule_id: each for each in reversed(revisions.decisions_of(workspace.database, undone))
    }
    for each in reversed(firsts.values()):
        unmade = "removed" if each.action in (Action.DECLARE, Action.IMPORT) else Status.CANDIDATE
        status, text = (
            (each.before or {}).get("status", unmade),
            (each.before or each.after)["text"],
        )
        say(f"  {status:<9}  {each.rule_id}  {one_line(redact(text))}")
        if (guard := (each.before or {}).get("guard")) != each.after.get("guard"):
            state = f"({guard['mode']}): {'; '.join(patterns_of(guard))}" if guard else "off"
            say(f"{'':23}Its guard is {redact(state)}")
        if (trigger := (each.before or {}).get("trigger")) != each.after.get("trigger"):
            state = f"waits: {moments_of(trigger)}" if trigger else "is given from the start"
            say(f"{'':23}It {redact(state)}")
    show_changes(workspace.paths, plan, diffs=True)
    if not plan and revisions.list_revisions(workspace.database, 1, undone)[0].files:
        say("The profile has changed since, so these rules are put back, and no other text.")
        say(f"To see the rest: shadowclone history {undone}")


def _shown_files(paths: Paths, revision: Revision) -> list[RevisionFile]:
    return [file for file in revision.files if is_shown(paths, revisions.outline_of(file))]
