"""Reads Antigravity CLI's prompt history, also the best record of a conversation's folder."""

from bisect import bisect_left
from collections.abc import Container, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import msgspec

from shadowclone.agents.parsing.fields import instant
from shadowclone.agents.parsing.lines import decode_lines
from shadowclone.agents.parsing.pairing import (
    FORK_OF,
    hint_in,
    is_for_the_client,
    unnamed_session,
    words_hint,
)
from shadowclone.agents.parsing.survey import ChatCopy
from shadowclone.agents.protocols.events import Entry, Happening, Kind, Origin, Sighting

NAME = "history.jsonl"

_NEARBY_MS = 120_000
_LAG_MS = 2000  # A log keeps whole seconds, so its time can be the earlier one.


class _HistoryLine(msgspec.Struct, rename="camel"):
    display: str
    timestamp: float | str | None = None
    workspace: str | None = None
    conversation_id: str | None = None
    type: str | None = None


_LINE = msgspec.json.Decoder(_HistoryLine)


class Stay(NamedTuple):
    """A folder that a conversation was in from a given time on."""

    since: int
    folder: str


class Workspaces:
    """The folder of each conversation, as the prompt history gives it. It keeps no text."""

    def __init__(self, lines: Sequence[_HistoryLine]) -> None:
        self._stays: dict[str, list[Stay]] = {}
        for line in lines:
            if line.conversation_id and line.workspace:
                stays = self._stays.setdefault(line.conversation_id, [])
                if not stays or stays[-1].folder != line.workspace:
                    stays.append(Stay((instant(line.timestamp) or 0) - _LAG_MS, line.workspace))
        self._named = {line.conversation_id for line in lines}
        self._began = min((instant(line.timestamp) or 0 for line in lines), default=None)
        # A conversation's first line has no id.
        self._openings = sorted(
            (instant(line.timestamp) or 0, words_hint(line.display), line.workspace or "")
            for line in lines
            if not line.conversation_id
        )

    def stays_of(self, conversation: str, prompts: Sequence[Sighting]) -> list[Stay]:
        """Return the folders that a conversation was in: several if it was resumed elsewhere."""
        stays = self._stays.get(conversation, [])
        opened_in = self._opened_in(prompts[0]) if prompts else ""
        return [Stay(0, opened_in), *stays] if opened_in else stays

    def lacks(self, conversation: str, prompts: Sequence[Sighting]) -> bool:
        """Return whether nobody typed this conversation at the CLI: it records every such prompt.

        One with several turns that is older than the history was typed before that was cleared.
        """
        if self._began is None or not prompts or (prompts[1:] and prompts[-1].at < self._began):
            return False
        first = prompts[0]
        near = self._openings_near(first.at, _NEARBY_MS)
        is_opened = any(words == hint_in(first.key) for _, words, _ in near)
        return conversation not in self._named and not is_opened

    def _openings_near(self, at: int, window: int) -> list[tuple[int, int, str]]:
        return self._openings[self._before(at - window) : self._before(at + window)]

    def _opened_in(self, first: Sighting) -> str:
        at, hint = first.at, hint_in(first.key)
        # The nearer window first, since the same words may open a chat elsewhere soon after.
        for window in (_LAG_MS, _NEARBY_MS):
            near = self._openings_near(at, window)
            if folders := {folder for _, words, folder in near if words == hint}:
                return folders.pop() if len(folders) == 1 else ""
        return ""

    def version(self, conversation: str, copy: ChatCopy) -> object:
        """Return a value that changes when a new history line could place the conversation."""
        openings = self._before(copy.changed_ns // 10**6 + _NEARBY_MS)
        return self._stays.get(conversation) or (openings, self._began is None)

    def _before(self, at: int) -> int:
        return bisect_left(self._openings, (at,))


def workspaces(address: str) -> Workspaces:
    path = Path(address)
    return Workspaces(list(filter(None, decode_lines(path, _LINE))) if path.is_file() else [])


def entries(address: str) -> Iterator[Entry | None]:
    parents: dict[str, str | None] = {}
    forking: dict[str, str] = {}
    for line, following in pairwise([*decode_lines(Path(address), _LINE), None]):
        if line is None:
            yield None
            continue
        typed, at, folder = line.display.strip(), instant(line.timestamp), line.workspace or ""
        session = line.conversation_id or _opened_by(line, following, parents)
        session = session or unnamed_session(folder, at)
        forked = forking.pop(folder, None)
        parent = parents.setdefault(session, forked if line.conversation_id else None)
        if typed.split()[:1] == ["/fork"]:
            forking[folder] = FORK_OF + session
        elif typed and line.type != "slash_command" and not is_for_the_client(typed):
            origin = Origin(session, folder, parent)
            yield Entry(
                [Happening(Kind.PROMPT, typed)], at=at, identity=f"{NAME} {at}", origin=origin
            )


def _opened_by(
    line: _HistoryLine, following: _HistoryLine | None, seen: Container[str]
) -> str | None:
    """Return the id of the conversation that a line without one opens.

    The id is on the next line, if that goes on in the same folder.
    """
    if following is None or following.workspace != line.workspace:
        return None
    return None if following.conversation_id in seen else following.conversation_id
