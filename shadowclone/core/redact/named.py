"""Secrets that can be told by their name: assignments, JSON, YAML, XML, headers and URLs."""

import re
from collections.abc import Iterator

from shadowclone.core.redact.secrecy import Secrecy, secrecy_of, secret_at
from shadowclone.core.redact.values import YAML_BLOCK, Span, is_reference, looks_secret

_ASSIGNMENT = re.compile(
    r"""(?<![\w.-])(?P<name>[\w.-]{2,100}+)\\{0,7}+["'`]?\]?\*{0,2}[ \t]{0,40}+"""
    r"""(?:(?::|(?<= ))[ \t]?(?:str|string|String|&str)[ \t]?(?==))?"""
    r"(?P<sign>=>|:=|\?=|={1,3}|[:：](?!//|:|\?[\w ]{0,80}+\}|-\}))"
    r"(?:\*\*[ \t])?[ \t]{0,40}+(?:[bruf](?=[\"']))?"
)
_NEXT_LINE = re.compile(r"(?:[|>][+-]?)?[ \t]*+\r?\n\s{0,80}+(?![\w-]{1,60}:\s|- |```)")
_REST_OF_LINE = re.compile(r"[^\r\n]*+")
_REST_OF_SETTING = re.compile(r"[^\r\n;]{1,80}+(?=;)")
# In "Key=Size,Value=small", the key is a name.
_NAME_THEN_VALUE = re.compile(r"[\w.:/-]{1,100}+,\w{0,20}?Values?=")
_ELEMENT = re.compile(r"<(?P<tag>[\w.:-]{2,60}+)>(?:<!\[CDATA\[)?(?P<body>[^<]{1,2000}+)</")
_HEADER = re.compile(
    r"""authorization\\?["']?\]?[ \t]*+[:=,][ \t]*+\\?f?["'`]?"""
    r"""(?:(?:basic|bearer|token|negotiate|ntlm|bot|apikey|api-key|key|ssws)[ \t]++|(?P<bare>))"""
    r"""(?P<credential>(?:digest|oauth|aws4)[^\r\n]*+|\$\{\{[^}]{0,80}\}\}|[^\s"'`\\]++)"""
    r"|\bbearer[ \t]++(?P<loose>[\w.~+/=-]++)",
    re.IGNORECASE,
)
_USER_INFO = re.compile(
    # The password runs to the last "@", since people paste them unescaped.
    r"://[^\s:/@]{0,100}+:(?!\d{1,5}(?:[/?#]|\s|$))(?P<password>[^\s\"'`]{1,200})@(?=[\w\[$])"
    r"|://(?P<token>[\w.-]{16,200}+)@"
    r"|(?<![\w:/.-])(?!mailto|npm|workspace)[\w.-]{1,40}+:(?P<loose>[^\s:/@\"'`]{3,100}+)"
    r"@(?:tcp\(|(?!sha256|v?\d++(?:\.\d++){0,2}(?![\d.]))[\w.-])"
    r"|jdbc:oracle:\w{1,9}:\w{1,40}/(?P<oracle>[^\s@]{1,100}+)@"
)


def find(text: str) -> Iterator[Span]:
    if "=" in text or ":" in text or "：" in text:
        yield from _assignments(text)
    for match in _ELEMENT.finditer(text):
        if secrecy_of(match["tag"]) >= Secrecy.CERTAIN and not is_reference(match["body"]):
            yield match.span("body")
    for pattern in (_HEADER, _USER_INFO) if "@" in text else (_HEADER,):
        for match in pattern.finditer(text):
            group = match.lastgroup or ""
            doubtful = pattern is _HEADER and (group == "loose" or match["bare"] is not None)
            if looks_secret(match[group]) if doubtful else not is_reference(match[group]):
                yield match.span(group)


def _assignments(text: str) -> Iterator[Span]:
    # Values are looked at once: a run of "key=key=key=" would otherwise cost its square.
    judged = dict.fromkeys(Secrecy, 0)
    for match in _ASSIGNMENT.finditer(text):
        secrecy, position = secrecy_of(match["name"]), match.end()
        if secrecy is Secrecy.NONE or position < judged[secrecy]:
            continue
        if secrecy is Secrecy.LIKELY and _NAME_THEN_VALUE.match(text, position):
            continue
        if match["sign"] == ":" and (block := YAML_BLOCK.match(text, position)):
            judged[secrecy] = block.end()
            yield block.span(2)
            continue
        if below := _NEXT_LINE.match(text, position):
            secrecy, position = Secrecy.LIKELY, below.end()
        span, end = secret_at(text, position, secrecy)
        if span and secrecy is Secrecy.PHRASE and span[0] == position:
            span = _with_following_words(text, match, span)
        judged[secrecy] = max(end, span[1] if span else 0)
        if span:
            yield span


def _with_following_words(text: str, assignment: re.Match[str], span: Span) -> Span:
    """Return the span of a password, widened to the end of its setting or line where that fits.

    An unquoted password may hold spaces in a settings file or a connection string.
    """
    before = text[max(0, assignment.start() - 40) : assignment.start()]
    if before.endswith(";"):
        rest = _REST_OF_SETTING.match(text, span[0])
    elif not before.rpartition("\n")[2].strip(" \t-") and assignment[0][-1] in " \t":
        rest = _REST_OF_LINE.match(text, span[0])
    else:
        rest = None
    return (span[0], max(span[1], rest.end())) if rest else span
