"""Secrets that can be told by their place in a command."""

import re
from collections.abc import Iterator

from shadowclone.core.redact.secrecy import Secrecy, secrecy_of, secrecy_of_label, secret_at
from shadowclone.core.redact.values import Span, describes_secret

_VALUE_LIMIT = 500

_LONG_FLAG = re.compile(
    r"(?<![\w-])(?:--?|(?:set|setx|setenv|ENV|add) )([\w.:/-]{2,80}+)[ \t]++(?!-)"
)
_USER_FLAG = re.compile(
    r"""(?<!\S)(?:-[A-Za-z]{0,6}[uUa][ \t]{0,9}+|--(?:proxy-)?(?:user|auth)[ \t=]{1,9}+)"""
    r"""(?:"[^\s:"]{0,100}+:(?!//)([^"\n]{1,200}+)|'[^\s:']{0,100}+:(?!//)([^'\n]{1,200}+)"""
    r"""|[^\s:]{0,100}+:(?!//|\d{1,5}(?!\S)|\$)(\S{1,200}+))"""
)
_NEEDS_USER = re.compile(r"\b(?:curl|wget|https?|xh)\b")

# Short flags mean a password only to some programs: to mkdir and ssh, -p means other things.
_SHORT_FLAGS = {
    r"mysql\w{0,9}|mariadb[\w-]{0,9}|7z[az]?|(?:un)?rar": r"-p(?=\S)|-p +(?=\S{0,40}[\d!@#])",
    r"sshpass|mongo\w{0,9}|cqlsh|(?:docker|podman|az|oc|cf|registry|skopeo) login": r"-p[ =]*",
    r"redis-cli|valkey-cli": r"-a +|(?i:auth) +",
    r"sqlcmd|bcp|(?:un)?zip|mosquitto_[ps]ub|ipmitool": r"-P *",
    r"ldap[a-z]{3,9}|add-generic-password": r"-w +",
    r"openssl": r"-k +|pass:",
    r"(?:gh secret|vault login)": r"(?:-b|--body) +",
    r"create secret": r"--from-literal[= ]['\"]?[\w.-]{1,100}=",
    r"htpasswd": r"-\w{0,4}b\w{0,4} +\S{1,200} +\S{1,60} +",
    r"sqlplus|sqlcl|(?:exp|imp)dp|rman": r"\w{1,40}/(?=[^\s@])",
    r"smbclient": r"-U *[^\s%]{1,60}%",
}
_PROGRAMS = [
    (re.compile(rf"\b(?:{programs})\b"), re.compile(rf"(?<!\S)(?:{flag})"))
    for programs, flag in _SHORT_FLAGS.items()
]
_ANY_PROGRAM = re.compile(rf"\b(?:{'|'.join(_SHORT_FLAGS)})\b")
_REST_OF_COMMAND = re.compile(r"(?:\\\r?\n|[^\n])*+")
_PIPED = re.compile(
    r"\b(?:echo|printf)[ \t]++(?:-n )?(?=[^|\n]{1,200}+\|[^|\n]{0,120}?"
    r"(?:sudo -S|-stdin|chpasswd|--with-token|secret set))"
)
# Unlike a bare "set", these are never prose.
_SETTING = re.compile(
    r"(?:setx|setenv|SetEnv|ENV|#define|fastcgi_param|set -[gUxl]{1,3}|config(?:ure)? set"
    r"|git config(?: --\w{1,9})?|-c .(?:Set|Add)|defaults write \S{1,100}+)[ \t]++"
    r"([\w.:/-]{2,80}+)[ \t]++(?:-?string )?(?![-|&<>=#])"
)
_WORD = re.compile(r"[a-z]{1,20}+(?![^\s.,])")
_SQL = re.compile(
    r"(?:\bidentified(?: with \w{1,40})? by|\bpassword|to-securestring(?: -\w{1,12}){0,3})"
    r"[ \t]{0,9}+\(?(?=['\"])(?<=[ \t(])",
    re.IGNORECASE,
)


def find(text: str) -> Iterator[Span]:
    starts = [(m.end(), Secrecy.PHRASE) for p in (_PIPED, _SQL) for m in p.finditer(text)]
    for flag in _LONG_FLAG.finditer(text):
        secrecy = secrecy_of(flag[1])
        if secrecy is not Secrecy.NONE and not flag[1].startswith("no-"):
            # "set token expiry to an hour" is prose, and "the --password flag" is too.
            is_prose = flag[0][0] != "-" or text.startswith(("flag", "option", "arg"), flag.end())
            starts.append((flag.end(), Secrecy.LIKELY if is_prose else secrecy))
    for setting in _SETTING.finditer(text):
        secrecy, word = secrecy_of_label(setting[1]), _WORD.match(text, setting.end())
        if secrecy >= Secrecy.CERTAIN and not (word and describes_secret(word[0])):
            starts.append((setting.end(), secrecy))
    if _ANY_PROGRAM.search(text):
        starts += [(start, Secrecy.PHRASE) for start in _after_short_flags(text)]
    for start, secrecy in starts:
        if span := secret_at(text, start, secrecy, _VALUE_LIMIT)[0]:
            yield span
    if ":" in text:
        fetches = _NEEDS_USER.search(text) is not None
        for match in _USER_FLAG.finditer(text):
            group = match.lastindex or 0
            secrecy = Secrecy.PHRASE if fetches else Secrecy.LIKELY
            if secret_at(match[group], 0, secrecy)[0]:
                yield match.span(group)


def _after_short_flags(text: str) -> Iterator[int]:
    for program, flag in _PROGRAMS:
        position = 0
        while named := program.search(text, position):
            rest = _REST_OF_COMMAND.match(text, named.end())
            position = rest.end() if rest else named.end()
            yield from (match.end() for match in flag.finditer(text, named.end(), position))
