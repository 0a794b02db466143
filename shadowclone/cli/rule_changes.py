"""Tells the user of every change to a rule, and of the way back."""

from collections.abc import Iterator, Mapping

from shadowclone.admin.rule_changes import RuleChange, Untold, take_untold
from shadowclone.cli.terminal import say
from shadowclone.core.config.paths import Paths
from shadowclone.core.labels import count, scope_label
from shadowclone.core.redact.secrets import redact, redact_declared_rule
from shadowclone.core.text import one_line
from shadowclone.core.workspace import Workspace
from shadowclone.learn.curation.catching_up import (
    FIRST_SIGHT,
    HAND_EDIT,
    IMPORT,
    RESTORATION,
    UPGRADE,
)
from shadowclone.models.rules import Provenance, Status
from shadowclone.profile.guard_lines import patterns_of
from shadowclone.profile.trigger_lines import moments_of

_ADDITIONS_SHOWN = 20
_CONFLICTS_SHOWN = 10
_INDENT = " " * 4


def tell_changes(
    workspace: Workspace, headlines: Mapping[str, str] | None = None, is_result: bool = True
) -> None:
    """Print each change that has not been told yet.

    `headlines` are the command's own words for the rules that it was about, by id. Unless this
    `is_result` of the command, it goes to stderr, without the words of any rule that is hidden.
    """
    waiting, fresh = dict(headlines or {}), set[str]()
    guarded = set[str]()
    for revision in take_untold(workspace):
        for line in _lines(workspace.paths, revision, waiting, is_result):
            say(line, err=not is_result)
        if revision.summary not in (UPGRADE, FIRST_SIGHT):
            fresh.update(each.id for each in revision.changes if each.may_conflict)
            guarded.update(each.id for each in revision.changes if each.has_new_guard)
    for line in waiting.values():
        say(line)
    if fresh or guarded:
        _tell_of_conflicts(workspace, fresh, guarded, err=not is_result)


def _tell_of_conflicts(workspace: Workspace, fresh: set[str], guarded: set[str], err: bool) -> None:
    # Late, since most commands add no rule.
    from shadowclone.admin.conflicts import Kind, conflicts_of

    found = conflicts_of(workspace, fresh | guarded, workspace.paths.expand("."))
    found = [each for each in found if each.kind == Kind.GUARD or fresh.intersection(each.rule_ids)]
    for each in found[:_CONFLICTS_SHOWN]:
        say(each.detail, bold=not each.stands, err=err)
        if each.fix and not each.stands:
            say(f"{_INDENT}To mend that: {each.fix}", err=err)
    if len(found) > _CONFLICTS_SHOWN:
        say(f"And {len(found) - _CONFLICTS_SHOWN:,} more. See: shadowclone doctor", err=err)


def _lines(
    paths: Paths, revision: Untold, headlines: dict[str, str], is_result: bool
) -> Iterator[str]:
    summary, changes = revision.summary, revision.changes
    for file in revision.refilled if RESTORATION in summary else ():
        yield (
            f"{paths.shorten(file)} was emptied or lost. That looks like an accident, so it has "
            "its rules again. To drop them, delete the file or use: shadowclone rules reject"
        )
    title = _title(paths, revision)
    if summary in (FIRST_SIGHT, IMPORT):
        changes = [each for each in changes if each.before]  # The user knows of the rest.
    added = [each.id for each in changes if each.before is None and each.is_active]
    skipped = set(added[_ADDITIONS_SHOWN:]) if summary != UPGRADE else set()
    lines: list[str] = []
    for each in sorted(changes, key=lambda each: each.id not in headlines):
        headline = "" if title else headlines.pop(each.id, "")
        if each.id not in skipped:
            lines += _change_lines(paths, each, summary, headline, is_result)
    if skipped:
        lines.append(f"And {count(len(skipped), 'more rule')}. See: shadowclone rules")
    lines += [each.described(paths) for each in revision.omitted]
    yield from [title, *(f"  {line}" for line in lines)] if title and lines else lines
    rejected = " ".join(each.id for each in changes if each.is_rejection)
    if title and rejected:
        yield f"To bring back what was rejected: shadowclone rules accept {rejected}"
    if summary == UPGRADE and any(each.was_active and not each.is_active for each in changes):
        yield "If one of those was a rule after all: shadowclone rules accept ID"
    if summary.startswith(HAND_EDIT) and any(each.before for each in changes):
        yield f"To undo the whole edit: shadowclone undo {revision.id}"


def _title(paths: Paths, revision: Untold) -> str:
    if revision.summary.startswith(HAND_EDIT):
        top = paths.profile.resolve()
        edited = (e.relative_to(top) if e.is_relative_to(top) else e.name for e in revision.files)
        return f"Your edit of {', '.join(map(str, edited))} is revision {revision.id}:"
    return {
        UPGRADE: "Your profile is now read as Markdown, and holds your guards. What has changed:",
        FIRST_SIGHT: "Read from your profile:",
    }.get(revision.summary, "")


def _change_lines(
    paths: Paths, change: RuleChange, summary: str, headline: str, is_result: bool
) -> Iterator[str]:
    before, after = change.before, change.after
    if change.is_hidden and not change.is_active:
        text = f": {_text(before or after)}" if is_result else "."
        if change.was_active:
            yield f"Set aside {change.id}, since it comes from what may no longer be read{text}"
        return
    if headline:
        yield headline
    elif verb := _verb(change, summary):
        yield f"{verb} {change.id} ({scope_label(paths, after['scope'])}): {_text(after)}"
    elif not change.is_active:
        return
    if before and before["text"] != after["text"]:
        yield f"{_INDENT}It was: {_text(before)}"
    if before and before["scope"] != after["scope"]:
        yield f"{_INDENT}It was in {scope_label(paths, before['scope'])}."
    if change.was_active and not change.is_active and after.get("contradicts"):
        keep = f"shadowclone rules accept {change.id}"
        yield f"{_INDENT}{after['contradicts']} takes its place. To keep both: {keep}"
    is_shown = bool(headline)
    for line in (*_guard_lines(change, summary, is_shown), *_trigger_lines(change, is_shown)):
        yield _INDENT + redact(line)


def _verb(change: RuleChange, summary: str) -> str:
    before, after = change.before, change.after
    if change.is_rejection:
        return "Rejected"
    if not change.is_active:
        if summary == UPGRADE and change.was_active and not after.get("contradicts"):
            return "No longer delivered:"
        if before and before["status"] == after["status"]:
            is_changed = any(before[name] != after[name] for name in ("text", "scope"))
            return "Still rejected:" * (is_changed and after["status"] == Status.REJECTED)
        return "Retired" if after["status"] == Status.RETIRED else "Back in the inbox:"
    if before is None or not change.was_active:
        return "Added" if before is None else "Made active"
    if before["text"] != after["text"]:
        return "Now delivered as" if summary == UPGRADE else "Reworded"
    if before["scope"] != after["scope"]:
        return "Moved"
    if before.get("guard") == after.get("guard"):
        return "Changed the trigger of" * (before.get("trigger") != after.get("trigger"))
    return "Kept" if summary == UPGRADE else "Changed the guard of"


def _guard_lines(change: RuleChange, summary: str, is_shown: bool) -> Iterator[str]:
    old, new = (change.before or {}).get("guard"), change.after.get("guard")
    now = new and f"({new['mode']}{', paused' * new['paused']}): {'; '.join(patterns_of(new))}"
    if not change.is_active:
        if (guard := old or new) and change.was_active:
            yield f"Its guard no longer acts: {'; '.join(patterns_of(guard))}"
    elif old and not new:
        yield f"Its guard is off. It was ({old['mode']}): {'; '.join(patterns_of(old))}"
    elif new and new != old:
        if not is_shown:
            yield f"Its guard is {'now in the file' if summary == UPGRADE else 'on'} {now}"
        if lost := [each for each in patterns_of(old or new) if each not in patterns_of(new)]:
            yield f"No longer guarded: {'; '.join(lost)}"
        if old and old["mode"] != new["mode"]:
            yield f"Its mode was {old['mode']}."
    elif new and not change.was_active:
        yield f"Its guard is back {now}"
    elif new and change.before and change.before["text"] != change.after["text"]:
        yield f"Its guard stays {'as it was' if new['paused'] else 'on'} {now}"
        yield f"If that no longer fits: shadowclone guard off {change.id}"


def _trigger_lines(change: RuleChange, is_shown: bool) -> Iterator[str]:
    old, new = (change.before or {}).get("trigger"), change.after.get("trigger")
    if not change.is_active:
        return
    if new != old:
        if not is_shown:
            yield f"It waits: {moments_of(new)}" if new else "It is given from the start again."
        if old:
            yield f"It waited: {moments_of(old)}"
    elif new and not change.was_active:
        yield f"It waits again: {moments_of(new)}"
    elif new and change.before and change.before["text"] != change.after["text"]:
        yield f"It still waits: {moments_of(new)}"
        yield f"If that no longer fits: shadowclone rules when {change.id} --always"


def _text(state: dict[str, str]) -> str:
    is_own = state["provenance"] == Provenance.DECLARED
    return one_line((redact_declared_rule if is_own else redact)(state["text"]))
