"""Reads Claude Code's transcripts: `projects/<folder>/<session>.jsonl`.

Those of subagents lie beside or below them.
"""

from pathlib import Path

import msgspec

from shadowclone.agents.claude_code.locations import claude_folders
from shadowclone.agents.claude_code.records import (
    PLAN_TOOL,
    SHELL_TOOLS,
    ClaudeRecord,
    decode,
    happenings_of,
    notice_in,
)
from shadowclone.agents.parsing.calls import remember_call
from shadowclone.agents.parsing.formats import Format, Lines
from shadowclone.agents.parsing.lines import RawLine
from shadowclone.agents.parsing.pairing import prompt_key
from shadowclone.agents.protocols.events import (
    NOTICE,
    Entry,
    Happening,
    Kind,
    Sighting,
    Site,
    Span,
    hint_of,
    stable_hash,
)
from shadowclone.core.clock import parse_instant
from shadowclone.core.config.settings import Settings

_QUEUE_LIMIT = 50


def roots(settings: Settings) -> list[Path]:
    return [folder / "projects" for folder in claude_folders(settings.paths)]


def name_of(path: str) -> str | None:
    # The whole path: a copy or a move is recognised by the ids of its records.
    is_transcript = path.endswith(".jsonl") and "tool-results" not in path.split("/")[-3:]
    return path if is_transcript else None


def format_of(address: str) -> Format:
    return Lines(_entry)


def _entry(line: bytes) -> Entry:
    record = decode(line)
    said = record.blocks if record.type == "assistant" else []
    return Entry([*happenings_of(record)], "\n".join(b.text for b in said if b.type == "text"))


class _Queued(msgspec.Struct, array_like=True):
    key: int
    at: int
    span: Span | None
    """None for an entry that nobody typed, which still takes its turn in the queue."""
    words: int


class _ClaudeState(msgspec.Struct, omit_defaults=True):
    at: int = 0
    start: str = ""
    folder: str = ""
    headless: bool = False
    just_refused: bool = False
    plan_call: str = ""
    lead: Span | None = None
    waiting: list[_Queued] = []
    absorbed: list[_Queued] = []
    calls: dict[str, int] = {}


class ClaudeParser:
    """Turns the lines of one transcript into sightings, and can go on from a saved state."""

    def __init__(self, path: Path, state: bytes, read_git: bool) -> None:
        self.outcomes: dict[int, bool] = {}
        self._read_git = read_git
        self._name = path.stem
        self._is_subagent = path.name.startswith("agent-")
        self._state = msgspec.json.decode(state, type=_ClaudeState) if state else _ClaudeState()

    @property
    def lead(self) -> Span | None:
        return self._state.lead

    def save(self) -> bytes:
        return msgspec.json.encode(self._state)

    def read(self, line: RawLine) -> list[Sighting]:
        record, state = decode(line.content), self._state
        if record.cwd:
            # What was said in another folder may be about another owner's work.
            state.lead = state.lead if record.cwd == state.folder else None
            state.folder = record.cwd
            state.start = state.start or record.cwd
            state.headless = record.is_headless
        if record.type == "assistant":
            state.just_refused = runs_command = False
            for block in record.blocks:
                if block.name == PLAN_TOOL:
                    state.plan_call = block.id
                elif block.text and not record.is_sidechain:
                    state.lead = line.span
                runs_command |= block.name in SHELL_TOOLS
            if not runs_command:
                return []  # Nearly half of all lines.
        elif record.type == "queue-operation":
            return self._follow_queue(record, line)
        elif record.worktree_session and record.worktree_session.original_cwd:
            state.start = record.worktree_session.original_cwd
        elif state.calls:
            for block in record.blocks:
                if block.tool_use_id in state.calls:
                    failed = block.is_error or record.tool_denial_kind or record.user_feedback
                    self.outcomes[state.calls.pop(block.tool_use_id)] = not failed
        sightings = self._disown_absorbed(record) if state.absorbed else []
        for part, moment in enumerate(happenings_of(record)):
            if sighting := self._sight(record, line, part, moment):
                sightings.append(sighting)
        return sightings

    def _sight(
        self, record: ClaudeRecord, line: RawLine, part: int, moment: Happening
    ) -> Sighting | None:
        state, kind = self._state, moment.kind
        if kind is not Kind.COMMAND:
            # The marker that follows a refusal belongs to the same act.
            repeats = kind is Kind.INTERRUPTION and moment.id and state.just_refused
            state.just_refused = kind is Kind.DENIAL
            if repeats or self._is_subagent:
                return None
        if kind is Kind.DENIAL and moment.id and moment.id == state.plan_call:
            kind = Kind.PLAN
        state.at = parse_instant(record.timestamp) or state.at
        site, span = self._site(record), line.span
        key = stable_hash("claude", record.uuid or (site.session, span), part)
        if kind is Kind.PROMPT:
            key = prompt_key(key, moment.text)
        elif kind is Kind.COMMAND and moment.id:
            remember_call(state.calls, moment.id, key)
        replaces = self._claim_absorbed(moment) if state.absorbed else None
        lead = None if kind is Kind.COMMAND else state.lead
        return Sighting(
            key, kind, state.at, site, span, part if moment.text else None, replaces, lead
        )

    def _follow_queue(self, record: ClaudeRecord, line: RawLine) -> list[Sighting]:
        """Track the queue of messages typed mid-turn, and count each one that is removed.

        In some versions the queue is the only trace of such a message. One that is removed was
        handed to the running turn. If a proper record of it follows, that takes its place.
        """
        state = self._state
        if record.operation == "enqueue":
            typed = next((m.text for m in happenings_of(record) if m.kind is Kind.PROMPT), None)
            at = parse_instant(record.timestamp) or state.at
            key = prompt_key(stable_hash("claude-queue", at, hint_of(typed)), typed)
            state.waiting.append(_Queued(key, at, line.span if typed else None, hint_of(typed)))
            del state.waiting[:-_QUEUE_LIMIT]
        elif record.operation not in ("dequeue", "remove"):
            state.waiting.clear()
        elif state.waiting:
            named = hint_of(record.content.strip()) if isinstance(record.content, str) else None
            queued = next((q for q in state.waiting if q.words == named), state.waiting[0])
            state.waiting.remove(queued)
            if record.operation == "remove" and queued.span and not state.headless:
                state.absorbed = [*state.absorbed[-_QUEUE_LIMIT:], queued]
                site = self._site(record)
                return [Sighting(queued.key, Kind.PROMPT, queued.at, site, queued.span, 0)]
        return []

    def _disown_absorbed(self, record: ClaudeRecord) -> list[Sighting]:
        """Replace a queued prompt with a notice, if this record shows that a program sent it.

        The queue holds a program's prompts too. Only the record that follows shows that.
        """
        hint, state = hint_of(notice_in(record)), self._state
        for queued in state.absorbed:
            if queued.words == hint and queued.span:
                state.absorbed.remove(queued)
                where = (queued.at, self._site(record), queued.span, 0)
                key = stable_hash(queued.key, NOTICE)
                return [Sighting(key, Kind.PROMPT, *where, queued.key, None, NOTICE)]
        return []

    def _claim_absorbed(self, moment: Happening) -> int | None:
        if moment.kind is Kind.PROMPT:
            for queued in self._state.absorbed:
                if queued.words == hint_of(moment.text):
                    self._state.absorbed.remove(queued)
                    return queued.key
        return None

    def _site(self, record: ClaudeRecord) -> Site:
        session = record.session_id or self._name
        parent = record.first_session_id if record.first_session_id != session else None
        branch = record.git_branch if self._read_git else None
        return Site(session, parent, self._state.folder, self._state.start, branch, None)


parser = ClaudeParser
