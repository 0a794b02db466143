"""Shows what a consolidation would change in the profile, and applies what the user takes."""

from collections import Counter

from shadowclone.core.config.paths import Paths
from shadowclone.core.labels import count, scope_label
from shadowclone.core.user import User
from shadowclone.core.workspace import Workspace
from shadowclone.learn.distill.adoption import (
    OF_PROFILE,
    Effect,
    RuleChange,
    decline_amendments,
    preview,
    sweeping_owners,
    take_amendments,
)

_REASONS = {
    "one_task": "it was meant for one task",
    "product": "it is a requirement of the product",
    "not_theirs": "these are not your own words",
    "unclear": "it does not stand alone",
    "taken_back": "you said otherwise later",
    "doubtful": "it may not be lasting, so it goes back to the inbox",
    "rejected": "you rejected a rule that says the same",
}


def approve_sending(workspace: Workspace, user: User) -> bool:
    """Return whether to send. A no ends the command, unless amendments wait to be decided on."""
    if user.can_answer and not user.yes and preview(workspace):
        return user.confirm("Send it?")
    user.approve("Send it?")
    return True


def offer_amendments(workspace: Workspace, user: User) -> list[tuple[RuleChange, bool]]:
    """Offer the waiting amendments as one change. Return each, with whether it was applied."""
    changes = preview(workspace)
    listed = [each for each in changes if each.effect is not Effect.NONE]
    if listed:
        _show(workspace.paths, user, listed)
    taken, declined = _decide(workspace, user, changes) if listed else (changes, [])
    decline_amendments(workspace, [each.amendment for each in declined])
    take_amendments(workspace, [each.amendment for each in taken])
    left = [each for each in listed if each not in (*taken, *declined)]
    if applied := [each for each in taken if each.effect in OF_PROFILE]:
        owners = ", ".join(sorted({scope_label(workspace.paths, each.owner) for each in applied}))
        user.tell(
            f"Applied {count(len(applied), 'change')} to the profile, for {owners}. "
            "To reverse that: shadowclone undo"
        )
    if left:
        waits = count(len(left), "change waits", "changes wait")
        user.tell(f"{waits}. To decide, with no further call: shadowclone learn --deep")
    return [(each, each in taken) for each in listed]


def _decide(
    workspace: Workspace, user: User, changes: list[RuleChange]
) -> tuple[list[RuleChange], list[RuleChange]]:
    """Return the changes that the user takes, and those that they decline."""
    sweeping = sweeping_owners(workspace, changes, unattended=False)
    for owner in sorted(sweeping):
        user.tell(
            f"This would retire most of the learned rules of {scope_label(workspace.paths, owner)}"
            f"{', so it needs your answer at a terminal, without --yes' * user.yes}."
        )
    if user.yes:
        return [each for each in changes if each.owner not in sweeping], []
    if not user.can_answer:
        user.approve("Apply this?")
    key = user.choose("Apply this? [y]es, [r]ule by rule, [n]ot now", "nyr" if sweeping else "yrn")
    if key != "r":
        return changes if key == "y" else [], []
    answers = {}
    for change in (each for each in changes if each.effect in OF_PROFILE):
        user.tell(f"\n{change.effect.capitalize()}")
        _show_change(workspace.paths, user, change)
        no = "reject it" if change.effect is Effect.ADDED else "keep what you have"
        answers[change.amendment] = user.choose(f"[y]es, [n]o and {no}, [l]ater", "ynl")
    taken = [each for each in changes if answers.get(each.amendment, "y") == "y"]
    return taken, [each for each in changes if answers.get(each.amendment) == "n"]


def _show(paths: Paths, user: User, changes: list[RuleChange]) -> None:
    counts = Counter(each.effect for each in changes)
    sections = {e.capitalize(): [c for c in changes if c.effect is e] for e in OF_PROFILE}
    sections["Proposed in place of a rule of yours"] = [each for each in changes if each.challenges]
    for title, listed in sections.items():
        if listed:
            user.tell(f"\n{title}")
        for change in listed:
            _show_change(paths, user, change)
    summary = ", ".join(f"{counts[each]} {each}" for each in OF_PROFILE if counts[each])
    user.tell(
        f"\nProfile: {summary or 'no change'}. Inbox: {counts[Effect.CANDIDATE]} to review, "
        f"{counts[Effect.CLEARED]} cleared away."
    )


def _show_change(paths: Paths, user: User, change: RuleChange) -> None:
    for text in change.before:
        user.tell(f"  - {text}")
    if change.effect is Effect.WITHDRAWN:
        user.tell(f"      {_REASONS[change.reason]}")
        return
    user.tell(f"  + {change.text}")
    facts = f"{scope_label(paths, change.scope)}, {count(change.sessions, 'session')}"
    user.tell(f'      {facts}: "{change.quote}"' if change.quote else f"      {facts}")
    if change.challenges:
        user.tell(f"      If you accept it in review, it replaces your rule: {change.challenges}")
