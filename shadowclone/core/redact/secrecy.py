"""Judges how surely a name calls its value a secret."""

import re
import sys
from enum import IntEnum, auto
from functools import lru_cache

from shadowclone.core.redact.values import Span, is_path, is_reference, looks_secret, value_at


class Secrecy(IntEnum):
    """How surely a name says that its value is a secret."""

    NONE = auto()
    LIKELY = auto()
    """Often an ordinary name, so the value has to look like a secret too."""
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
    "fd budget helper provider".split()
)
_LABEL = re.compile(r"[\w$@#:/.-]{2,120}+(?: [\w-]{1,20}+){0,3}")
_SECRET_NOUN = re.compile(
    rf"(?:{_PHRASE.pattern}|secret|token|credential|key|pass|pwd?|auth|pat)s?$|^(?:base|hash)$"
)
_QUALIFIERS = frozenset(
    "prod production staging stage dev development test local live old new value plain b v".split()
)
# "Forgot password" and "invalid token" head a row about a feature or a fault.
_NOT_LABELS = frozenset(
    "forgot forgotten reset change update rotate revoke validate verify check show hide invalid "
    "wrong bad missing expired empty weak strong no use require requires needs get set per".split()
)
_HEADERS = frozenset({"authorization", "cookie"})


@lru_cache(maxsize=4096)
def secrecy_of(name: str) -> Secrecy:
    """Return how surely the name in an assignment or a flag says that its value is a secret."""
    words = words_in(name)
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


def secrecy_of_label(label: str) -> Secrecy:
    """Return the secrecy of a name that only stands beside its value, as in a table.

    This is stricter than `secrecy_of`: the name has to end in a noun such as "password".
    """
    if not _LABEL.fullmatch(label):
        return Secrecy.NONE
    words = words_in(label)
    while words and words[-1] in _QUALIFIERS:
        words.pop()
    if words and words[-1] in _HEADERS:
        return Secrecy.CERTAIN
    if not words or (words[0] in _NOT_LABELS and not label.isupper() and "_" not in label):
        return Secrecy.NONE
    secrecy = secrecy_of(label)
    return secrecy if secrecy is Secrecy.LIKELY or _SECRET_NOUN.search(words[-1]) else Secrecy.NONE


def words_in(name: str) -> list[str]:
    return re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower())


def is_secret(value: str, secrecy: Secrecy) -> bool:
    """Return whether a value is a secret, under a name of that secrecy."""
    if secrecy is Secrecy.NONE or not value:
        return False
    if secrecy is Secrecy.LIKELY:
        return looks_secret(value) or (value.isdigit() and len(value) >= 4)
    points_to_file = secrecy is Secrecy.CERTAIN and value[0] in "/~." and is_path(value)
    return not is_reference(value) and not points_to_file


def secret_at(
    text: str, position: int, secrecy: Secrecy, limit: int = sys.maxsize
) -> tuple[Span | None, int]:
    """Return the span of the secret that starts at `position`, if any, and its value's end."""
    found = value_at(text, position, limit)
    if found is None:
        return None, position
    (start, end), quoted = found
    value = text[start:end]
    if not quoted and value[-1] in ",;" and len(value) > 1:
        end -= 1
    return ((start, end) if is_secret(value, secrecy) else None), end
