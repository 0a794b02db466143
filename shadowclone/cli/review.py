"""`review`: one key for each candidate."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import typer

from shadowclone.admin.answers import Answers
from shadowclone.cli import exclusions, views
from shadowclone.cli.keyboard import ESCAPE, press
from shadowclone.cli.rule_changes import tell_changes
from shadowclone.cli.terminal import is_interactive, say, warn, workspace_of
from shadowclone.core.errors import UserError
from shadowclone.core.labels import scope_label
from shadowclone.core.scope import names
from shadowclone.core.text import one_line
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
_HELP = {
    "a": "Accept: the rule becomes active, and reaches your agents.",
    "e": "Edit: reword it, and accept that.",
    "r": "Reject: it is not learned again, and similar ones rank lower.",
    "w": "Widen: accept it for all of its owner's repositories, or everywhere.",
    "p": "Place: name the repository, owner or folder that it belongs to.",
    "g": "Global: the first rule applies everywhere, in place of the others.",
    "m": "More: go on to this scope's less likely candidates.",
    "s": "Skip: leave it as it is, for another time.",
    "b": "Back: take back your previous answer, and be asked again.",
    "q": "Quit: your answers so far are kept.",
}

_Question = Callable[[], str | None]
"""Asks, acts on the answer and returns its key, or returns None if there is nothing left to ask."""


class _Position(NamedTuple):
    """How far a review has come. Going back restores an earlier one."""

    questions: tuple[_Question, ...] = ()
    rules_seen: frozenset[str] = frozenset()
    scopes_seen: frozenset[str] = frozenset()
    stage: int = 0


_CANDIDATES, _SHARED, _HELD, _END = range(4)


def review(context: typer.Context) -> None:
    """Go through the waiting rules: accept, edit, reject, widen or place each with one key."""
    if not is_interactive():
        raise UserError("review needs a terminal. Use: shadowclone rules accept|reject|move ID")
    workspace = workspace_of(context)
    refresh(workspace)
    tell_changes(workspace)
    _Review(workspace).run()


class _Review:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._answers = Answers[_Position](workspace)

    def run(self) -> None:
        position, has_asked = _Position(), False
        while (position := self._filled(position)).questions:
            question, *rest = position.questions
            key = question()
            has_asked = has_asked or key is not None
            if key == "b":
                position = self._back() or position
            elif key == "q":
                return
            else:
                if key:
                    self._answers.add(position)
                position = position._replace(questions=tuple(rest))
                if key == "s" and question == self._offer_more:
                    position = position._replace(questions=(), stage=_SHARED)
        say("\nThat was all." if has_asked else "Nothing waits for review.")
        if self._answers.last_revision:
            say("To take back your last answer: shadowclone undo")

    def _back(self) -> _Position | None:
        try:
            was_change = self._answers.last_revision is not None
            position = self._answers.take_back()
        except UserError as error:
            warn(str(error))
            return None
        if was_change:
            say("Took back your previous answer.")
        return position

    def _filled(self, position: _Position) -> _Position:
        """Return the position with the next questions, unless it has some or none is left."""
        while not position.questions and position.stage < _END:
            if position.stage == _CANDIDATES and (further := self._with_candidates(position)):
                return further
            questions: list[_Question] = []
            with self._workspace.database.read() as session:
                if position.stage == _SHARED:
                    shared = shared_between_owners(session)
                    questions = [partial(self._offer_global, like) for like in shared]
                elif position.stage == _HELD:
                    held = by_folder(held_sessions(session))
                    questions = [partial(self._offer_placing, *each) for each in held.items()]
            position = position._replace(questions=tuple(questions), stage=position.stage + 1)
        return position

    def _with_candidates(self, position: _Position) -> _Position | None:
        # Ranked again after each ten, since a rejection lowers the ones like it.
        workspace, scopes = self._workspace, position.scopes_seen
        with workspace.database.read() as session:
            waiting = next_for_review(session, workspace.clock(), {*position.rules_seen})
        if not waiting:
            return None
        scope, rules = min(waiting.items(), key=lambda each: each[0] in scopes)
        where = f"of {len(rules)} in {scope_label(workspace.paths, scope)}"
        questions: list[_Question] = [self._offer_more] if scope in scopes else []
        for number, rule in enumerate(rules, 1):
            questions.append(partial(self._offer_candidate, rule.id, f"{number} {where}"))
        seen = position.rules_seen | {rule.id for rule in rules}
        return _Position(tuple(questions), seen, scopes | {scope})

    def _offer_more(self) -> str:
        return _ask("[m]ore candidates, less likely ones  [s]kip", "ms")

    def _offer_candidate(self, rule_id: str, title: str) -> str | None:
        workspace = self._workspace
        with workspace.database.read() as session:
            rule = session.get(Rule, rule_id)
            # An earlier answer may have settled this one too.
            if rule is None or not awaits_review(rule):
                return None
            views.show_rules(workspace.paths, title, [rule], None)
            views.show_quotes(workspace.paths, evidence_of(session, rule.id), _QUOTES_SHOWN)
            if rule.contradicts and (rival := session.get(Rule, rule.contradicts)):
                say(f"  It contradicts your active rule: {one_line(rival.text)}")
        if names.is_unknown(rule.scope):
            say("  Its folder is not known, so it reaches no agent until you place it.")
        choices = "[a]ccept  [e]dit  [r]eject  [w]iden  [p]lace  [s]kip"
        while (key := _ask(choices, "aerwps")) not in "sbq":
            try:
                decided = self._answers.decide(_decision(workspace, rule, key))
            except UserError as error:
                warn(str(error))
            else:
                where = scope_label(workspace.paths, decided.scope)
                tell_changes(workspace, {decided.id: f"{decided.status.capitalize()} in {where}."})
                break
        return key

    def _offer_global(self, like: list[Rule]) -> str:
        views.show_rules(self._workspace.paths, "You want this under several owners", like, None)
        if (key := _ask("[g] make the first one global  [s]kip", "gs")) == "g":
            widen = partial(actions.move, self._workspace, like[0].id, names.GLOBAL)
            rule = self._answers.decide(widen)
            tell_changes(self._workspace, {rule.id: f"Global: {one_line(rule.text)}"})
        return key

    def _offer_placing(self, name: str, group: list[Held]) -> str:
        say("\nHeld back, since it may belong to something excluded:")
        exclusions.show_held(self._workspace.paths, name, group)
        while (key := _ask("[p]lace  [s]kip", "ps")) == "p":
            try:
                exclusions.place_and_tell(self._workspace, name, _ask_for_place())
            except UserError as error:
                warn(str(error))
            else:
                self._answers.make_final(
                    "Sessions cannot be unplaced. To move them: shadowclone sources place"
                )
                break
        return key


def _ask(choices: str, keys: str) -> str:
    """Return the key of one of the choices, or `b` or `q`. `?` explains them and asks again."""
    keys += "bq"
    while (key := press(f"{choices}  [b]ack  [?] help  [q]uit", *keys, "?", ESCAPE)) == "?":
        for each in keys:
            say(f"  {each}  {_HELP[each]}")
    return "q" if key == ESCAPE else key


def _ask_for_place() -> str:
    question = "Repository (github.com/acme/api), owner or folder"
    if target := str(typer.prompt(question, default="", show_default=False)).strip():
        return target
    raise UserError("It was not placed.")


def _decision(workspace: Workspace, rule: Rule, key: str) -> Callable[[], Rule]:
    """Ask whatever else the key needs, and return the action that it stands for."""
    if key == "r":
        return partial(actions.reject, workspace, rule.id)
    if key in "pw":
        target = _ask_for_place() if key == "p" else _ask_how_wide(workspace, rule)
        return partial(actions.move, workspace, rule.id, target)
    return partial(actions.accept, workspace, rule.id, _edited(rule.text) if key == "e" else None)


def _ask_how_wide(workspace: Workspace, rule: Rule) -> str:
    with workspace.database.read() as session:
        owner = Owners(session).named_in(rule.scope) or rule.scope
    if owner == rule.scope:
        return names.GLOBAL
    key = press(f"[o] all of {owner}  [g] everywhere  [b]ack", *"ogb", ESCAPE)
    if key not in ("o", "g"):
        raise UserError("It was not widened.")
    return "owner" if key == "o" else names.GLOBAL


def _edited(text: str) -> str:
    import readline

    readline.set_startup_hook(lambda: readline.insert_text(text))
    try:
        return input("Rule: ").strip() or text
    except (EOFError, KeyboardInterrupt):
        say()
        raise UserError("It was not edited.") from None
    finally:
        readline.set_startup_hook()
