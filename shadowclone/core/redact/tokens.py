"""Secrets that can be told by their own shape: private keys, vendor tokens and random strings."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby, pairwise

from shadowclone.core.redact.values import Span

_LABEL = r"[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
_KEY_GAP = r"""(?:\\[rn]|[\s>"',])"""
_PRIVATE_KEY = re.compile(
    rf"-{{4,5}} ?BEGIN {_LABEL}(?:(?:(?!----).)*+-{{4,5}} ?END {_LABEL}"
    # Cut off: take whatever still looks like the body, down to a last short line.
    rf"|(?:{_KEY_GAP}++|(?:Proc-Type|DEK-Info|Version|Comment):[^\n]*+|[A-Za-z0-9+/=]{{14,}}+"
    r"|[A-Za-z0-9+/=]++(?=\.\.\.|…|\\n|[ \t\r\"']*+(?:\n|\Z)))*+)",
    re.DOTALL,
)
_KEY_ENDING = re.compile(
    rf"(?<![A-Za-z0-9+/=])[A-Za-z0-9+/=]++{_KEY_GAP}{{0,8}}+-{{4,5}} ?END {_LABEL}"
)
_VENDOR = re.compile(
    r"""(?<![A-Za-z0-9_-])(?:
          sk-(?:ant|proj|or|svcacct|admin)-[\w-]{12,}+ | sk-[A-Za-z0-9]{20,}+
        | [srp]k_(?:live|test)_\w{8,}+ | whsec_[\w+/=]{16,}+
        | gh[pousr]_[A-Za-z0-9]{16,}+ | github_pat_\w{20,}+ | gl(?:pat|rt|dt|ptt)-[\w.-]{16,}+
        | xox[a-z]-[\w-]{10,}+ | xapp-\d-[\w-]{10,}+
        | (?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}+ | AIza[\w-]{30,}+ | ya29\.[\w.-]{20,}+
        | GOCSPX-[\w-]{16,}+ | pypi-[\w-]{40,}+ | hv[sbr]\.[\w-]{20,}+ | dapi[0-9a-f]{32}+
        | (?:npm|hf|gsk|r8|sbp|dop_v1|doo_v1|lin_api|ntn|shp(?:at|ss|ca|pa)|figd|sntry[su]|nfp)
          _[A-Za-z0-9]{24,}+
        | (?:xai|pplx|key|nvapi)-[A-Za-z0-9]{30,}+ | dckr_pat_[\w-]{20,}+ | tskey-[\w-]{20,}+
        | SG\.[\w-]{16,}+\.[\w-]{16,}+ | ATATT[\w=-]{30,}+ | AGE-SECRET-KEY-1[A-Z0-9]{40,}+
        | eyJ[\w-]{8,}+\.[\w-]{2,}+(?:\.[\w-]*+){0,3} | \d{8,10}:AA[\w-]{30,}+
        | [MNO][\w-]{22,27}+\.[\w-]{6}\.[\w-]{27,}+
    ) | \$(?:2[aby]|argon2id?|[156y])\$[\w$./+=,-]{20,}+
      | (?<=hooks\.slack\.com/services/)[\w/]++ | (?<=/api/webhooks/)\d++/[\w-]++""",
    re.VERBOSE | re.ASCII,
)
_HARMLESS = re.compile(r"^(?:pk_|eyJ|\$)|(?i:example|_test_|your|xxxx|abcdef)|123456")
_RUN = re.compile(r"(?<![A-Za-z0-9+/_-])[A-Za-z0-9+/_-]{16,}+={0,2}")
_PIECE = re.compile(r"(?P<uuid>(?i:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}))|[A-Za-z0-9]++")
_HEX = re.compile(r"[0-9a-f]++|[0-9A-F]++")

# The pairs of letters that make up nearly all of English and of programmers' names, but under
# half of a random string.
_FOLLOWERS = (
    "a:bcdfgiklmnprstuvwxy b:aeiloruy c:acehiklortu d:abdeilorsu e:abcdefgilmnpqrstvwxy "
    "f:aefilortu g:aehilnorsu h:aeiortu i:abcdefglmnoprstvxz j:eosu k:eis l:adeilostuy "
    "m:abeilmopsu n:acdefgiknostuvy o:abcdfgiklmnoprstuvwx p:adehiloprstuy q:lu "
    "r:acdegikmnorstuvy s:acehikloqpstuy t:acehilmoprstuy u:abcdegilmnprst v:aeio w:aehinors "
    "x:ept y:lnops z:ae"
)
_COMMON_PAIRS = frozenset(
    spelling
    for entry in _FOLLOWERS.split()
    for pair in (entry[0] + second for second in entry[2:])
    for spelling in (pair, pair.capitalize(), pair.upper())
)


def find(text: str) -> Iterator[Span]:
    if "PRIVATE KEY" in text:
        for pattern in (_PRIVATE_KEY, _KEY_ENDING):
            yield from ((m.start(), m.start() + len(m[0].rstrip())) for m in pattern.finditer(text))
    yield from (match.span() for match in _VENDOR.finditer(text))
    for run in _RUN.finditer(text):
        judge = _random_parts_of_short if len(run[0]) < _SHORT else _random_parts
        yield from ((run.start() + start, run.start() + end) for start, end in judge(run[0]))


def issued_keys(text: str) -> set[str]:
    """Return the vendors' keys in the text that are neither made-up examples nor public."""
    keys = (match[0] for match in _VENDOR.finditer(text))
    return {key for key in keys if len(set(key)) >= 14 and not _HARMLESS.search(key)}


def _random_parts(run: str) -> list[Span]:
    # Hexadecimal digits are judged by the words around them, in `hexadecimal`.
    pieces = [
        piece
        for piece in _PIECE.finditer(run)
        if not piece["uuid"] and not (len(piece[0]) >= 7 and _HEX.fullmatch(piece[0]))
    ]
    # Base64 is full of separators, so the run is first judged whole.
    if _is_random(pieces, below=0.42):
        return [(pieces[0].start(), len(run))]
    groups = groupby(pieces, lambda piece: len(piece[0]) > 3 and _naturalness([piece]) > 0.66)
    stretches = (list(group) for wordlike, group in groups if not wordlike)
    return [(each[0].start(), each[-1].end()) for each in stretches if _is_random(each, below=0.58)]


# The same paths recur all through a history.
_SHORT = 200
_random_parts_of_short = lru_cache(maxsize=4096)(_random_parts)


def _is_random(pieces: list[re.Match[str]], below: float) -> bool:
    joined = "".join(piece[0] for piece in pieces)
    if len(joined) < 16 or len(set(joined)) < 10:
        return False
    switches = len(re.findall(r"[a-z][A-Z]|[A-Z]{2}[a-z]|[A-Za-z]\d|\d[A-Za-z]", joined))
    longest = max(len(piece[0]) for piece in pieces)
    # Paths made of abbreviations are unpronounceable too, but short-pieced and in one case.
    mixed = not joined.islower() and switches * 5 >= len(joined)
    if not (longest >= 20 or (longest >= 8 and mixed) or (longest >= 16 and switches >= 3)):
        return False
    return _naturalness(pieces) < below


def _naturalness(pieces: list[re.Match[str]]) -> float:
    pairs = [a + b for piece in pieces for a, b in pairwise(piece[0][:4096])]
    return sum(pair in _COMMON_PAIRS or pair.isdigit() for pair in pairs) / max(len(pairs), 1)
