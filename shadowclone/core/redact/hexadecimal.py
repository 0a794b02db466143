"""Secrets in hexadecimal, which only the words around them tell from commits and checksums."""

import re
from collections.abc import Iterator

from shadowclone.core.redact.values import Span

_SHORTEST_UNNAMED, _COMMIT_LENGTH = 24, 40
_BEFORE, _AFTER = 160, 60

_DIGITS = re.compile(
    r"(?<![A-Za-z0-9])(?:[0-9a-f]{16,}+|[0-9A-F]{16,}+"
    r"|(?P<uuid>[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}))(?![A-Za-z0-9])"
)
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])|_")
_QUOTES = r"""[\s"'`*\\(\[<]"""

_SURE_NOUN = r"(?:api|app|access|secret|license|auth)[ -]?key|token|secret|password|credential"
_NOUN = (
    rf"(?:\b(?:{_SURE_NOUN}|(?<!cache.)(?<!public.)(?<!gpg.)key|pat|creds|cookie|bearer|chave|clave"
    r"|schlüssel|clé|ключ|токен)s?\b(?![/-]|\.\w)|キー|トークン|密钥|令牌|토큰)"
)
_ANY_NOUN = re.compile(_NOUN)
_LINK = (
    # "for the staging app (do not commit)", and then what leads to the value.
    r"(?:(?: (?:for|of|from|to|i|we|you|that)\b[^\n:.]{0,60}?)?(?: ?\([^)\n]{0,40}\))?"
    rf"(?: is| was|{_QUOTES}{{0,3}}[:=：,はが是\r\n]))?(?: now)?:?(?:{_QUOTES}|```\w{{1,9}}\n)*+\Z"
)
_CALLED_A_KEY = re.compile(_NOUN + _LINK)
_SURELY_CALLED_A_KEY = re.compile(rf"\b(?:{_SURE_NOUN})\b{_LINK}")
_THEN_CALLED_A_KEY = re.compile(
    rf"""["'`*]*+ *+(?:(?:is|was|as) (?:the|my|our|your|an?) |\(|# ?|<-+ ?)"""
    rf"(?:[\w-]{{1,20}} ){{0,3}}{_NOUN}(?! (?:fix|bug|change|commit|ref))"
)

_HASH = (
    r"sha(?:-?\d{1,3})?(?:sum)?s?|md5(?:sum)?|[a-z]{0,9}hash(?:es|ed)?|(?:hex)?digests?"
    r"|checksums?|etag"
)
_COMMIT = r"(?<!not )(?<!n't )(?<!never )commit(?:s|ted)?"
_CALLED_A_HASH = re.compile(
    rf"(?<![a-z])(?:{_HASH}|commits?|images?|trace(?:id|parent)?|fingerprint|thumbprint)(?![a-z])"
)
# Words, addresses and lines of git's output that a commit follows directly.
_LEADS_TO_COMMIT = re.compile(
    rf"(?:(?:\b(?:{_HASH}|{_COMMIT}|revert\w{{0,3}}|rev(?:ision)?"
    r"|refs?|oid|head|parent|tree|blob|object|cherry.?pick\w{0,3}|checkout|onto|pick|squash|fixup"
    r"|reword|index|merge|updating)|コミット|提交|커밋|коммит)"
    rf"(?: id| is| was| to|(?: is now| detached)? at)?(?:{_QUOTES}|[:=：#|]){{0,12}}+"
    r"|/(?:commits?|blob|tree|blame|raw|compare|archive|tarball|zipball|src|changes|statuses)/"
    r"|/pull/\d{1,9}/files/"
    r"|githubusercontent\.com/[\w. /-]{3,100}/|(?:\w/[\w. -]{1,80}@|\.git[@#]|\w/[\w. -]{1,80}#)"
    r"|\w\.\.\.?|\bv\d[\w.]{0,20}[+-])\Z"
)
_FOLLOWS_COMMIT = re.compile(
    r"[~^]|\.\.\.?\w|\s++(?:refs/|head\b)| \((?:head|origin/|tag: )| (?:commit|blob|tree) "
    r"| mon sep 17 |\s++author: |  [\w./-]{1,50}\.\w"
)
_GIT_COMMAND = re.compile(
    r"\b(?:git|jj|hg)\b[^\n]{0,80}? (?:show|log|diff|diff-tree|checkout|switch|reset|restore|revert"
    r"|rebase|merge|merge-base|cherry-pick|cat-file|rev-parse|rev-list|ls-tree|ls-remote|bisect"
    r"|blame|branch|tag|fetch|describe|update-ref|worktree|format-patch|submodule|stash|name-rev"
    r"|push|grep|notes|range-diff)"
    r"(?: [^\s;&|]++)*+ ?\Z"
)
# In a command, the "token" of a branch's name, a path or a message names no value.
_ARGUMENT = re.compile(r""""[^"]*+"|'[^']*+'|(?<!\S)(?=[^\s_/=-]*+[_/=-])[^\s:]++(?!\S)""")
_ABOUT_COMMITS = re.compile(
    rf"\b(?:{_HASH}|{_COMMIT}|git(?! ?(?:hub|lab|ignore))"
    r"|revert\w{0,3}|rebas\w{1,3}|cherry.?pick\w{0,3}|bisect\w{0,3}|merged?|branch|revision"
    r"|roll(?:ed)? ?back|"
    r"(?:introduced|fixed|changed|broke|broken|regressed|landed) (?:in|by|since))\b"
    r"|fatal: |(?:finger|thumb)print|コミット|提交|커밋|коммит"
)
# "Add it and commit" asks for something, and says nothing of the digits unless they are its object.
_REQUEST = re.compile(
    r"(?:\b(?:and|then|you|we|please|also|just)|,) (?:git (?:push|pull|add|commit)|commit|rebase"
    r"|merge|squash|checkout|(?:revert|cherry.?pick|bisect)(?! (?:it|that|this)\b|\Z))\b"
    r"(?!(?: (?:onto|on|to|from|with|at))? [`'\"]?\Z)"
    r"|\bcommit(?= (?:the|this|these|my|our|your|everything)\b)"
)
_USE = re.compile(r"\b(?:use|using|paste|enter|put|set|log ?in with) [`'\"]?\Z")
_AS_COMMIT = re.compile(
    r"[`'\"]? (?:as|for) (?:\w{1,9} ){0,2}(?:base|parent|commit|ref|revision)\b"
)
_MARKS = " \t`*-\"'"
_SENTENCE_END = re.compile(r"[.!?] |[。\r\n]")
_LIST_GAP = re.compile(r"""(?:[\s,"'`*.-]|and|or|to)*+| [^\r\n]*+[\r\n]++[ *|-]*+""")


def find(text: str) -> Iterator[Span]:
    commits: set[str] = set()
    unexplained: list[re.Match[str]] = []
    last_commit = -_BEFORE
    for match in _DIGITS.finditer(text):
        digits, (start, end) = match[0], match.span()
        if digits.isdigit():
            continue
        before = _as_words(text[max(0, start - _BEFORE) : start])
        after = _as_words(text[end : end + _AFTER])
        if match["uuid"]:
            yield from [(start, end)] if _SURELY_CALLED_A_KEY.search(before) else []
        elif is_given_to_git(text, start, end):
            commits.add(digits)
            last_commit = end
        elif _CALLED_A_KEY.search(before) or _THEN_CALLED_A_KEY.match(after):
            yield start, end
        elif len(digits) == _COMMIT_LENGTH:
            is_near = start - last_commit < _BEFORE
            is_listed = is_near and _LIST_GAP.fullmatch(text, last_commit, start)
            if is_listed or _is_commit(before, after):
                commits.add(digits)
                last_commit = end
            else:
                unexplained.append(match)
        elif len(digits) >= _SHORTEST_UNNAMED and not _is_checksum(before):
            yield start, end
    yield from (match.span() for match in unexplained if match[0] not in commits)


def _as_words(text: str) -> str:
    return _CAMEL_CASE.sub(" ", text).lower()


def _is_checksum(before: str) -> bool:
    called = _CALLED_A_HASH.search(before, max(len(before) - 30, before.rfind(". "), 0))
    return called is not None and not _ANY_NOUN.search(before, called.end())


def is_given_to_git(text: str, start: int, end: int) -> bool:
    """Return whether the span is a full hash, and an argument of a git command that takes one."""
    if end - start != _COMMIT_LENGTH or not _DIGITS.fullmatch(text, start, end):
        return False
    command = _GIT_COMMAND.search(text, max(0, start - _BEFORE), start)
    if command is None or not command[0].endswith((" ", "..")):
        return False
    return not _ANY_NOUN.search(_as_words(_ARGUMENT.sub("", command[0])))


def _is_commit(before: str, after: str) -> bool:
    before, after = _REQUEST.sub(" ", before), _REQUEST.sub(" ", after)
    if _LEADS_TO_COMMIT.search(before) or _FOLLOWS_COMMIT.match(after):
        return True
    if _USE.search(before):
        return _AS_COMMIT.match(after) is not None
    lead = _SENTENCE_END.split(before)[-1]
    if not lead.strip(_MARKS):
        # One that opens a line belongs to a command above, or to words that announce it.
        above = _SENTENCE_END.split(before.rstrip(_MARKS + "\r\n"))[-1]
        lead = above if above.endswith((":", "：")) or _GIT_COMMAND.search(above) else ""
    sentence = f"{lead} {_SENTENCE_END.split(after)[0]}"
    if _ANY_NOUN.search(sentence):
        return False
    return bool(_ABOUT_COMMITS.search(sentence))
