"""Cleans text before it is stored, shown or handed to an agent. Hooks use it."""

import re

# These two are part of the spelling in Persian, Hindi and emoji.
_JOINERS = "\u200c\u200d"
# Claude Code loads the file that "@path" names, unless it opens a code span. Comment marks and
# closing tags could end the block that the guidance is delivered in.
_ACTIVE_MARKUP = r"(?<![^\W_])(?=@)|(?<=<)(?=[!/])|(?<=--)(?=>)"
_CODE_SPAN = r"(?sm)((?<![`\\])(`+)(?!`)(?:(?!\n\n).)+?(?<!`)\2(?!`))"
_COMMENT = r"^[ \t]*<!--(?:(?!<!--).)*?-->[ \t]*\n|<!--(?:(?!<!--).)*?-->"
# With one of these beside them, two backticks need not be a code span.
_MAY_SPOIL_SPAN = r"\\`|\]\([^()`]*`|<[^<>\s`][^<>`]*`"
# Code is left as it is, but for what looks like the end of our block or of a client's wrapper.
_BREAKS_OUT = (
    r"(?i)(?<=<)(?=!--\s*shadowclone|/[\w-]*(?:system|instruction|rule|hook|reminder|user_|human"
    r"|assistant|developer|context>))"
)


def printable(text: str, keep: str = "") -> str:
    """Replace each control or invisible character with a space, except joiners and `keep`."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in keep + _JOINERS else " " for c in text)


def one_line(text: str) -> str:
    """Return printable text on one line, with single spaces between its words."""
    return " ".join(printable(text).split())


def as_plain_text(text: str) -> str:
    """Return one line that no agent will take for an import, a comment or a tag.

    It is safe in a prompt or a skill too, where an "@" after a space is active even within code.
    """
    return _without_imports(escape_prose(one_line(text)))


def _without_imports(text: str) -> str:
    return re.sub(r"(?<=\s)(?=@)", r"\\", text) if "@" in text else text


def escape_prose(text: str) -> str:
    """Escape what an agent would take for an import, a comment or a tag, outside code spans."""
    if "@" not in text and "<" not in text and ">" not in text:
        return text
    pieces = re.split(_CODE_SPAN, text)
    prose = (re.sub(_ACTIVE_MARKUP, r"\\", each) for each in pieces[::3])
    spans = (*map(escape_code, pieces[1::3]), "")
    escaped = "".join(plain + span for plain, span in zip(prose, spans, strict=True))
    is_doubtful = re.search(_MAY_SPOIL_SPAN, "`".join(pieces[::3]))
    return _without_imports(escaped) if is_doubtful else escaped


def split_comments(markdown: str) -> tuple[str, list[str]]:
    """Return a text without its comments, and those comments. Code spans hold none."""
    comments = []

    def taken(found: re.Match[str]) -> str:
        if found[0].startswith("`"):
            return found[0]
        comments.append(" ".join(found[0].split()))
        return ""

    if "<!--" in markdown:
        markdown = re.sub(rf"{_CODE_SPAN}|{_COMMENT}", taken, markdown)
    return markdown, comments


def escape_code(text: str) -> str:
    return re.sub(_BREAKS_OUT, r"\\", text)


def valid_unicode(text: str) -> str:
    """Replace the bytes that a program's output held and that are not UTF-8."""
    return text.encode(errors="surrogateescape").decode(errors="replace")


def without_escapes(output: str) -> str:
    """Drop a program's colour codes, which would hide a secret's name from the gate."""
    return re.sub(r"\x1b\[[\d;]*[A-Za-z]", "", output)
