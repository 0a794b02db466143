"""Reads from the agent's commands after a request what was run, and ahead of which act."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from tree_sitter import Node

from shadowclone.core.shell_parser import parse, text_of
from shadowclone.learn.habits.asks import UNNAMED
from shadowclone.learn.habits.practices import practices
from shadowclone.learn.habits.steps import tool_topic
from shadowclone.profile.language.triggers import OCCASIONS

_LONGEST = 2000
_MOST_WORDS = 4
# Only bare words are kept, so that no path, address or value gets into a rule.
_BARE_WORD = re.compile(r"[a-z][a-z0-9:_-]{0,30}")
_SCRIPT = re.compile(r"(?:\./)?(?:[\w.-]+/){0,2}[a-z][\w.-]{0,30}")
_ONLY_LOOKS = frozenset(
    "cd ls cat head tail grep rg find sed awk echo pwd wc git gh which sleep sort tee test mkdir "
    "rm cp mv touch export source true diff jq xargs printf cut tr".split()
)


class CommandSeen(NamedTuple):
    """The command with which the agent did a step, and the occasion that followed."""

    command: str | None
    occasion: str | None


def seen_after(topic: str, commands: Sequence[str]) -> CommandSeen:
    """Return the command that performed the topic, and the occasion that came next, if any.

    `commands` are those that the agent ran next, in order.
    """
    practice = practices().get(topic)
    runs = practice.runs if practice else "." if topic == UNNAMED else ""
    command = None
    for each in (bare for line in commands for bare in _bare_commands(line)):
        for name, occasion in OCCASIONS.items():
            if occasion.command and each.startswith(occasion.command):
                return CommandSeen(command, name)
        if runs and not command and each.split()[0] not in _ONLY_LOOKS and re.search(runs, each):
            command = each
    return CommandSeen(command, None)


@lru_cache(maxsize=1000)
def topic_run_by(command: str) -> str:
    """Return the first practice that the command performs, or else the step of running it."""
    performed = (p.name for p in practices().values() if p.runs and re.search(p.runs, command))
    return next(performed, None) or tool_topic(command.split())


def _bare_commands(line: str) -> Iterator[str]:
    waiting: list[Node] = [parse(line[:_LONGEST].encode(errors="replace"))]
    while waiting:
        node = waiting.pop()
        if node.type != "command":
            waiting += reversed(node.named_children)
        elif _SCRIPT.fullmatch(name := text_of(node.child_by_field_name("name"))):
            words = [name]
            for argument in map(text_of, node.children_by_field_name("argument")):
                is_module = argument == "-m" and name.startswith("python")
                if len(words) == _MOST_WORDS or not (_BARE_WORD.fullmatch(argument) or is_module):
                    break
                words.append(argument)
            yield " ".join(words)
