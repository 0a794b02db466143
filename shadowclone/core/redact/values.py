"""Judges the value that follows a name, a flag or a phrase."""

import re

Span = tuple[int, int]

# Quoted, with JSON's escaped quotes and typographic ones, or else up to the next space.
VALUE = re.compile(
    r"""(?P<mark>\\{1,7}+["']|&quot;)(?P<escaped>(?:(?!(?<!\\)(?P=mark)).)*+)"""
    r"""|"{3}(?P<long>[^"]*+)"""
    r"""|"(?P<double>(?:[^"\\\n]|\\.)*+)"""
    r"""|'(?P<single>[^'\n]*+)"""
    r"|`(?P<code>[^`\n]*+)"
    r"|[“‘«「](?P<curly>[^”’»」\n]*+)"
    r"|(?P<bare>\$\{\{[^}\n]{0,80}\}\}|\{\{[^}\n]{0,80}\}\}|\$\([^)\n]{0,200}\)|\S++)"
)
YAML_BLOCK = re.compile(r"[|>][+-]?[ \t]*+\r?\n([ \t]++)([^\n]*+(?:\n\1[^\n]*+)*+)")
CONSTANT = re.compile(r"[A-Z][A-Z0-9]*+(?:_[A-Z0-9]++)++")
# Some variables run their words together, as PGPASSWORD does.
VARIABLE = re.compile(rf"{CONSTANT.pattern}|[A-Z]{{2,}}(?:PASSWORD|TOKEN)")
_REFERENCE = re.compile(
    r"""(?: \$[A-Z_][A-Z0-9_]*+ | \$[a-z_]++ | \$\d | \$\{\w++\} | \$env:\w++ | %\w++% | %s | \?
        | \$?\{\{.{0,80}\}\} | \{[\w.]{1,60}\} | \$\(.{0,200}\) | <[\w -]{1,60}>
        | \*++ | x{3,}+ | \.{3}
        | (?:os|process|env|self|this|settings|config|secrets|var|req|request|args|import\.meta)
          \.[\w.]++(?:[(\[].*+)?
        | (?:ENV|env|getenv)[(\[].*+ | [A-Za-z_][A-Za-z_.]*+\((?:\)|[A-Za-z_.]++[,)]|$)
        | (?i:true|false|null|none|nil|undefined|yes|no|required|optional|include|await|new
             |str|string|int|bool|boolean|bytes|any|secretstr|optional\[str\]|\[redacted\])
    ) ["'`,;.)}\]]*+""",
    re.VERBOSE,
)
_NAME = re.compile(
    r"[A-Z]++(?:_[A-Z0-9]++)++|[a-z]++(?:[_.-][a-z]++)++|[a-z]++(?:[A-Z][a-z]++)++|[A-Z]?[a-z]++"
    r"|[A-Z]++|(?:[A-Z][a-z]++)++"
)
_PATH = re.compile(r"(?:[~.]{0,2}/|@|https?://)[\w.~/-]*+|[\w/-]*+(?:\.[a-z]{1,5}+)++")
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
_STATES = frozenset(
    "only missing pending working failing passing using daily weekly monthly yearly manually "
    "locally globally".split()
)


def value_at(text: str, position: int, limit: int) -> tuple[Span, bool] | None:
    """Return the span of the value that starts at `position` and whether it is quoted, or None."""
    match = VALUE.match(text, position, min(len(text), position + limit))
    if match is None or match.lastgroup is None or not match[match.lastgroup]:
        return None
    return match.span(match.lastgroup), match.lastgroup != "bare"


def is_reference(value: str) -> bool:
    """Return whether a value only stands for a secret, as `$TOKEN` and `os.environ[...]` do."""
    return not value.strip("\"'`,;{}[]() ") or _REFERENCE.fullmatch(value) is not None


def is_ordinary(word: str) -> bool:
    """Return whether it is a word that describes a secret, and is unlikely to be one."""
    return _ORDINARY.fullmatch(word) is not None


def describes_secret(word: str) -> bool:
    """Return whether a word describes a secret, by a stricter test than `is_ordinary`.

    It is for places in which "butterfly" or "spring" is likelier a password.
    """
    return is_ordinary(word) and (not word.endswith(("ly", "ing")) or word.lower() in _STATES)


def is_path(value: str) -> bool:
    return _PATH.fullmatch(value) is not None


def looks_secret(value: str) -> bool:
    """Return whether a value looks like a secret by its shape alone.

    It is for places where an ordinary word, name or path is likelier than a secret.
    """
    value = value.strip("\"'`.,;:!?()[]{}*")
    if len(value) < 6 or is_reference(value) or is_path(value) or _NAME.fullmatch(value):
        return False
    if re.fullmatch(
        r"[\d.,:/-]{1,10}|v\d[\d.]*+|(?i:sha|aes|rsa|[her]s|ed|base|oauth)-?\d++", value
    ):
        return False
    return value.isascii() and " " not in value and not re.fullmatch(r"[A-Za-z'/-]{1,15}", value)
