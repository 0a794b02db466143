"""Decides whether a rule can leave this machine, and in which words."""

import os
import re
from typing import NamedTuple

from shadowclone.core.config.paths import Paths
from shadowclone.core.redact.secrets import redact, redact_declared_rule
from shadowclone.models.rules import Provenance, Rule
from shadowclone.profile.guard_lines import GuardSpec, patterns_of
from shadowclone.profile.trigger_lines import TriggerSpec, patterns_in

SECRET, MACHINE_PATH = "it seems to hold a secret", "it names a path on this machine"

# What may stand right before a path: an option such as -I, or the marks of emphasis.
_LEAD = re.compile(r"(?<![\w/.*-])(?:--?[A-Za-z]+(?=/)|([*_]{1,3})(?=/[^\s*]{1,300}(?<!/)\1))")
_PLACEHOLDER = re.compile(r"<[\w -]+>(?=/)")
_PATH = re.compile(r"(?:(?<![\w.~*/)}\]-])|(?<=file://))/[\w.@+-]+(?:/[\w.@+-]+)+")
_OF_A_MACHINE = re.compile(
    r"(?<![\w.~*)}\]-])/(?:(?:(?:var|usr|export|data|nfs|net)/)?home|Users|root|mnt|media|Volumes|srv|opt"
    r"|private|var/folders|run/(?:user|media))/\w"
    r"|\b[A-Za-z]:(?:\\|/(?!/))\w|\\\\[\w.$-]+\\\w"
)
# These are the same on every machine, and say nothing of this one.
_OF_THE_SYSTEM = ("bin", "sbin", "usr", "etc", "dev", "proc", "sys", "lib", "var")


class Portable(NamedTuple):
    """A rule's words as another machine may see them."""

    text: str
    guard: GuardSpec | None
    trigger: TriggerSpec | None
    obstacle: str
    """Why it cannot leave. Empty if it can."""


def portable(paths: Paths, rule: Rule, guard: GuardSpec | None) -> Portable:
    """Return the rule with that guard, and with `~` for the home folder in its text."""
    text, obstacle = _without_home(paths, rule.text), ""
    if holds_secret(text, rule.provenance, guard, rule.trigger):
        obstacle = SECRET
    elif any(map(_names_machine, [text, *_patterns(guard, rule.trigger)])):
        obstacle = MACHINE_PATH
    return Portable(text, guard, rule.trigger, obstacle)


def holds_secret(
    text: str, provenance: str, guard: GuardSpec | None, trigger: TriggerSpec | None
) -> bool:
    gate = redact_declared_rule if provenance == Provenance.DECLARED else redact
    return gate(text) != text or any(
        redact_declared_rule(e) != e for e in _patterns(guard, trigger)
    )


def _patterns(guard: GuardSpec | None, trigger: TriggerSpec | None) -> list[str]:
    return [*(patterns_of(guard) if guard else ()), *patterns_in(trigger)]


def _without_home(paths: Paths, text: str) -> str:
    if "/" not in text:
        return text
    for home in {str(paths.home), os.path.realpath(paths.home)} - {"/"}:
        text = re.sub(rf"(?<![\w./~-]){re.escape(home)}(?![\w-]|\.\w)", "~", text)
    return text


def _names_machine(text: str) -> bool:
    """Return whether the text holds an absolute path. A route such as `/api/users` is none."""
    text = _LEAD.sub(" ", _PLACEHOLDER.sub("name", text))
    starts = (found.split("/")[1:3] for found in _PATH.findall(text))
    return bool(_OF_A_MACHINE.search(text)) or any(
        top not in _OF_THE_SYSTEM and os.path.lexists(f"/{top}/{below.rstrip('.')}")
        for top, below in starts
    )
