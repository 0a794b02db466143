"""Cleans text before it is stored, shown or handed to an agent. Hooks use it."""

import re

# These two are part of the spelling in Persian, Hindi and emoji.
_JOINERS = "\u200c\u200d"
# Claude Code loads the file that "@path" names, unless it opens a code span. Comment marks and
# closing tags could end the block that the guidance is delivered in.
_ACTIVE_MARKUP = re.compile(r"(?<![^\W_])(?=@)|(?<=<)(?=[!/])|(?<=--)(?=>)")
_CODE_MENTION = re.compile(r"(?<!\S)`\\(@[^`]+`)")


def printable(text: str, keep: str = "") -> str:
    """Replace each control or invisible character with a space, except joiners and `keep`."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in keep + _JOINERS else " " for c in text)


def one_line(text: str) -> str:
    """Return printable text on one line, with single spaces between its words."""
    return " ".join(printable(text).split())


def as_plain_text(text: str) -> str:
    """Return one line that no agent will take for an import, a comment or a tag."""
    line = one_line(text)
    if "@" not in line and "<" not in line and ">" not in line:
        return line
    escaped = _ACTIVE_MARKUP.sub(r"\\", line)
    return _CODE_MENTION.sub(r"`\1", escaped) if line.count("`") == 2 else escaped


def valid_unicode(text: str) -> str:
    """Replace the bytes that a program's output held and that are not UTF-8."""
    return text.encode(errors="surrogateescape").decode(errors="replace")


def without_escapes(output: str) -> str:
    """Drop a program's colour codes, which would hide a secret's name from the gate."""
    return re.sub(r"\x1b\[[\d;]*[A-Za-z]", "", output)
