"""Passwords among the arguments of a call that logs in or sets one."""

import re
from collections.abc import Iterator

from shadowclone.core.redact.secrecy import Secrecy, is_secret, secrecy_of, words_in
from shadowclone.core.redact.values import Span, looks_secret

_CALL = re.compile(r"(?<!\w)(?P<name>\w{3,60}+)(?: ?= ?)?\((?P<arguments>[^()\n]{3,300}+)")
_LITERAL = re.compile(r""""([^"]*+)"|'([^']*+)'""")
_LOGS_IN = frozenset(
    "auth authenticate authentication credential credentials login logon connect connection "
    "mysqli pdo bind".split()
)
_SETS = frozenset({"set", "with", "use"})
# Users, hosts, files and character sets stand among the same arguments.
_OTHER = re.compile(r"(?i)\S+@\S+\.[a-z]++|[\w.-]++:\S*+|[\w./-]+\.\w{1,5}|utf.*+")


def find(text: str) -> Iterator[Span]:
    for call in _CALL.finditer(text) if "(" in text else ():
        name, words = call["name"], words_in(call["name"])
        sets = bool(words) and words[0] in _SETS and secrecy_of(name) >= Secrecy.CERTAIN
        if not sets and _LOGS_IN.isdisjoint(words):
            continue
        start, end = call.span("arguments")
        for literal in _LITERAL.finditer(text, start, end):
            value = literal[group := literal.lastindex or 0]
            is_later = "," in text[start : literal.start()]
            if is_secret(value, Secrecy.CERTAIN) if sets else is_later and _is_password(value):
                yield literal.span(group)


def _is_password(value: str) -> bool:
    return looks_secret(value) and not _OTHER.fullmatch(value)
