"""Secrets that can be told by their name: assignments, JSON, YAML, XML, headers and URLs."""

import re
import sys
from collections.abc import Iterator
from enum import Enum, auto

from shadowclone.redact.values import Span, is_path, is_reference, looks_secret, value_at


class Secrecy(Enum):
    NONE = auto()
    LIKELY = auto()
    """Often an ordinary name, so the value has to look the part."""
    CERTAIN = auto()
    PHRASE = auto()
    """Certain, and the value may hold spaces."""


_PHRASE = re.compile(r"pass(?:w(?:or)?d|phrase|code|wort)|mnemonic|senha|contrasena")
_CERTAIN = re.compile(
    r"(?:secret|token|credentials?|apikey)(?![a-z])|[a-z](?:pwd|_pass|_pw|_pwd|_auth|_pat)(?![a-z])"
    r"|(?:api|access|secret|private|account|signing|encryption|license|master|auth|client|app"
    r"|shared|subscription|service|admin|deploy|session)_?key(?![a-z])|sshpass|(?:require|store)pass"
)
_LIKELY_WORDS = frozenset(
    "key keys pass pw pwd pin auth sig signature session sessionid sid salt creds jwt otp psk "
    "bearer tokens secrets phpsessid jsessionid".split()
)
_ABOUT_THE_SECRET = frozenset(
    "count length len size limit max min ttl timeout expiry expires expiration lifetime type "
    "kind name names label field file path dir url uri endpoint header prefix policy regex "
    "pattern env var ref arn id enabled required reset stdin error usage "
    "budget helper provider".split()
)

_ASSIGNMENT = re.compile(
    r"""(?<![\w.-])(?P<name>[\w.-]{2,100}+)\\?["'`]?\]?\*{0,2}[ \t]{0,40}+"""
    r"""(?::[ \t]?(?:str|string|String|&str)[ \t]?(?==))?(?P<sign>=>|:=|\?=|={1,3}|[:：](?!//|:))"""
    r"(?:\*\*[ \t])?[ \t]{0,40}+(?:[bruf](?=[\"']))?"
)
_NEXT_LINE = re.compile(r"(?:[|>][+-]?)?[ \t]*+\r?\n\s{0,80}+(?![\w-]{1,60}:\s|- |```)")
_BLOCK = re.compile(r"[|>][+-]?[ \t]*+\r?\n([ \t]++)([^\n]*+(?:\n\1[^\n]*+)*+)")
_REST_OF_LINE = re.compile(r"[^\r\n]*+")
_REST_OF_SETTING = re.compile(r"[^\r\n;]{1,80}+(?=;)")
_PAIR = re.compile(
    r"""\b(?:name|key)["']?[ \t]*+[:=][ \t]*+["']?(?P<name>[\w.-]{2,100}+)["']?[\s,]{1,60}+"""
    r"""["']?value["']?[ \t]*+[:=][ \t]*+|<(?P<tag>[\w.:-]{2,60}+)>(?P<body>[^<]{1,2000}+)</"""
    r"""|\(["'](?P<argument>[\w.-]{2,100}+)["'],[ \t]*+(?=["'])""",
    re.IGNORECASE,
)
_HEADER = re.compile(
    r"""authorization\\?["']?\]?[ \t]*+[:=,][ \t]*+\\?f?["'`]?"""
    r"""(?:(?:basic|bearer|token|negotiate|ntlm|bot|apikey|api-key|key|ssws)[ \t]++|(?P<bare>))"""
    r"""(?P<credential>(?:digest|oauth|aws4)[^\r\n]*+|\$\{\{[^}]{0,80}\}\}|[^\s"'`\\]++)"""
    r"""|cookie\\?["']?[ \t]*+[:=][ \t]*+\\?["']?"""
    r"""(?P<cookie>[\w.-]{1,100}+=(?:[^\r\n"'`]|(?<==)")*+)"""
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


def secrecy_of(name: str) -> Secrecy:
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower())
    if (
        not words
        or words[-1] in _ABOUT_THE_SECRET
        or words[0] in ("max", "min", "num", "is", "has")
    ):
        return Secrecy.NONE
    joined = "_".join(words)
    if _PHRASE.search(joined):
        return Secrecy.PHRASE
    if _CERTAIN.search(joined) or name in ("pwd", "Pwd", "_auth"):
        return Secrecy.CERTAIN
    if {"public", "primary", "foreign", "sort", "cache", "partition"}.intersection(words):
        return Secrecy.NONE
    if words[-1] == "key" and len(words) > 1 and name.isupper():
        return Secrecy.CERTAIN
    return Secrecy.LIKELY if words[-1] in _LIKELY_WORDS else Secrecy.NONE


def secret_at(
    text: str, position: int, secrecy: Secrecy, limit: int = sys.maxsize
) -> tuple[Span | None, int]:
    """The secret that starts here, if any, and where its value ends."""
    found = value_at(text, position, limit)
    if found is None:
        return None, position
    (start, end), quoted = found
    value = text[start:end]
    if secrecy is Secrecy.LIKELY:
        is_secret = looks_secret(value) or (value.isdigit() and len(value) >= 4)
    else:
        points_to_file = secrecy is Secrecy.CERTAIN and value[0] in "/~." and is_path(value)
        is_secret = not is_reference(value) and not points_to_file
    if not quoted and value[-1] in ",;" and len(value) > 1:
        end -= 1
    return ((start, end) if is_secret else None), end


def find(text: str) -> Iterator[Span]:
    if "=" in text or ":" in text or "：" in text:
        yield from _assignments(text)
    for match in _PAIR.finditer(text):
        secrecy = secrecy_of(match["name"] or match["tag"] or match["argument"])
        if secrecy in (Secrecy.CERTAIN, Secrecy.PHRASE):
            if match["body"]:
                yield from [] if is_reference(match["body"]) else [match.span("body")]
            elif span := secret_at(text, match.end(), secrecy, limit=500)[0]:
                yield span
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
        if match["sign"] == ":" and (block := _BLOCK.match(text, position)):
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
    """An unquoted password may hold spaces in a settings file or a connection string."""
    before = text[max(0, assignment.start() - 40) : assignment.start()]
    if before.endswith(";"):
        rest = _REST_OF_SETTING.match(text, span[0])
    elif not before.rpartition("\n")[2].strip(" \t-") and assignment[0][-1] in " \t":
        rest = _REST_OF_LINE.match(text, span[0])
    else:
        rest = None
    return (span[0], max(span[1], rest.end())) if rest else span
