"""Finds the tagged elements that a program put into a message, whatever their names."""

import re
from collections.abc import Iterator

from shadowclone.learn.authorship.asides import Aside, Reason

_TAG = re.compile(r"<(/?)([A-Za-z][\w:.-]{0,60}+)((?:\s[^<>]{0,400}+)?)>")
_BRACKET = re.compile(r"\[(/?)([A-Za-z][\w -]{1,40})\]")
# What wrappers call the part that was typed.
_HOLDS_REQUEST = re.compile(
    r"(?:user|human)(?:[_-]?(?:query|request|message|prompt|input|text))?|query|request", re.I
)
_SCHEDULES = re.compile(r"heartbeat|schedul|automation|cron", re.I)


def tagged_parts(text: str) -> Iterator[Aside]:
    """Yield the tagged elements of a message, less any inner one that holds the user's request.

    An element counts if it opens a line or has a compound name. `Vec<T>` does neither.
    """
    if "[/" in text:
        yield from _bracketed(text)
    if "<" not in text:
        return
    tags = list(_TAG.finditer(text))
    closings = _closings(tags)
    position = 0
    for number, tag in enumerate(tags):
        if tag[1] or tag.start() < position:
            continue
        opens_line = (
            not text[max(position, tag.start() - 8) : tag.start()].rpartition("\n")[2].strip()
        )
        if number in closings:
            if not (opens_line or re.search("[_-]", tag[2])):
                continue
            last = closings[number]
            end = tags[last].end()
        elif opens_line and _opens_block(text, tag):
            last, end = len(tags), len(text)
        else:
            continue
        reason = Reason.SCHEDULED if _SCHEDULES.search(tag[2]) else Reason.MARKUP
        start, position = tag.start(), end
        for inner in range(number, last) if reason is Reason.MARKUP else ():
            is_request = inner in closings and _HOLDS_REQUEST.fullmatch(tags[inner][2])
            if is_request and tags[inner].start() >= start:
                yield Aside(start, tags[inner].end(), reason)
                start = tags[closings[inner]].start()
        yield Aside(start, max(start, end), reason)


def _bracketed(text: str) -> Iterator[Aside]:
    opened: dict[str, int] = {}
    for tag in _BRACKET.finditer(text):
        if not tag[1]:
            opened.setdefault(tag[2].lower(), tag.start())
        elif tag[2].lower() in opened:
            yield Aside(opened.pop(tag[2].lower()), tag.end(), Reason.MARKUP)


def _opens_block(text: str, tag: re.Match[str]) -> bool:
    """Return whether a tag that is never closed still opens a block.

    "<Button> has no label" only mentions a tag.
    """
    ends_line = text[tag.end() : tag.end() + 2].startswith(("\n", "\r\n"))
    is_compound = re.search("[_-]", tag[2]) is not None or tag[2].isupper()
    is_plural = tag[2].islower() and len(tag[2]) > 5
    stands_free = not text[tag.end() : tag.end() + 1].startswith(("-", "/", ".", "_"))
    return stands_free and not tag[3].endswith("/") and (ends_line or is_compound or is_plural)


def _closings(tags: list[re.Match[str]]) -> dict[int, int]:
    """Return the number of the tag that closes each opening tag, where one does."""
    waiting: dict[str, list[int]] = {}
    closings: dict[int, int] = {}
    for number, tag in enumerate(tags):
        if not tag[1]:
            waiting.setdefault(tag[2], []).append(number)
        elif waiting.get(tag[2]):
            closings[waiting[tag[2]].pop()] = number
    return closings
