"""Judges whether an edit has broken a file of a skill."""

import codecs
import re
from typing import NamedTuple

from shadowclone.agents.shelves import SKILL_FILE
from shadowclone.core.front_matter import body_of, front_matter
from shadowclone.skills.library.document import faults_of

_MARKER = re.compile(rb"^(?:<{7}|>{7})(?: .*)?\r?$", re.MULTILINE)
_TEXT_LINE = re.compile(r"^[ \t]*+[^#\s]", re.MULTILINE)
_FENCED = re.compile(rb"^[ \t]*(```|~~~).*?^[ \t]*\1", re.DOTALL | re.MULTILINE)


class Fault(NamedTuple):
    """What is wrong with a file, and whether the user may have meant it."""

    cause: str
    """Words that follow the file's name in a sentence, such as "is empty". They quote nothing."""
    may_be_meant: bool = True


def fault_in(name: str, file: str, old: bytes | None, new: bytes) -> Fault | None:
    """Return what is wrong with `new` that was not with `old`, the file as last synced."""
    is_main = file == SKILL_FILE
    new, old = new.removeprefix(codecs.BOM_UTF8), old and old.removeprefix(codecs.BOM_UTF8)
    if not new.strip():
        return Fault("is empty", not is_main) if is_main or (old and old.strip()) else None
    if not _is_utf8(new) and (_is_utf8(old) if old else is_main):
        is_wide = new.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return Fault("is saved as UTF-16" if is_wide else "is not UTF-8 text", not is_main)
    if _has_new_markers(old, new):
        return Fault("has conflict markers")
    if not old:
        return None
    if is_main and _is_utf8(old) and (fault := _new_fault(name, old.decode(), new.decode())):
        return fault
    return Fault("is cut short") if _is_cut_short(old, new) else None


def _is_utf8(content: bytes) -> bool:
    return b"\0" not in content and content.decode(errors="ignore").encode() == content


def _has_new_markers(old: bytes | None, new: bytes) -> bool:
    """Return whether an edit has added conflict markers.

    Markers that come with a code block of their own are an example, and do not count.
    """
    if b"\0" in new or not _MARKER.search(new):
        return False
    bare_before, bare_now = (_MARKER.findall(_FENCED.sub(b"", x)) for x in (old or b"", new))
    if len(bare_now) > len(bare_before):
        return True
    has_same_blocks = old is not None and len(_FENCED.findall(new)) <= len(_FENCED.findall(old))
    return has_same_blocks and len(_MARKER.findall(new)) > len(_MARKER.findall(old or b""))


def _new_fault(name: str, old: str, new: str) -> Fault | None:
    """Return the fault that an edit has added to a SKILL.md, if any.

    An edit to a skill that was invalid already is held only if it makes things worse.
    """
    was_readable = _is_readable(old)
    faults = faults_of(name, new.encode())
    if not _is_readable(new):
        has_lost_header = body_of(old) != old and body_of(new) == new
        if was_readable or has_lost_header:
            return Fault(f"is invalid ({faults[0]})", False)
    elif was_readable and (added := [f for f in faults if f not in faults_of(name, old.encode())]):
        return Fault(f"is invalid ({added[0]})")
    if body_of(old).strip() and not body_of(new).strip():
        return Fault("has nothing after its front matter")
    if _TEXT_LINE.search(body_of(old)) and not _TEXT_LINE.search(body_of(new)):
        return Fault("has nothing but headings")
    return None


def _is_readable(text: str) -> bool:
    try:
        front_matter(text)
    except ValueError:
        return False
    return True


def _is_cut_short(old: bytes, new: bytes) -> bool:
    """Return whether the file now stops mid-line, as after a failed write and not an edit."""
    if not old.startswith(new) or not old[len(new) :].strip():
        return False
    is_mid_line = not new.endswith(b"\n") and old[len(new)] not in b"\r\n"
    return b"\0" in old or (is_mid_line and old.endswith(b"\n"))
