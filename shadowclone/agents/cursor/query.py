"""Finds what the human typed in a message that Cursor has filled with context."""

import re
from datetime import UTC, datetime

from shadowclone.agents.protocols.events import Entry, Happening, Kind
from shadowclone.core.clock import checked_instant

OPENING, CLOSING = "<user_query>", "</user_query>"

_BY_CURSOR = (
    "Briefly inform the user about the task result",
    "Perform any necessary follow-up actions",
    "Implement the plan as specified",
)
_SUMMARY = re.compile(
    r"\W{0,5}(?:(?:previous )?conversation summary|your conversation was summarized"
    r"|summary of (?:the |our )?(?:previous |earlier )?conversation|this session is being contin)",
    re.IGNORECASE,
)
_ELEMENT = re.compile(r"(?:^|(?<=>))[ \t]*+<([A-Za-z][\w-]*+)(?:\s[^<>]{0,4096})?>", re.MULTILINE)
_CONTEXT_TAG = r"<(?:rules|timestamp|[a-z]++(?:_[a-z]++)++)"
_CONTEXT = re.compile(rf"{_CONTEXT_TAG}(?:>\r?\n| )|^[ \t]*+{_CONTEXT_TAG}>", re.MULTILINE)
_QUERY_TAG = re.compile(r"</?user_query>")
_TIME = re.compile(
    r"<timestamp>\w+, (\w{3})\w* (\d+, \d{4}),? (?:at )?(\d+:\d\d)\s([AP]M) "
    r"\(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)"
)


def user_entry(message: str) -> Entry:
    """Return an entry for what the user typed in a message. It is empty if they typed nothing."""
    message = message.strip()
    if "<system_notification>" in message or _SUMMARY.match(message):
        return Entry()
    typed = _typed(message)
    if typed is None or is_by_cursor(typed):
        return Entry()
    return Entry([Happening(Kind.PROMPT, typed or None)], at=_time(message))


def is_by_cursor(typed: str) -> bool:
    """Return whether Cursor itself wrote this prompt."""
    # The button that builds a plan puts the plan's title first.
    return any(part.startswith(_BY_CURSOR) for part in typed.split("\n\n", 2)[:2])


def _typed(message: str) -> str | None:
    if OPENING not in message or CLOSING not in message:
        bare = _CONTEXT.split(message, maxsplit=1)[0].strip()
        return bare if bare and not message.startswith("<") else None
    position, passed = 0, set[str]()
    while element := _ELEMENT.search(message, position):
        name, position = element[1], element.end()
        if name == "user_query":
            end = _end_of_query(message, position)
            # An attached file can close its own element and forge a query. The real end follows.
            stray = max((_stray_end(message, each, end) for each in passed), default=-1)
            if stray < 0:
                return message[position:end].strip() if end >= 0 else None
            position = stray
        elif not element[0].endswith("/>"):
            passed.add(name)
            position = message.find(f"</{name}>", position)
            if position < 0:
                break
    return None


def _end_of_query(message: str, start: int) -> int:
    """Return where the query's closing tag is. A pasted chat brings its own tags, which nest."""
    depth = 1
    for tag in _QUERY_TAG.finditer(message, start):
        depth += 1 if tag[0] == OPENING else -1
        if depth == 0:
            return tag.start()
    return message.find(CLOSING, start)


def _stray_end(message: str, name: str, start: int) -> int:
    is_stray = message.count(f"</{name}>", start) > message.count(f"<{name}", start)
    return message.rfind(f"</{name}>") if is_stray else -1


def _time(message: str) -> int | None:
    found = _TIME.search(message)
    if found is None:
        return None
    *local, sign, hours, minutes = found.groups("0")
    try:
        moment = datetime.strptime(" ".join(local), "%b %d, %Y %I:%M %p").replace(tzinfo=UTC)
    except ValueError:
        return None
    ahead = (int(hours) * 3600 + int(minutes) * 60) * (-1 if sign == "-" else 1)
    return checked_instant((moment.timestamp() - ahead) * 1000)
