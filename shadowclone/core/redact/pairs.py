"""Secrets that stand next to their name with no sign between: in calls, tuples and markup."""

import re
from collections.abc import Iterator

from shadowclone.core.redact.secrecy import (
    Secrecy,
    is_secret,
    secrecy_of,
    secrecy_of_label,
    secret_at,
)
from shadowclone.core.redact.values import CONSTANT, VARIABLE, Span, describes_secret, looks_secret

_VALUE_LIMIT = 500

_QUOTED = re.compile(
    r"""(?P<bracket>[(\[{,])\s{0,40}+[b@:]?(?P<mark>\\?["'])(?P<first>[^\s"'\\]{1,100}+)(?P=mark)"""
    r"""(?=,\s{0,40}+[b@]?(?P<opening>\\?["'])(?P<second>(?:(?!(?P=opening)).){1,500}+)"""
    r"""(?:(?P=opening),?\s{0,40}+(?P<closing>[)\]}]))?)"""
)
_FALLBACK = re.compile(
    r"""(?:\.|["'])(?P<name>[A-Z][A-Z0-9_]{2,80}+)(?:["'][\])])?\s(?:\|\||\?[?:]|or)\s(?=["'])"""
)
_MARKUP = re.compile(
    # A plist or a table's row, and then an element that has its name as an attribute.
    r"<(?:key>|t[dh]>|dt>|string>(?=--))(?P<name>[^<]{2,100}+)</\w++>"
    r"(?:\s|\\[nrt]|<!--[^>]{0,200}+>){0,200}+"
    r"<(?:string|data|integer|td|dd)>\s*+(?P<body>[^<]++)"
    r"""|\s(?:[Nn]ame|[Kk]ey)=\\?["'](?P<attribute>[^"'\\]{2,100}+)\\?["'][^<>]{0,200}+(?<!/)>"""
    r"(?P<content>[^<>\n]++)</(?!(?:a|b|button|div|h\d|label|li|option|p|span|t[dh])>)"
)
# A form, or a table's cells, as they are copied from a page.
_LINE_BELOW = re.compile(
    r"^[ \t]*+(?P<name>\w[\w -]{1,40}+)\r?\n\s{0,9}+(?=(?P<value>\S{6,200}+)[ \t\r]*+$)",
    re.MULTILINE,
)
# Alone on a line, a name and one word are a setting, however plain the word.
_OWN_LINE = re.compile(
    r"^[ \t*-]*+(?P<name>\w{2,80}+) (?P<arrow>→ |-> )?(?P<value>\S{1,200}+)[ \t\r]*+$",
    re.MULTILINE,
)
_IDENTIFIER = re.compile(r"[A-Za-z_. -]++")


def find(text: str) -> Iterator[Span]:
    for match in _QUOTED.finditer(text):
        first, second = match["first"], match["second"]
        if _names_the_next(match) and is_secret(second, secrecy_of(first)):
            yield match.span("second")
        elif match["closing"] and match["bracket"] != "," and _names_the_last(first, second):
            yield match.span("first")
    for match in _FALLBACK.finditer(text):
        if span := secret_at(text, match.end(), secrecy_of_label(match["name"]), _VALUE_LIMIT)[0]:
            yield span
    for match in _MARKUP.finditer(text) if "</" in text else ():
        value = "body" if match["name"] else "content"
        if is_secret(match[value].strip(), secrecy_of_label(match["name"] or match["attribute"])):
            yield match.span(value)
    for match in _LINE_BELOW.finditer(text):
        if secrecy_of_label(match["name"].strip()) >= Secrecy.CERTAIN and _is_odd(match["value"]):
            yield match.span("value")
    for match in _OWN_LINE.finditer(text):
        if _is_setting(match) and is_secret(match["value"], secrecy_of_label(match["name"])):
            yield match.span("value")


def _is_setting(line: re.Match[str]) -> bool:
    if line["arrow"]:
        return True
    is_word = line["value"].isalnum() and not describes_secret(line["value"])
    return is_word and VARIABLE.fullmatch(line["name"]) is not None


def _names_the_next(match: re.Match[str]) -> bool:
    """Return whether the first string is a secret's name, and not one of a list of names."""
    name, value = match["first"], match["second"]
    if secrecy_of(name) < Secrecy.CERTAIN or not re.fullmatch(r"#?[\w.:/-]++", name):
        return False
    if name.startswith("--"):
        return not value.startswith("-")
    if match["bracket"] == "(":
        is_list = not match["closing"] and "_" in value and _IDENTIFIER.fullmatch(value)
        return not is_list and not (CONSTANT.fullmatch(name) and CONSTANT.fullmatch(value))
    if (
        not match["closing"]
        or CONSTANT.fullmatch(value)
        or not secrecy_of_label(name) > Secrecy.LIKELY
    ):
        return False
    is_row = match["bracket"] == "," and match["closing"] == ")" and "_" in name
    if CONSTANT.fullmatch(name) or (is_row and value.isalnum()):
        return not value.isupper() and secrecy_of(value) is Secrecy.NONE
    return looks_secret(value) and not _IDENTIFIER.fullmatch(value)


def _names_the_last(value: str, name: str) -> bool:
    is_named = secrecy_of_label(name) >= Secrecy.CERTAIN and " " not in name
    return is_named and _is_odd(value) and "_" in name


def _is_odd(value: str) -> bool:
    is_code = CONSTANT.fullmatch(value) or not value[0].isalnum() or re.search(r"[=(:]", value)
    return looks_secret(value) and not is_code and re.search(r"[\d!]", value) is not None
