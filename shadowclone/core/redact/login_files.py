"""Secrets that can be told by their place in a line of `.pgpass`, `.netrc` or a server's file."""

import re
from collections.abc import Iterator

from shadowclone.core.redact.secrecy import Secrecy, secret_at
from shadowclone.core.redact.values import Span, describes_secret, is_reference

_VALUE_LIMIT = 500

_PGPASS = re.compile(
    r"""(?:(?P<line>^[ \t]*+)|(?<=[\s"'`=])|(?<=\\n))(?P<host>(?:[\w./*-]|\\:){1,253}+)"""
    r":(?:\d{4,5}|\*|\$\{?\w{1,40}+\}?)(?::(?!\d++:)[\w*$][\w*.@${}-]{0,80}+){2}:"
    r"""(?P<password>(?(line)\S[^\r\n]*+|[^\s"'`]++))""",
    re.MULTILINE,
)
_PGPASS_PORT = re.compile(r":(?:\d{4,5}|\*|\$[\w{}]{1,40}+):")
# An IPv6 address has the same shape, and so has a line that grep or a compiler prints.
_NO_HOST = re.compile(
    r"[0-9a-fA-F]{4}|.*\.(?:py|[jt]sx?|go|rs|rb|java|c|cpp|h|md|txt|log|json|ya?ml)"
)
_GAP = r"(?:\s|\\[nt])++"
_NETRC = re.compile(
    rf"(?:machine{_GAP}(?P<host>[^\s\\]{{1,253}}+){_GAP}|(?=login))"
    rf"(?:login{_GAP}(?P<user>[^\s\\]{{1,200}}+){_GAP}(?:(?:account|port) \S{{1,99}}+{_GAP})?)?"
    rf"password{_GAP}(?=(?P<word>\S{{1,40}}+))"
)
_DIRECTIVE = re.compile(r"(?:requirepass|masterauth|rootpw|bindpw|auth_pass)[ \t]++(?=(\S{1,40}+))")


def find(text: str) -> Iterator[Span]:
    for match in _PGPASS.finditer(text) if _PGPASS_PORT.search(text) else ():
        is_format = match["password"].strip() == "password" or is_reference(match["password"])
        if not is_format and not _NO_HOST.fullmatch(match["host"]):
            yield match.span("password")
    starts = [match.end() for match in _DIRECTIVE.finditer(text) if not describes_secret(match[1])]
    if "password" in text:
        starts += [match.end() for match in _NETRC.finditer(text) if _is_entry(match)]
    for start in starts:
        if span := secret_at(text, start, Secrecy.PHRASE, _VALUE_LIMIT)[0]:
            yield span


def _is_entry(match: re.Match[str]) -> bool:
    """Return whether it is a `.netrc` entry, not prose like "the login and password are wrong"."""
    host, user = match["host"] or "", match["user"] or ""
    if "." in host or (host and user and not describes_secret(user)):
        return match["word"] != "is"
    is_default = match.string.endswith("default ", 0, match.start())
    return is_default and not describes_secret(user) and not describes_secret(match["word"])
