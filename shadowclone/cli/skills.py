"""`skills`: the library and its copies."""

from typing import Annotated

import typer

from shadowclone.cli import maintain as reviewed
from shadowclone.cli.changes import DryRunOption
from shadowclone.cli.options import IdleYes
from shadowclone.cli.terminal import (
    JsonOption,
    YesOption,
    print_json,
    say,
    warn,
    workspace_of,
)
from shadowclone.cli.user import user_of
from shadowclone.core.config.paths import Paths
from shadowclone.core.errors import UserError
from shadowclone.core.labels import count, scope_label
from shadowclone.core.redact.diffs import masked_diff
from shadowclone.core.revisions.plan import Change, Plan
from shadowclone.learn.curation.actions import scope_named
from shadowclone.skills.library import actions
from shadowclone.skills.library.merge import Conflict
from shadowclone.skills.library.sync import Sync

skills = typer.Typer()
Name = Annotated[str, typer.Argument(metavar="NAME", help="A skill.")]


@skills.callback(invoke_without_command=True)
def show(context: typer.Context, as_json: JsonOption = False) -> None:
    """Keep one library of your skills, current in every agent."""
    if not context.invoked_subcommand:
        listing(context, as_json)


@skills.command("list")
def listing(context: typer.Context, as_json: JsonOption = False) -> None:
    """List your skills, and where their copies are."""
    workspace = workspace_of(context)
    found = Sync(workspace, Plan("")).add_all()
    listed = [
        {
            "name": skill.name,
            "scope": skill.scope,
            "managed": skill.is_managed,
            "copies": [str(place) for place in skill.places if place.is_dir()],
        }
        for skill in found.skills
    ]
    if as_json:
        foreign = [str(place) for place in found.foreign]
        print_json(
            {
                "skills": listed,
                "conflicts": list(found.conflicts),
                "held": found.held,
                "foreign": foreign,
            }
        )
        return
    for skill in found.skills:
        facts = [scope_label(workspace.paths, skill.scope), *["managed"] * skill.is_managed]
        say(f"{skill.name}  ({', '.join(facts)})", bold=True)
        places = (workspace.paths.shorten(p.parent) for p in skill.places if p.is_dir())
        say(f"  {', '.join(places)}", dim=True)
    for name in found.conflicts:
        say(f"{name}  (in conflict)", bold=True)
    for name in found.held:
        say(f"{name}  (held)", bold=True)
    for name in found.waiting:
        say(f"{name}  (a deletion waits for approval)", bold=True)
    for place in found.foreign:
        say(f"Left to its own manager: {workspace.paths.shorten(place)}", dim=True)
    if found.plan or found.conflicts or found.held or found.waiting:
        say("They need a sync. Run: shadowclone skills sync")
    elif not found.skills:
        say(f"No skills yet. Write one in an agent's folder, or in {workspace.paths.skills}")


@skills.command()
def sync(
    context: typer.Context,
    deletions: Annotated[
        bool,
        typer.Option(help="Whether --yes lets what you deleted in your own copy go from ours."),
    ] = True,
    dry_run: DryRunOption = False,
    yes: YesOption = False,
) -> None:
    """Merge the edits in every copy, and write the result to all of them."""
    workspace = workspace_of(context)

    planned, changed = actions.sync_skills(workspace, user_of(context, yes), deletions, dry_run)
    if not dry_run:
        if not (planned.conflicts or planned.held or planned.waiting):
            say(f"{count(len(planned.skills), 'skill')} in step.")
        elif planned.skills:
            say(f"Synced {count(len(planned.skills), 'other skill')}.")
        if changed:
            say(f"Made {count(changed, 'change')}. Undo: shadowclone undo")
    for message in (*planned.notes, *planned.problems):
        warn(message)
    for name, conflicts in planned.conflicts.items():
        _show_conflicts(workspace.paths, name, conflicts)
    if left := len(planned.conflicts) + len(planned.problems):
        raise UserError(f"Left as they are, for the reasons above: {count(left, 'skill')}.")


def _show_conflicts(paths: Paths, name: str, conflicts: list[Conflict]) -> None:
    for file, versions in conflicts:
        say(f"\nConflict in {name}: {file}", bold=True)
        distinct = {entry and entry.content: place for place, entry in versions.items()}
        (first, origin), *others = distinct.items()
        for content, place in others:
            labels = (paths.shorten(each / file) for each in (origin, place))
            say(masked_diff(Change(place, first, content), *labels).removesuffix("\n"), exact=True)
    say(f"Make the copies alike, or run: shadowclone skills resolve {name} --keep FOLDER")


@skills.command()
def resolve(
    context: typer.Context,
    name: Name,
    keep: Annotated[str, typer.Option(metavar="FOLDER", help="The copy that wins.")],
    _yes: IdleYes = False,
) -> None:
    """End a conflict or a hold in favour of one copy. The other versions stay in history."""
    workspace = workspace_of(context)
    reviewed.show_result(actions.resolve(workspace, name, keep))


@skills.command()
def restore(context: typer.Context, name: Name, _yes: IdleYes = False) -> None:
    """Write a skill's deleted or broken copies and files again."""
    reviewed.show_result(actions.restore(workspace_of(context), name))


@skills.command()
def remove(context: typer.Context, name: Name, yes: YesOption = False) -> None:
    """Delete a skill from every agent and the library, your own copy too."""
    for note in actions.remove(workspace_of(context), user_of(context, yes), name).notes:
        warn(note)
    say(f"Removed {name}. Undo: shadowclone undo")


@skills.command()
def move(
    context: typer.Context,
    name: Name,
    scope: Annotated[str, typer.Argument(help="global, an owner, a repository or a folder.")],
) -> None:
    """Give a draft or a tool another scope."""
    workspace = workspace_of(context)
    reviewed.show_result(actions.move(workspace, name, scope_named(workspace, scope)))


@skills.command()
def manage(context: typer.Context, name: Name) -> None:
    """Let maintain --deep add your rules to a skill, word for word and in a marked block."""
    actions.set_managed(workspace_of(context), name, True)
    say(f"{name} is opted in. Next: shadowclone skills maintain --deep")


@skills.command()
def unmanage(context: typer.Context, name: Name) -> None:
    """Remove that block, and add no more."""
    actions.set_managed(workspace_of(context), name, False)
    say(f"{name} is opted out.")


for command in (reviewed.maintain, reviewed.pending, reviewed.apply, reviewed.reject):
    skills.command()(command)
