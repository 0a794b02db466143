"""Secrets under a YAML heading that marks all its entries as secret, whatever their names."""

import re
from collections.abc import Iterator

from shadowclone.core.redact.cookies import is_cookie_value
from shadowclone.core.redact.values import Span, is_reference

_BLOCK = re.compile(
    r"^(?P<indent>[ \t]*+)(?:(?P<data>data|stringData)|(?P<cookies>cookies)|\w{0,40}?passwords):"
    r"[ \t\r]*+(?P<entries>(?:\n(?P=indent)(?:[ \t]|- )[^\n]*+)++)",
    re.MULTILINE,
)
_ENTRY = re.compile(
    r"^[ \t]*+(?:(?:- )?(?P<name>[\w.-]{1,100}+): |- (?![\w.-]{1,100}+:\s))"
    r"[ \t]*+(?P<value>[^\r\n]++)",
    re.MULTILINE,
)


def find(text: str) -> Iterator[Span]:
    is_manifest = "kind: Secret" in text
    if not (is_manifest or "cookies:" in text or "passwords:" in text):
        return
    for block in (each for each in _BLOCK.finditer(text) if is_manifest or not each["data"]):
        for entry in _ENTRY.finditer(text, *block.span("entries")):
            name, value = entry["name"], entry["value"].strip("\"' ")
            if block["cookies"] and not (name and is_cookie_value(name, value)):
                continue
            if not is_reference(value):
                yield entry.span("value")
