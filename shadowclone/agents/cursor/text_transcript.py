"""Reads Cursor's older `.txt` transcripts, in which nothing is escaped."""

import re
from collections.abc import Iterator
from pathlib import Path
from textwrap import dedent

from shadowclone.agents.cursor.messages import SHELL_TOOLS
from shadowclone.agents.cursor.query import CLOSING, OPENING, user_entry
from shadowclone.agents.protocols.events import Entry, Happening, Kind

_ROLE = re.compile(r"^(user|assistant):[ \t]*+$", re.MULTILINE)
_CONTEXT = re.compile(r"\s*+<(?!user_query>)([\w-]++)[^<>]{0,4096}>")
_CALL = re.compile(r"^\[Tool call\] (\w+).*+((?:\n(?:[ \t].*+|$))*+)", re.MULTILINE)
_COMMAND = re.compile(r"^command: ?(.*+(?:\n(?!\w+: ).*+)*+)", re.MULTILINE)
_BLOCK = re.compile(r"^\[(?:Thinking|Tool call|Tool result)\]", re.MULTILINE)


def entries(address: str) -> Iterator[Entry]:
    content = Path(address).read_text("utf-8-sig", errors="replace")
    wraps_queries = OPENING in content
    for role, body in _turns(content):
        if role == "assistant":
            calls = (call for call in _CALL.finditer(body) if call[1] in SHELL_TOOLS)
            # After the first block, prose cannot be told from thinking or output for certain.
            prose = _BLOCK.split(body, maxsplit=1)[0].strip()
            yield Entry([Happening(Kind.COMMAND, _command(call[2])) for call in calls], prose)
        elif OPENING in body or not wraps_queries:
            # Among wrapped queries, a bare one is the agent quoting a line that says "user:".
            yield user_entry(body)


def _turns(content: str) -> Iterator[tuple[str, str]]:
    """Yield each turn's role and text. A marker in a query or an attached file starts no turn."""
    role, start, seen, depth = "", 0, 0, 0
    last_closing = content.rfind(CLOSING)
    for marker in _ROLE.finditer(content):
        if marker.start() < seen:
            continue
        if role == "user":
            passed = content[seen : marker.start()]
            depth += passed.count(f"\n{OPENING}") - passed.count(CLOSING)
        seen = marker.start()
        if depth <= 0 or seen > last_closing:
            if role:
                yield role, content[start:seen]
            role, start, depth = marker[1], marker.end(), 0
            seen = _after_context(content, start) if role == "user" else seen
    if role:
        yield role, content[start:]


def _after_context(content: str, position: int) -> int:
    while element := _CONTEXT.match(content, position):
        if (end := _end_of(element[1], content, element.end())) < 0:
            break
        position = end
    return position


def _end_of(name: str, content: str, start: int) -> int:
    """Return where an element ends. An attached chat brings the same tags, which nest."""
    depth, first = 1, -1
    for tag in re.compile(rf"</{name}>|<{name}[>\s]").finditer(content, start):
        depth += -1 if tag[0].startswith("</") else 1
        if depth == 0:
            return tag.end()
        if first < 0 and tag[0].startswith("</"):
            first = tag.end()
    return first


def _command(arguments: str) -> str | None:
    command = _COMMAND.search(dedent(arguments))
    return command[1].strip() if command else None
