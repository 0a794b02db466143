"""Secrets that people tell in a sentence."""

import re
from collections.abc import Iterator

from shadowclone.redact.values import Span, is_path, is_reference, looks_secret, value_at

_VALUE_LIMIT = 500
_PASSWORD = (
    r"pass(?:word|phrase|code|wd)|pwd|pw|senha|contraseña|passwort|kennwort|mot de passe"
    r"|wachtwoord|hasło|пароль"
)
_TOKEN = r"pass|pin|token|secret|(?:api)?key|credentials?|creds|login|chave|clave|токен|ключ"
_NOUN = re.compile(rf"(?:\b|(?<=_))(?:(?P<password>{_PASSWORD})|{_TOKEN})s?\b", re.IGNORECASE)
_LINK = re.compile(
    # "for the staging database", then the verb.
    r"(?:(?:[ \t]++(?:for|of|on|to|in|at|from|i|we|you|that|d[aeou]s?|del|para|für|от|для))"
    r"(?:[ \t]++[\w@./'-]{1,60}+){1,6}?)??"
    r"(?:[ \t]++(?P<verb>is|are|was|(?:should|will|must) be|to|é|es|ist|lautet|est|это|-|—|->)"
    r"(?![\w-])|'s|[ \t]*+[:=])"
    r"(?:[ \t]++(?:now|just|still|actually|currently|simply|always|probably|set to|changed to))*+"
    r":?\s{1,9}+",
    re.IGNORECASE,
)
_ADJACENT = re.compile(r",?[ \t]{1,9}+\(?")
_CJK = re.compile(
    r"(?:パスワード|トークン|キー|密码|密碼|密钥|口令|令牌|비밀번호|암호|토큰)"
    r"[ \t]?(?:[はをが是为為는은:：=]|改成|设为){1,2}[ \t]?[「\"']?([!-~]{4,200}+)"
)
_NOUN_AFTER = re.compile(
    r"(?<!\S)(\S{4,200}+)[ \t]++(?:as|is|for)[ \t]++(?:(?:the|my|our|a|your)[ \t]++)?"
    rf"(?:[\w-]{{1,20}}+[ \t]++){{0,2}}(?:{_PASSWORD}|token|secret|api key)\b",
    re.IGNORECASE,
)
_LOGIN = re.compile(
    r"\b(?:log(?:ged|ging)?[ -]?(?:in|on)(?:to)?|sign(?:ed)?[ -]?in|credentials|creds|account"
    r"|authenticate|user(?:name)?/pass(?:word)?)\b[^\n]{0,60}?[ \t:]"
    r"[\w@.+-]{2,60}+(?:[ \t]?[/:][ \t]?|[ \t]and[ \t]|[ \t]with[ \t])(?!/)(\S{4,200}+)",
    re.IGNORECASE,
)
# What follows "the password is" when nobody is giving it away.
_ORDINARY = re.compile(
    r"""[a-z]{2,}(?:ed|ing|ly|able|ible)|a|an|the|in|on|at|to|of|not|no|too|so|that|this|it|my|our
    |your|their|his|her|its|never|only|also|already|being|be|for|from|there|here|what|where|very
    |wrong|right|correct|incorrect|valid|invalid|empty|blank|weak|strong|short|long|same|different
    |set|sent|kept|read|shown|hidden|unknown|gone|lost|fine|ok|okay|good|bad|old|new|reset|plain
    |plaintext|case|part|under|inside|within|present|absent|null|mandatory|secure|insecure|safe
    |log|logs|disk|git|anyone|users?|me|you|them|and|or|but|if|when|with|without|use|make|get
    |less|more|longer|shorter|stale|broken|written|taken|given|sensitive|clear|important""",
    re.VERBOSE | re.IGNORECASE,
)
_SIGNING_IN = re.compile(
    rf"\b(?:{_PASSWORD}|pas+w\w{{0,4}}|sudo|log ?in|sign ?in|account|credentials|creds)\b", re.I
)
# How people make passwords up: a word, some digits, and perhaps a flourish.
_MADE_UP = re.compile(
    r"(?<![\w/.@$#=-])(?!(?i:sha|aes|rsa|base|utf|u?int|float|rfc|iso|argon|pbkdf|python|node|port)\d)"
    r"[A-Za-z]{3,30}+[!#$%^&*@]?\d{2,12}+[A-Za-z!#$%^&*]{0,6}+(?![\w/(@-]|\.\w)"
)
_NEARBY = 120
_GROUPS = re.compile(r"(?:[a-z]{4}[ -]){3}[a-z]{4}\b")
_WORDS = re.compile(r"(?:[a-z]{3,20}+ ){2,23}[a-z]{3,20}+")
_FUNCTION_WORD = re.compile(
    r"\b(?:the|for|and|but|not|from|that|this|with|when|should|must|was|are)\b"
)
_CLAUSE_END = re.compile(r"[^\n,;.]{0,120}+")


def find(text: str) -> Iterator[Span]:
    nouns = list(_NOUN.finditer(text))
    for noun in nouns:
        yield from _told_after(text, noun)
    if nouns:
        yield from (m.span(1) for m in _NOUN_AFTER.finditer(text) if looks_secret(m[1]))
    yield from (m.span(1) for m in _LOGIN.finditer(text) if looks_secret(m[1]))
    for token in _MADE_UP.finditer(text):
        if _SIGNING_IN.search(text, max(0, token.start() - _NEARBY), token.end() + _NEARBY):
            yield token.span()
    if not text.isascii():
        yield from (m.span(1) for m in _CJK.finditer(text) if not is_reference(m[1]))


def _told_after(text: str, noun: re.Match[str]) -> Iterator[Span]:
    for link in (_LINK.match(text, noun.end()), _ADJACENT.match(text, noun.end())):
        found = link and value_at(text, link.end(), _VALUE_LIMIT)
        if not link or not found:
            continue
        (start, end), quoted = found
        if not quoted:
            end = start + len(text[start:end].rstrip(".,;)"))
        value = text[start:end]
        if is_reference(value) or is_path(value) or re.fullmatch(r"[A-Z]+(?:_[A-Z]+)+", value):
            continue
        linked = link.re is _LINK
        if noun["password"] and (several := _several_words(text, start, noun[0])):
            yield several
        is_pin = noun[0].lower() in ("pin", "passcode") and value.isdigit() and len(value) >= 4
        if noun["password"] and (quoted or (linked and not _ORDINARY.fullmatch(value.strip("?!")))):
            rest = _CLAUSE_END.match(text, end)
            spaced = noun[0].lower() == "passphrase" and not quoted
            yield start, rest.end() if rest and spaced else end
        elif is_pin or _is_odd_enough(value, noun, linked):
            yield start, end


def _several_words(text: str, start: int, noun: str) -> Span | None:
    """An app password in groups of four letters, or a passphrase of plain words."""
    found = _GROUPS.match(text, start)
    if not found and noun.lower() == "passphrase":
        found = _WORDS.match(text, start)
    if not found:
        return None
    ordinary = _FUNCTION_WORD.search(text, start, found.end())
    end = ordinary.start() - 1 if ordinary else found.end()
    return (start, end) if text.count(" ", start, end) >= 2 else None


def _is_odd_enough(value: str, noun: re.Match[str], linked: bool) -> bool:
    if noun["password"]:
        return looks_secret(value) or (value.isdigit() and len(value) >= 4)
    if noun[0].lower() in ("pass", "pin", "login") and not linked:
        # More often verbs: "pass --force", "pin react@18".
        return looks_secret(value) and not re.search(r"^-|[=@(_.]", value)
    return looks_secret(value) and bool(re.search(r"[\d!#$%^&*]", value) or len(value) >= 20)
