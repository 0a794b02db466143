"""Secrets in records that hold a name and a value as two fields, in any order and any syntax.

People paste these cut off, or escaped inside a string, so no parser can read them.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from shadowclone.core.redact.secrecy import Secrecy, is_secret, secrecy_of_label
from shadowclone.core.redact.values import YAML_BLOCK, Span, value_at

_FARTHEST_FIELD = 600
_FARTHEST_MENTION = 120

# As in ParameterKey, meta_value and param-name.
_PREFIX = r"(?!min|max|has|valid|allowed)[a-z_-]{0,24}?"
_NAMES = (
    rf"{_PREFIX}(?:name|key)|name raw|label|id|variable|field|property|setting|param|title|path|k"
)
_VALUES = rf"{_PREFIX}values?|val|default|content(?: raw)?|data|v"
_FLAGS = r"type|sensitive|noecho|(?:is_?)?secret|masked"
_OF_COOKIES = r"http_?only|same_?site|host_?only|expirationdate|storeid|host raw|domain"
_KEY = (
    rf"(?:(?P<name>{_NAMES})|(?P<value>{_VALUES})|(?P<flag>{_FLAGS})|(?P<cookie>{_OF_COOKIES})"
    r"|ttl|secure|expires)"
)
_PART = re.compile(
    r"(?P<open>[{(])|(?P<close>[})])"
    r"|(?P<item>(?:[\r\n]|\\n)(?P<indent>[ \t]*+)- )"
    r"|(?P<gap>\n[ \t\r]*+(?=\n)|&&|</[\w:-]{1,60}+>(?=\s{0,80}+</))"
    r"|(?P<tag><(?!value|name)[\w:-]{1,60}+(?=\s)|/>)"
    rf"|(?:(?P<element><)|(?P<option>(?<![\w-])--?)"
    # Looking for the sign first spares most words the list of keys.
    r"""|(?:(?<![\w.$-])|(?<=\\[nt]))(?=[\w-]{1,40}+(?: raw)?[ \t]{0,40}+[\\"'&*:=]))"""
    rf"{_KEY}"
    r"""(?(element)>|(?(option)[ =]|(?:\\{0,7}+["']|&quot;|\*\*)?[ \t]{0,40}+"""
    r"(?:=>|[:=](?!=))(?:\*\*(?= ))?))(?P<space>[ \t]{0,40}+)",
    re.IGNORECASE,
)
_MAY_HOLD_VALUE = re.compile(
    r"""(?:val(?:ues?)?|default|content(?: raw)?|data)(?:\\*+["']|&quot;|\*\*)?[ \t]{0,40}+[:=>]"""
    r"""|value |"v\\*+":"""
)
_BODY = re.compile(r"\s*+(?:<!\[CDATA\[)?([^<]*+)")
_BARE = re.compile(
    r"(?:\$?\{\{[^}\n]{0,80}\}\}|\$[{(][^})\n]{0,80}[})]|[^\s,\\})&]|&(?!\w{1,40}+=)|\\(?![nr]))*+"
)
_HEREDOC = re.compile(r"<<-?(\w{1,40}+)\r?\n((?:(?!\n[ \t]{0,40}+\1\b)[\s\S])*+)")
_COLLECTION = re.compile(r"[\[{][^\[\]{}()]{1,2000}+")
_STRING = re.compile(r"""(["'])((?:(?!\1).)*+)\1(\s{0,9}+[:=])?""")
_COOKIE_NAME = re.compile(
    r"__(?:secure|host)-.*|(?:.*[._-])?(?:sid|\w{0,3}sess(?:ion)?(?:id)?)", re.I
)
_REST_OF_LINE = re.compile(r"(?:[^\r\n\\ ]|\\(?![nr])| (?!#))*+")
_LINE_START = re.compile(r"(?:[\r\n]|\\n|\A)([ \t]*+(?:- )?)\Z")
_OWNER = re.compile(
    r"""(?:variable (\w{2,80}+)|([\w.-]{2,80}+)(?:\\*+["'][ \t]*+[:=]?|[ \t]*+[:=]))[ \t]*+\Z"""
)
_FIRST_ARGUMENT = re.compile(r"""\(\s*+(?:["']-\w["'], )?["']([\w.-]{2,80}+)["'],""")
_PARENT = re.compile(
    r"(?<![\w.-])(?P<name>[\w.-]{2,80}+):[ \t\r]*+\n(?=(?P<indent>[ \t]++)"
    r"(?:(?!-)[^\n]{0,200}+\n(?P=indent)){0,8}?"
    r"(?i:default|value):[ \t]++(?P<value>[^\r\n]{1,200}+))"
)
_CODE = re.compile(r"[A-Za-z_$!&*][\w.$]*+(?:[(\[].*+| [=|?+].*+)?;?")
_SECRET_TYPES = frozenset({"password", "secret", "securestring", "secret_text"})


class _Value(NamedTuple):
    span: Span
    quoted: bool


@dataclass
class _Record:
    start: int
    """Where the record opens, which is at its bracket if it has one."""
    end: int
    indent: int = 0
    keys: set[str] = field(default_factory=set)
    values: list[_Value] = field(default_factory=list)
    secrecy: Secrecy = Secrecy.NONE
    has_name: bool = False
    has_bare_constant: bool = False
    """Whether its name is like DB_PASSWORD without quotes, which shows YAML and not code."""
    has_cookie_field: bool = False


def find(text: str) -> Iterator[Span]:
    if not _MAY_HOLD_VALUE.search(text.lower()):
        return
    last_cookie = -_FARTHEST_MENTION
    for record in _records(text):
        if not record.values:
            continue
        secrecy = max(record.secrecy, _secrecy_of_owner(text, record.start))
        if _is_cookie(text, record, last_cookie):
            secrecy, last_cookie = Secrecy.PHRASE, record.end
        is_code = text[record.start] in "{(" and not record.has_bare_constant
        for (start, end), quoted in record.values:
            may_be_code = not quoted and (is_code or text.endswith(" = ", 0, start))
            if not (may_be_code and _CODE.fullmatch(text, start, end)) and is_secret(
                text[start:end], secrecy
            ):
                yield start, end
    for match in _PARENT.finditer(text):
        if is_secret(match["value"].strip("\"' "), secrecy_of_label(match["name"])):
            yield match.span("value")


def _records(text: str) -> Iterator[_Record]:
    """Yield each record as it ends: at its bracket, at the next item, or when a key repeats."""
    nested, position = [_Record(0, 0)], 0
    while part := _PART.search(text, position):
        record, position = nested[-1], part.end()
        if part["open"]:
            nested.append(_Record(part.start(), position))
        elif part["close"] and len(nested) > 1:
            record.end = position
            yield nested.pop()
        elif part["space"] is not None:
            key = re.sub("[^a-z]", "", part[0].lower().removesuffix("&quot;"))
            if _ends_before(text, record, key, part.start()):
                yield record
                nested[-1] = record = _Record(part.start(), position)
            record.keys.add(key)
            position = record.end = _read_field(text, part, record)
        elif _is_boundary(text, part, record):
            yield record
            nested[-1] = _Record(position - 1, position, len(part["indent"] or ""))
    yield from reversed(nested)


def _ends_before(text: str, record: _Record, key: str, position: int) -> bool:
    if text[record.start] == "{":
        return key in record.keys and bool(record.values) and record.has_name
    return (
        key in record.keys
        or position - record.end > _FARTHEST_FIELD
        or (not record.keys and (text[record.start] not in "( "))
    )


def _is_boundary(text: str, part: re.Match[str], record: _Record) -> bool:
    if part["item"]:
        # A deeper item belongs to a list inside the record.
        return not (record.has_name and text[record.start] == " ") or (
            len(part["indent"]) <= record.indent
        )
    awaits_value = record.has_name and not record.values and part.start() - record.end < 3
    return not (
        part["gap"] and (text[record.start] == "{" or (awaits_value and part[0][0] == "\n"))
    )


def _read_field(text: str, part: re.Match[str], record: _Record) -> int:
    """Note the field in its record, and return where to read on."""
    record.has_cookie_field |= bool(part["cookie"])
    if not (part["name"] or part["value"] or part["flag"]):
        return part.end()
    value = _value_of(text, part)
    content = text[slice(*value.span)].strip()
    if part["value"]:
        record.values.append(value)
        if collection := _COLLECTION.match(text, part.end()):
            strings = _STRING.finditer(text, *collection.span())
            record.values += [_Value(each.span(2), True) for each in strings if not each[3]]
        holds_records = text.startswith(('"{', '"[', "'{", "'["), value.span[0] - 1)
        return value.span[0] if holds_records else value.span[1]
    if part["name"]:
        record.has_name = True
        record.has_bare_constant |= not value.quoted and (content.isupper() or "-" in content)
        record.secrecy = max(record.secrecy, secrecy_of_label(content))
        record.has_cookie_field |= len(content) < 80 and bool(_COOKIE_NAME.fullmatch(content))
    elif content.lower() in (_SECRET_TYPES if part["flag"].lower() == "type" else ("true",)):
        record.secrecy = Secrecy.PHRASE
    return value.span[1]


def _value_of(text: str, part: re.Match[str]) -> _Value:
    start = part.end()
    if part["element"] and (body := _BODY.match(text, start)):
        return _Value(body.span(1), True)
    if text.startswith(('"', "'", "`", "\\", "“", "‘", "&quot;"), start):
        found = value_at(text, start, len(text))
        return _Value(*found) if found else _Value((start, start), True)
    if block := YAML_BLOCK.match(text, start) or _HEREDOC.match(text, start):
        return _Value(block.span(2), True)
    if text.startswith(("{", "[", "("), start) and not text.startswith("{{", start):
        return _Value((start, start), False)
    opens_line = _LINE_START.search(text, max(0, part.start() - 40), part.start())
    is_yaml = part["value"] and opens_line and ":" in part[0]
    bare = (_REST_OF_LINE if is_yaml else _BARE).match(text, start)
    end = bare.end() if bare else start
    return _Value((start, end - text.endswith(",", start, end)), False)


def _secrecy_of_owner(text: str, bracket: int) -> Secrecy:
    """Judge the name in `variable "name" {`, `"name": {` or `option("name", `."""
    named = None
    if text[bracket] == "{":
        named = _OWNER.search(text, max(0, bracket - 80), bracket)
    elif text[bracket] == "(":
        named = _FIRST_ARGUMENT.match(text, bracket)
    return secrecy_of_label(named[named.lastindex or 0]) if named else Secrecy.NONE


def _is_cookie(text: str, record: _Record, last_cookie: int) -> bool:
    if record.keys.isdisjoint({"value", "contentraw"}) or "ttl" in record.keys:
        return False
    if record.has_cookie_field or ("path" in record.keys and record.keys & {"secure", "expires"}):
        return True
    is_next = record.start - last_cookie < _FARTHEST_MENTION
    if is_next and not text[last_cookie : record.start].replace("\\n", "").strip(" \t\r\n,-"):
        return True
    lead = text[max(0, record.start - _FARTHEST_MENTION) : record.start].lower()
    _, mention, between = lead.rpartition("cookie")
    return record.has_name and bool(mention) and not re.search(r"[\]}]", between)
