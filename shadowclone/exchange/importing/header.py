"""Reads, from a rule file's front matter, when an agent is to load the file.

Cursor's header is not YAML: a bare `*.ts` would be an alias there. So it is read by lines.
"""

import re
from typing import NamedTuple

from shadowclone.core.front_matter import find_front_matter
from shadowclone.profile.passages import blanked

_FIELD = re.compile(r"(?m)^([A-Za-z_-]+)[ \t]*:(.*(?:\n(?![A-Za-z_-]+[ \t]*:).*)*)")
_GLOB = re.compile(r"""(?:\{[^{}\n]*\}|[^,\n"'])+""")
_OF_GLOBS = ("globs", "paths", "applyto")
_EVERY_FILE = re.compile(r"(?:\*\*/)*\*{1,2}(?:\.\*)?")


class Header(NamedTuple):
    body: str
    """The file's text, with blank lines in place of the header."""
    globs: list[str]
    is_on_request: bool
    """Whether it is loaded only when the user or the agent asks for it."""
    has_exceptions: bool = False
    """Whether it has globs that start with `!`, which no trigger can express."""


def read_header(name: str, text: str) -> Header:
    """Return what the header of the file with that name says."""
    opening = len(text) - len(text.lstrip("\n"))
    found = find_front_matter(text[opening:])
    if found is None:
        return Header(text, [], False)
    fields = {key.lower(): value for key, value in _FIELD.findall(found[1])}
    body = text[:opening] + blanked(found) + text[opening + found.end() :]
    always, mode = (_values(fields.get(key, "").lower()) for key in ("alwaysapply", "trigger"))
    if always == ["true"] or mode == ["always_on"]:
        return Header(body, [], False)
    written = [each for key in _OF_GLOBS for each in _values(fields.get(key, ""))]
    globs = [each for each in written if each[0] != "!"]
    needs_globs = bool(mode) or name.lower().endswith((".mdc", ".instructions.md"))
    is_everywhere = any(map(_EVERY_FILE.fullmatch, globs))
    return Header(body, [] if is_everywhere else globs, needs_globs and not globs, globs != written)


def _values(written: str) -> list[str]:
    """Return the entries of a list, in any of the ways in which people write one."""
    written = re.sub(r"(?m)(?:^|[ \t])#.*|^[ \t]*- ", "", written).strip()
    if written.startswith("[") and written.endswith("]"):
        written = written[1:-1]
    values = (each.strip().removeprefix("./") for each in _GLOB.findall(written))
    return [each for each in values if each not in ("", "null", "~", "|", ">", ">-")]
