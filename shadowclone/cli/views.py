"""How rules and the mirror are shown, as text and as JSON."""

from dataclasses import asdict
from typing import Any

from shadowclone.cli.terminal import day, say, warn
from shadowclone.core.config.consent import AGENT_COMMANDS, SHELL
from shadowclone.core.config.paths import Paths
from shadowclone.core.labels import count, scope_label
from shadowclone.core.scope import names
from shadowclone.core.text import one_line
from shadowclone.core.workspace import Workspace
from shadowclone.deliver.installs.records import read_installs
from shadowclone.learn.authorship.asides import Reason
from shadowclone.learn.mirror import Mirror
from shadowclone.learn.rules.evidence import Witness, witnesses
from shadowclone.learn.rules.inbox import best_of_each_scope
from shadowclone.models.rules import Evidence, Opinion, Provenance, Rule, Status
from shadowclone.profile.language.triggers import trigger_of
from shadowclone.profile.trigger_lines import moments_of
from shadowclone.transcripts.index.views import Totals

_RULES_SHOWN = 20
_SCOPES_SHOWN = 3
_WITHDRAWN = "Withdrawn, since your own words do not bear them out. To keep one: rules accept ID"
_QUOTE_WIDTH = 110
REASONS = {
    Reason.SCHEDULED: "scheduled task",
    Reason.HEADLESS: "headless run",
    Reason.NOTICE: "notice",
    Reason.PLAN: "agent's plan",
    Reason.AGENT: "agent's own text",
    Reason.WRAPPER: "wrapper prompt",
    Reason.RECURRING: "recurring block",
    Reason.MARKUP: "tagged block",
    Reason.CODE: "code block",
    Reason.LOG: "log",
    Reason.DIFF: "diff",
    Reason.REVIEW: "review",
    Reason.DOCUMENT: "document",
    Reason.QUOTATION: "quotation",
}


def rule_json(rule: Rule) -> dict[str, Any]:
    keys = ("id", "text", "status", "scope", "provenance", "sessions", "contradicts")
    said = trigger_of(rule.text)
    timing = {"trigger": rule.trigger or (said and said.spec), "waits": bool(rule.trigger)}
    return {key: getattr(rule, key) for key in keys} | timing


def mirror_json(mirror: Mirror) -> dict[str, Any]:
    totals = asdict(mirror.totals)
    del totals["damaged_files"]
    return {
        **totals,
        "unreadable_files": mirror.unreadable_files,
        "active_rules": len(mirror.active),
        "candidates": len(mirror.candidates),
        "activated": [rule_json(rule) for rule in mirror.activated],
        "retired": [rule_json(rule) for rule in mirror.retired],
        "withdrawn": [rule_json(rule) for rule in mirror.withdrawn],
        "reworded": [rule_json(rule) for rule in mirror.reworded],
    }


def origin_of(paths: Paths, rule: Rule) -> str:
    """Return where a rule came from, if that was neither the user's hand nor a transcript here."""
    if rule.imported_from:
        return f"imported from {paths.shorten(rule.imported_from)}"
    if rule.received:
        return "synced"
    return "proposed by an agent" * rule.proposed


def show_rule(paths: Paths, rule: Rule, with_scope: bool = True) -> None:
    say(f"  {rule.id}  {rule.text}".replace("\n", "\n" + " " * 12))
    facts = [*[scope_label(paths, rule.scope)] * with_scope, rule.provenance]
    if rule.guard and rule.status == Status.ACTIVE:
        facts.append(f"guard: {'paused' if rule.guard['paused'] else rule.guard['mode']}")
    if origin := origin_of(paths, rule):
        facts.append(origin)
    if rule.sessions:
        facts.append(count(rule.sessions, "session"))
    if rule.contradicts:
        verb = "replaced by" if rule.status == Status.RETIRED else "would replace"
        verb = "merged into" if rule.opinion == Opinion.MERGED else verb
        facts.append(f"{verb} {rule.contradicts}")
    elif rule.status == Status.RETIRED:
        facts.append("withdrawn")
    say(f"            {', '.join(facts)}", dim=True)
    if rule.trigger and rule.status == Status.ACTIVE:
        say(f"            waits for its moment: {moments_of(rule.trigger)}", dim=True)


def show_rules(paths: Paths, title: str, rules: list[Rule], limit: int | None) -> None:
    if rules:
        say(f"\n{title}", bold=True)
        for rule in rules[:limit]:
            show_rule(paths, rule)
        if limit is not None and len(rules) > limit:
            say(f"  and {len(rules) - limit:,} more", dim=True)


def show_by_scope(paths: Paths, rules: list[Rule]) -> None:
    """Show rules under their scopes, widest first. Within a status they keep their order."""
    groups: dict[tuple[str, str], list[Rule]] = {}
    for rule in sorted(
        rules, key=lambda r: (r.scope != names.GLOBAL, names.is_local(r.scope), r.scope)
    ):
        groups.setdefault((rule.scope, rule.status), []).append(rule)
    for (scope, status), group in groups.items():
        kind = "waiting for review" if status == Status.CANDIDATE else status
        say(f"\n{scope_label(paths, scope)}: {len(group):,} {kind}", bold=True)
        for rule in group:
            show_rule(paths, rule, with_scope=False)


def show_quotes(paths: Paths, said: list[Witness], limit: int | None) -> None:
    quoted = [witness for witness in said if witness.evidence.quote]
    shown = quoted if limit is None or len(quoted) <= limit else [quoted[0], *quoted[1 - limit :]]
    for witness in shown:
        origin = f"{witness.source}, {scope_label(paths, witness.place.scope)}"
        say(f'  {day(witness.evidence.at)}  "{witness.evidence.quote}"  ({origin})')
    if len(said) > len(shown):
        say(f"  and {count(len(said) - len(shown), 'more time')}", dim=True)


def show_mirror(workspace: Workspace, mirror: Mirror) -> None:
    totals = mirror.totals
    read = [count(totals.sessions, "session"), count(totals.prompts, "prompt")]
    if AGENT_COMMANDS in workspace.consent.sources:
        read.append(count(totals.commands, "agent command"))
    if SHELL in workspace.consent.sources:
        read.append(count(totals.history_entries, "shell history entry", "shell history entries"))
    say(f"Your history: {', '.join(read)}.", bold=True)
    _show_set_aside(totals)
    show_held_back(totals.held_back)
    if totals.steering:
        rate = (
            f" ({100 * totals.steering / totals.composed_prompts:.0f} per 100 prompts)"
            if totals.composed_prompts
            else ""
        )
        say(f"You steered your agents {count(totals.steering, 'time')}{rate}:")
        kinds = {
            "preference": totals.preferences,
            "correction": totals.corrections,
            "interruption": totals.interruptions,
            "refusal": totals.denials,
        }
        say(", ".join(count(number, kind) for kind, number in kinds.items()) + ".")
    _show_briefly(workspace.paths, "Now active", mirror.activated)
    _show_briefly(workspace.paths, "Reworded or moved, after what you said since", mirror.reworded)
    _show_briefly(workspace.paths, "What you repeat most", mirror.repeated)
    merged = [rule for rule in mirror.retired if rule.opinion == Opinion.MERGED]
    retired = [rule for rule in mirror.retired if rule not in merged]
    show_rules(workspace.paths, "Retired, since you said otherwise later", retired, _RULES_SHOWN)
    show_rules(workspace.paths, _WITHDRAWN, mirror.withdrawn, None)
    _show_inbox(workspace, mirror.candidates)
    active, waiting = len(mirror.active), len(mirror.candidates)
    say(f"\n{count(active, 'active rule')} ({len(mirror.activated)} new), {waiting:,} waiting.")


def _show_set_aside(totals: Totals) -> None:
    kinds = ", ".join(count(n, REASONS[Reason(reason)]) for reason, n in totals.set_aside.items())
    parts = [f"{count(sum(totals.set_aside.values()), 'message')} ({kinds})"] if kinds else []
    if totals.partly_set_aside:
        parts.append(f"parts of {count(totals.partly_set_aside, 'message')}")
    if parts:
        say(f"Set aside as not your own words: {', and '.join(parts)}.")


def _show_briefly(paths: Paths, title: str, rules: list[Rule]) -> None:
    if rules:
        say(f"\n{title}", bold=True)
    for rule in rules[:_RULES_SHOWN]:
        sessions = f"{rule.sessions:>3} session{' ' if rule.sessions == 1 else 's'}"
        kind = "a habit, " if rule.provenance == Provenance.HABIT else ""
        where = scope_label(paths, rule.scope)
        say(f"  {rule.id} {sessions}  {one_line(rule.text)}  ({kind}{where})")
    if len(rules) > _RULES_SHOWN:
        say(f"  and {len(rules) - _RULES_SHOWN:,} more: shadowclone rules", dim=True)


def _show_inbox(workspace: Workspace, candidates: list[Rule]) -> None:
    best = best_of_each_scope(candidates)
    for scope, rules in list(best.items())[:_SCOPES_SHOWN]:
        say(f"\nWaiting for your review in {scope_label(workspace.paths, scope)}", bold=True)
        with workspace.database.read() as session:
            said = witnesses(session, Evidence.rule_id.in_([rule.id for rule in rules]))
        for rule in rules:
            quotes = [w.evidence.quote or "" for w in said if w.evidence.rule_id == rule.id]
            other = next((each for each in reversed(quotes) if each not in (rule.text, "")), None)
            facts = origin_of(workspace.paths, rule) or count(rule.sessions, "session")
            quote = f': "{_shortened(other)}"' if other else ""
            say(f"  {rule.id}  {rule.text}")
            say(f"            {facts}{quote}", dim=True)
    if len(best) > _SCOPES_SHOWN:
        say(f"  and more in {count(len(best) - _SCOPES_SHOWN, 'other scope')}", dim=True)


def _shortened(quote: str) -> str:
    return quote if len(quote) <= _QUOTE_WIDTH else f"{quote[: _QUOTE_WIDTH - 3]}..."


def warn_of_gaps(mirror: Mirror) -> None:
    if mirror.totals.skipped_lines:
        warn(f"Skipped {count(mirror.totals.skipped_lines, 'line')}: corrupt, or over 64 MB.")
    if mirror.unreadable_files:
        warn(f"Skipped {count(mirror.unreadable_files, 'file')}: busy, unreadable or damaged.")


def show_held_back(sessions: int) -> None:
    if sessions:
        say(
            f"Held back: {count(sessions, 'session')} that cannot be placed and so may be "
            "excluded. See: shadowclone sources held"
        )


def needs_review(mirror: Mirror) -> bool:
    return bool(mirror.candidates) or any(names.is_unknown(rule.scope) for rule in mirror.active)


def next_command(paths: Paths, mirror: Mirror) -> str:
    if mirror.has_amendments:
        return "shadowclone learn --deep   (a model's changes wait for your answer)"
    if needs_review(mirror):
        return "shadowclone review"
    if mirror.active:
        return "shadowclone rules" if read_installs(paths) else "shadowclone install"
    if mirror.totals.held_back:
        return "shadowclone sources held"
    if not (mirror.totals.prompts or mirror.totals.history_entries):
        return "shadowclone sources   (no prompts were found where it looked)"
    return 'shadowclone remember "a rule of your own"'
