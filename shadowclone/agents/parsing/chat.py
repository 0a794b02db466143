"""Turns the entries of a transcript into sightings, in the same way for every store."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

from shadowclone.agents.parsing.formats import Format
from shadowclone.agents.parsing.lines import CORRUPT
from shadowclone.agents.parsing.markup import MARKER
from shadowclone.agents.parsing.pairing import prompt_key, words_hint
from shadowclone.agents.protocols.events import (
    HEADLESS,
    Entry,
    Foretold,
    Happening,
    Kind,
    Origin,
    Sighting,
    Site,
    Span,
    hint_of,
    stable_hash,
)
from shadowclone.agents.protocols.hooks import HELD

T = TypeVar("T")


@dataclass
class Chat:
    """What one copy of a transcript holds. It has no text."""

    address: str
    site: Site
    sightings: list[Sighting] = field(default_factory=list)
    outcomes: dict[int, bool] = field(default_factory=dict)
    subagents: list[str] = field(default_factory=list)
    lead: Span | None = None
    """The record of the agent's latest prose."""
    skipped_lines: int = 0
    damaged: bool = False
    is_subagent: bool = False
    unattended: bool = False
    """Whether a program wrote its prompts: a parent agent, or shadowclone."""

    @property
    def prompts(self) -> list[Sighting]:
        return [each for each in self.sightings if each.kind is Kind.PROMPT]

    def at_site(self, site: Site) -> "Chat":
        """Move the chat and all its sightings to `site`, and return it."""
        self.site = site
        self.sightings = [each._replace(site=site) for each in self.sightings]
        return self


def fullest(chats: Iterable[Chat]) -> Chat:
    """Return the most complete copy of a chat. A store can lag behind, or keep only a stub."""
    return max(chats, key=lambda chat: (len(chat.prompts), bool(chat.sightings), not chat.damaged))


class Reader:
    """Reads one batch of a source's transcripts."""

    def __init__(self, source: str, format_of: Callable[[str], Format], read_git: bool) -> None:
        self._source, self._format_of, self._read_git = source, format_of, read_git
        self._known: dict[object, Any] = {}

    def read(self, address: str, origin: Origin, undated: int = 0) -> Chat:
        """Read the transcript at `address` into a chat.

        `origin` and the time `undated` stand until the transcript itself says otherwise.
        """
        builder = _Builder(self._source, address, origin, self._read_git, undated)
        try:
            for record in self._format_of(address).read(address):
                if record is None:
                    builder.chat.skipped_lines += 1
                else:
                    builder.add(*record)
        except CORRUPT:
            builder.chat.damaged = True
        # Only now, since a later record can show that nobody was there.
        builder.chat.sightings = [each for each in builder.chat.sightings if not each.sent_by]
        return builder.chat

    def once(self, look_up: Callable[[str], T], argument: str) -> T:
        """Return `look_up(argument)`, computed once for the batch, since many chats share it."""
        if (look_up, argument) not in self._known:
            self._known[look_up, argument] = look_up(argument)
        return cast(T, self._known[look_up, argument])


class _Builder:
    def __init__(
        self, source: str, address: str, origin: Origin, read_git: bool, undated: int
    ) -> None:
        self.chat = Chat(address, Site("", None, "", "", None, None))
        self._source, self._read_git = source, read_git
        self._at = undated
        self._stated_at: int | None = None
        self._turn = 0
        self._seen: Counter[int] = Counter()
        self._calls: dict[str, int] = {}
        self._is_ours = self._just_refused = False
        self._is_headless = False
        self._sender: str | None = None
        self._foretold: list[Foretold] = []
        self._parent = origin.parent
        self._move(origin)

    def _move(self, origin: Origin) -> None:
        old = self.chat.site
        folder = origin.folder or old.folder
        git = (origin.branch, origin.remote) if self._read_git else (None, None)
        if origin.session:
            folder = folder if origin.session == old.session else origin.folder
            self.chat.site = Site(
                origin.session, origin.parent or self._parent, folder, folder, *git
            )
        else:
            self.chat.site = Site(old.session, old.parent, folder, old.start or folder, *git)
        # What was said in another folder may be about another owner's work.
        self.chat.lead = self.chat.lead if folder == old.folder else None
        if origin.is_subagent:
            self.chat.is_subagent = self.chat.unattended = True

    def add(self, span: Span, entry: Entry) -> None:
        if entry.origin:
            self._move(entry.origin)
        if entry.at and entry.at != self._stated_at:
            self._at = self._stated_at = entry.at
        elif self._at and entry.happenings:
            self._at += 1  # Keeps the order of what has no time, or only a coarse one.
        for part, moment in enumerate(entry.happenings):
            if self._counts(moment):
                self._sight(span, entry, part, moment)
        for call, succeeded in entry.outcomes:
            if call in self._calls:
                self.chat.outcomes[self._calls.pop(call)] = succeeded
        if entry.prose:
            self.chat.lead, self._just_refused = span, False
        self.chat.subagents += entry.subagents
        self._foretold += [entry.foretold] if entry.foretold else []
        if entry.is_headless is not None:
            self._note_run(entry.is_headless)

    def _note_run(self, is_headless: bool) -> None:
        """Take in how the client is run, which also holds for a prompt that has no answer yet."""
        self._is_headless, sightings = is_headless, self.chat.sightings
        last = sightings[-1] if sightings else None
        is_open = last and last.kind is Kind.PROMPT and last.lead == self.chat.lead
        if last and is_open and last.sent_by in (None, HEADLESS):
            self._sender = HEADLESS if is_headless else None
            sightings[-1] = last._replace(sent_by=self._sender)

    def _sender_of(self, entry: Entry, prompt: str) -> str | None:
        foretold = next((each.sent_by for each in self._foretold if each.text in prompt), None)
        self._foretold.clear()
        return entry.sent_by or foretold or (HEADLESS if self._is_headless else None)

    def _counts(self, moment: Happening) -> bool:
        kind = moment.kind
        if kind is Kind.PROMPT and (moment.text or "").startswith(HELD):
            return False  # Our stop hook's reason, which some clients save as if it were typed.
        if kind is Kind.PROMPT:
            self._is_ours = (moment.text or "").startswith(MARKER)
            self.chat.unattended |= self._is_ours
        # A refusal also ends the turn, which is the same act.
        repeats = kind is Kind.INTERRUPTION and self._just_refused
        self._just_refused = kind is Kind.DENIAL
        return not (repeats or self._is_ours) and (
            kind is Kind.COMMAND or not self.chat.is_subagent
        )

    def _sight(self, span: Span, entry: Entry, part: int, moment: Happening) -> None:
        kind, site = moment.kind, self.chat.site
        identity = entry.identity or site.session
        if kind is Kind.PROMPT:
            key = self._numbered(identity, kind, words_hint(moment.text))
            key = self._turn = prompt_key(key, moment.text if entry.is_verbatim else None)
        else:
            # Sessions that run side by side do the same thing in the same second.
            key = self._numbered(identity, kind, self._turn, hint_of(moment.text))
        if kind is Kind.COMMAND and moment.id:
            self._calls[moment.id] = key
        lead = None if kind is Kind.COMMAND else self.chat.lead
        text_part = part if moment.text else None
        if kind is Kind.PROMPT:
            self._sender = self._sender_of(entry, moment.text or "")
        # With nobody there, what refuses or interrupts is a program too.
        is_sent = kind is Kind.PROMPT or (kind is not Kind.COMMAND and self._sender == HEADLESS)
        sender = self._sender if is_sent else None
        sighting = Sighting(key, kind, self._at, site, span, text_part, None, lead, sender)
        self.chat.sightings.append(sighting)

    def _numbered(self, *traits: object) -> int:
        alike = stable_hash(self._source, *traits)
        self._seen[alike] += 1
        return stable_hash(alike, self._seen[alike])
