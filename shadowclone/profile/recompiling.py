"""Compiles bullets into rules that are safe to hand to an agent."""

import re
from itertools import groupby, takewhile

from shadowclone.core.config.paths import Paths
from shadowclone.core.text import escape_code, escape_prose, printable
from shadowclone.core.user_files import decode
from shadowclone.profile.blocks import Block, code_lines, strict_blocks
from shadowclone.profile.compiled import CompiledProfile, CompiledRule
from shadowclone.profile.guard_lines import LEAD_INS, GuardSpec
from shadowclone.profile.ids import id_for
from shadowclone.profile.layout import file_of
from shadowclone.profile.outline import read_outline
from shadowclone.profile.trigger_lines import TriggerSpec, condition_in_words


def compile_changed(
    paths: Paths, compiled: CompiledProfile, scope: str, content: bytes
) -> list[CompiledRule]:
    """Compile a file that no command has seen. A rule that stands as it did keeps its rank."""
    path = file_of(paths.profile, scope)
    text = decode(path, content)
    if not compiled.exists and any(each.exists() for each in paths.superseded):
        from shadowclone.profile.first_release import released_rules

        return [with_text(rule, rule.text) for rule in released_rules(paths, scope, text)]
    earlier = {rule.checksum or id_for("", rule.text): rule for rule in compiled.stored(scope)}
    rules = []
    for bullet in read_outline(path, text).bullets:
        if rule := earlier.get(id_for("", bullet.text)):
            rule = rule if compiled.is_of_this_gate else with_text(rule, bullet.text)
            rule = rule if rule.trigger == bullet.trigger else rule._replace(passages=())
        else:
            # With nothing to compare with, a learned rule may not have been placed where it is.
            is_learned = not compiled.exists and bullet.provenance not in (None, "declared")
            rule = CompiledRule(bullet.id or id_for(scope, bullet.text), "", scope)
            rule = with_text(rule, bullet.text)._replace(is_placed=not is_learned)
        rules.append(with_trigger(with_guard(rule, bullet.guard), bullet.trigger))
    return rules


def redacted_again(rule: CompiledRule) -> CompiledRule:
    """Return a compiled rule without the secrets that the present gate finds in it."""
    again = with_text(rule, rule.text)
    return again._replace(checksum=rule.checksum or again.checksum)


def with_text(rule: CompiledRule, written: str, is_cleared: bool = False) -> CompiledRule:
    """Give a rule its text from the profile, redacted unless the gate has cleared it."""
    text = written
    if not is_cleared:
        # Imported late, since compiling the gate's patterns is slow.
        from shadowclone.core.redact.secrets import redact, redact_declared_rule

        text = redact(written) if rule.is_learned else redact_declared_rule(written)
    escaped = _as_body(text)
    checksum = id_for("", written) if text != written else ""
    rule = rule._replace(text=text, checksum=checksum, escaped="" if escaped == text else escaped)
    return with_trigger(rule._replace(trigger=None, timed=()), rule.trigger)


def with_guard(rule: CompiledRule, guard: GuardSpec | None) -> CompiledRule:
    """Give a rule its guard, without any secret: an agent is told what a guard requires."""
    if guard is None or guard == rule.guard:
        return rule._replace(guard=guard)
    screened = guard.copy()
    for kind in (each for each in LEAD_INS if each in guard):
        screened[kind] = list(map(_without_secrets, guard[kind]))
    return rule._replace(guard=screened)


def _without_secrets(pattern: str) -> str:
    """Return a pattern with a wildcard for each secret, and without a variable that sets one."""
    from shadowclone.core.redact.secrets import PLACEHOLDER, redact_declared_rule  # It is slow.

    if (redacted := redact_declared_rule(pattern)) == pattern:
        return pattern
    settings = list(takewhile(re.compile(r"\w+=").match, words := redacted.split()))[
        : len(words) - 1
    ]
    kept = [each for each in settings if PLACEHOLDER not in each]
    return " ".join([*kept, *words[len(settings) :]]).replace(PLACEHOLDER, "*")


def with_trigger(rule: CompiledRule, trigger: TriggerSpec | None) -> CompiledRule:
    """Give a rule its trigger, and the text that names it."""
    if trigger == rule.trigger:
        return rule
    from shadowclone.profile.language.triggers import trigger_of

    if trigger is None or ((said := trigger_of(rule.text)) and said.spec == trigger):
        return rule._replace(trigger=trigger, timed=())
    from shadowclone.core.redact.secrets import redact_declared_rule  # Late, since it is slow.

    condition = redact_declared_rule(condition_in_words(trigger))
    is_block = "\n" in rule.text and re.match(r"```|~~~|(?:[-+*]|\d+[.)]) |>", rule.text)
    text = f"{condition.rstrip()}\n{rule.text}" if is_block else condition + rule.text
    return rule._replace(trigger=trigger, timed=(text, _as_body(text)))


def _as_body(text: str) -> str:
    """Return a text as the body of a bullet, in which no agent will load a file or see a tag."""
    first, *rest = (printable(line, keep="\t") for line in text.split("\n"))
    if not rest and not re.match("```|~~~", first):
        return escape_prose(first)
    lines = [f"- {first}", *(line and f"  {line}" for line in rest)]
    code = code_lines(Block("document", 0, len(lines), children=strict_blocks(lines)))
    runs = groupby(enumerate(lines), lambda each: each[0] in code)
    pieces = (
        (escape_code if is_code else escape_prose)("\n".join(line for _, line in run))
        for is_code, run in runs
    )
    return "\n".join(pieces).removeprefix("- ")
