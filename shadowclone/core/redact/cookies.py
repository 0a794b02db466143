"""The value of any cookie, in a header, a command, code, a jar or a browser's tools."""

import re
from collections.abc import Iterator

from shadowclone.core.redact.values import Span, is_reference, looks_secret

_NAME = r"[\w.$%\[\]|~!#*+-]{1,100}+"
# A value may be quoted, and the quote that closes the whole header is not part of it.
_VALUE = r"""(?:\\?"[^\s"]++"|[^\s;"'`\\]|\\(?!["'nr])|(?<=[{:,\[])"[^"\n]{0,200}+")*+"""
_COOKIE = re.compile(rf"({_NAME})=({_VALUE})")
_BETWEEN = r"(?:;[ \t]?(?:[\w-]{1,20}+;[ \t]?){0,4}|, )"
_LIST = rf"(?P<list>{_NAME}={_VALUE}(?:{_BETWEEN}{_NAME}={_VALUE})*+)"
_QUOTE = r"""(?:[$bf]?\\{0,7}+["'`])?"""
_ATTRIBUTES = frozenset(
    "path domain expires max-age maxage samesite secure httponly priority name url".split()
)

_AFTER_THE_WORD = re.compile(
    rf"cookies?(?:[ _-]?(?:header|str(?:ing)?|value))?{_QUOTE}\]?"
    rf"(?:[ \t]*+(?:=>|[:=]|[,(](?=\s?\\?[\"'`])|is\b:?|are\b:?))?\s{{0,9}}+"
    rf"(?:```\w*+\n|< )?\[?{_QUOTE}(?<![\w-]){_LIST}",
    re.IGNORECASE,
)
_CURL_FLAG = re.compile(rf"(?<!\S)-[a-zA-Z]{{0,5}}b[ \t]*+{_QUOTE}{_LIST}")
_WITH_ATTRIBUTES = re.compile(
    rf"(?<![^\s\"'`])(?P<list>{_NAME}=[^\s;]{{1,4096}}+); ?"
    r"(?i:path=/|domain=|expires=|max-age=|samesite=|httponly|secure\b)"
)
_SET = re.compile(
    r"""cookie(?:s?\.(?:set|add|append|put)|_?jar\.set)?\(\s*+["'][^"'\n]{1,100}+["'],\s*+"""
    r"""(?:value ?= ?)?["']([^"'\n]++)|cookies\[["'][^"'\n]{1,100}+["']\] ?= ?["']([^"'\n]++)""",
    re.IGNORECASE,
)
_MAPPING = re.compile(
    r"""cookies(?:\\?["'])?(?:\s?[:=]|\.update\()\s?(?:\{|dict\()((?:[^{}()"]|"[^"\n]*+")*+)""",
    re.IGNORECASE,
)
_ENTRY = re.compile(r"""(?<![\w.-])([\w.-]++)\\?["']?\s?[:=]\s?(\\?["'])((?:(?!\2).)++)""")
_TOLD = re.compile(
    r"""cookie(?:[ _]value)?(?:\\?["'])?(?: is:?|[ \t]?[:=])\s{0,9}+\\?["'`]?([^\s"'`\\]++)""",
    re.IGNORECASE,
)
_GIVEN = re.compile(
    r"""(?:^Cookie: |COOKIE=)([\w%.-]++)\r?$|(?i:cookie)["']? ?[:=] ?["']([A-Za-z][\w%.-]*+)["']""",
    re.MULTILINE,
)
# Terminals turn tabs into spaces.
_GAP = r"(?:[ \t]++|\\t)"
_JAR_LINE = re.compile(
    rf"(?:TRUE|FALSE){_GAP}/[^\s\\]{{0,200}}+{_GAP}(?:TRUE|FALSE){_GAP}-?[\d.]{{1,20}}+{_GAP}"
    rf"[^\s\\]{{1,200}}+{_GAP}((?:[^\r\n\\]|\\(?![nr]))++)"
)
_BROWSER_ROW = re.compile(
    r"(?<!\S)(?:(?<=\t)([^\t\n]{1,4096}+)|(\S++))[ \t]++(?:localhost|[\w-]{0,63}+(?:\.[\w-]++)++)"
    r"[ \t]++/\S{0,200}+(?:[ \t]++(?:Session|\d{4}-\d\d-\d\d|\d++/\d|[A-Z][a-z]{2}, \d)|\t)"
)
_BROWSER_COLUMNS = re.compile(r"[ \t]/\S{0,200}+(?:\t|[ ]++[A-Z\d])")


def find(text: str) -> Iterator[Span]:
    lowered = text.lower()
    lists = [_WITH_ATTRIBUTES] if ";" in text and "=" in text else []
    lists += [_CURL_FLAG] if "curl" in lowered else []
    if "cookie" in lowered:
        lists.append(_AFTER_THE_WORD)
        yield from _in_code(text)
    for match in (each for pattern in lists for each in pattern.finditer(text)):
        for cookie in _COOKIE.finditer(text, *match.span("list")):
            if is_cookie_value(cookie[1], cookie[2]):
                yield cookie.span(2)
    if "TRUE" in text or "FALSE" in text:
        yield from (match.span(1) for match in _JAR_LINE.finditer(text))
    if _BROWSER_COLUMNS.search(text):
        yield from (match.span(match.lastindex or 0) for match in _BROWSER_ROW.finditer(text))


def _in_code(text: str) -> Iterator[Span]:
    for match in (*_SET.finditer(text), *_GIVEN.finditer(text)):
        if not is_reference(match[group := match.lastindex or 0]):
            yield match.span(group)
    for mapping in _MAPPING.finditer(text):
        for entry in _ENTRY.finditer(text, *mapping.span(1)):
            if is_cookie_value(entry[1], entry[3]):
                yield entry.span(3)
    for match in _TOLD.finditer(text):
        value = match[1]
        is_other = re.search(r"=[^=]|^[\^~{]|[(\[]", value) or not re.search(r"\d", value)
        if looks_secret(value) and not is_other:
            yield match.span(1)


def is_cookie_value(name: str, value: str) -> bool:
    return name.lower() not in _ATTRIBUTES and not is_reference(value.strip('"\\'))
