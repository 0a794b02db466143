"""`review`: one key for each candidate."""

import typer

from shadowclone.cli import exclusions, views
from shadowclone.cli.terminal import is_interactive, say, warn, workspace_of
from shadowclone.core.errors import UserError
from shadowclone.core.labels import scope_label
from shadowclone.core.scope import names
from shadowclone.core.workspace import Workspace
from shadowclone.learn.curation import actions
from shadowclone.learn.curation.transaction import refresh
from shadowclone.learn.rules.evidence import evidence_of
from shadowclone.learn.rules.inbox import (
    awaits_review,
    next_for_review,
    shared_between_owners,
)
from shadowclone.models.rules import Rule
from shadowclone.transcripts.index.held import Held, by_folder, held_sessions
from shadowclone.transcripts.index.owners import Owners

_QUOTES_SHOWN = 3


def review(context: typer.Context) -> None:
    """Go through the waiting rules: accept, edit, reject, widen or place each with one key."""
    if not is_interactive():
        raise UserError("review needs a terminal. Use: shadowclone rules accept|reject|move ID")
    review_inbox(workspace_of(context))


def review_inbox(workspace: Workspace) -> None:
    refresh(workspace)
    seen: set[str] = set()
    scopes: set[str] = set()
    # Ranked again after each ten, since a rejection lowers the ones like it.
    while waiting := _waiting(workspace, seen):
        scope, rules = min(waiting.items(), key=lambda each: each[0] in scopes)
        if scope in scopes and _press("[m]ore candidates, less likely ones  [q]uit", "mq") == "q":
            break
        scopes.add(scope)
        for number, rule in enumerate(rules, 1):
            seen.add(rule.id)
            position = f"{number} of {len(rules)} in {scope_label(workspace.paths, scope)}"
            if not _review_candidate(workspace, rule.id, position):
                return
    with workspace.database.read() as session:
        shared = shared_between_owners(session)
    for like in shared:
        views.show_rules(workspace.paths, "You want this under several owners", like, None)
        key = _press("[g] make the first one global  [s]kip  [q]uit", "gsq")
        if key == "q":
            return
        if key == "g":
            say(f"Global: {actions.move(workspace, like[0].id, names.GLOBAL).text}")
    with workspace.database.read() as session:
        held = by_folder(held_sessions(session))
    if not all(_review_held(workspace, name, group) for name, group in held.items()):
        return
    if not waiting:
        say("\nThat was all." if seen or shared or held else "Nothing waits for review.")


def _review_held(workspace: Workspace, name: str, group: list[Held]) -> bool:
    """Return whether to go on."""
    say("\nHeld back, since it may belong to something excluded:")
    exclusions.show_held(workspace.paths, name, group)
    while (key := _press("[p]lace  [s]kip  [q]uit", "psq")) == "p":
        try:
            exclusions.place_and_tell(workspace, name, _ask_for_place())
        except UserError as error:
            warn(str(error))
        else:
            break
    return key != "q"


def _ask_for_place() -> str:
    question = "Repository (github.com/acme/api), owner or folder"
    if target := str(typer.prompt(question, default="", show_default=False)).strip():
        return target
    raise UserError("It was not placed.")


def _waiting(workspace: Workspace, seen: set[str]) -> dict[str, list[Rule]]:
    with workspace.database.read() as session:
        return next_for_review(session, workspace.clock(), seen)


def _review_candidate(workspace: Workspace, rule_id: str, position: str) -> bool:
    """Return whether to go on."""
    with workspace.database.read() as session:
        rule = session.get(Rule, rule_id)
        # An earlier answer may have settled this one too.
        if rule is None or not awaits_review(rule):
            return True
        views.show_rules(workspace.paths, position, [rule], None)
        views.show_quotes(workspace.paths, evidence_of(session, rule.id), _QUOTES_SHOWN)
        if rule.contradicts and (rival := session.get(Rule, rule.contradicts)):
            say(f"  It contradicts your active rule: {rival.text}")
    if names.is_unknown(rule.scope):
        say("  Its folder is not known, so it reaches no agent until you place it.")
    choices = "[a]ccept  [e]dit  [r]eject  [w]iden  [p]lace  [s]kip  [q]uit"
    while (key := _press(choices, "aerwpsq")) not in "sq":
        try:
            decided = _decide(workspace, rule, key)
        except UserError as error:
            warn(str(error))
        else:
            say(f"{decided.status.capitalize()} in {scope_label(workspace.paths, decided.scope)}.")
            break
    return key != "q"


def _decide(workspace: Workspace, rule: Rule, key: str) -> Rule:
    if key == "r":
        return actions.reject(workspace, rule.id)
    if key == "p":
        return actions.move(workspace, rule.id, _ask_for_place())
    if key == "w":
        with workspace.database.read() as session:
            owner = Owners(session).named_in(rule.scope) or rule.scope
        if owner != rule.scope and _press(f"[o] all of {owner}  [g] everywhere", "og") == "o":
            return actions.move(workspace, rule.id, "owner")
        return actions.move(workspace, rule.id, names.GLOBAL)
    return actions.accept(workspace, rule.id, _edited(rule.text) if key == "e" else None)


def _edited(text: str) -> str:
    import readline

    readline.set_startup_hook(lambda: readline.insert_text(text))
    try:
        return input("Rule: ").strip() or text
    except EOFError:
        raise typer.Abort from None
    finally:
        readline.set_startup_hook()


def _press(choices: str, keys: str) -> str:
    say(choices, bold=True)
    while (key := typer.getchar()[:1].lower()) not in list(keys):
        if not key:
            raise typer.Abort
    return key
