"""Makes traces of the user's own history: commands, boundaries and timing, and no words."""

from collections import defaultdict
from itertools import groupby
from pathlib import Path

import msgspec

from shadowclone.agents.protocols.events import Kind
from shadowclone.core.clock import format_instant
from shadowclone.core.config.consent import AGENT_COMMANDS, SHELL
from shadowclone.core.errors import UserError
from shadowclone.core.ids import short_id
from shadowclone.core.revisions.files import replace_file
from shadowclone.core.workspace import Workspace
from shadowclone.measure.replay.trace import VERSION, Command, Reflection, Trace, TraceSession, Turn
from shadowclone.models.index import AgentSession, Event, Place, Transcript
from shadowclone.transcripts.gate import resolve_redacted
from shadowclone.transcripts.index.mentions import Mentions
from shadowclone.transcripts.index.owners import Owners
from shadowclone.transcripts.index.views import readable_events, ref_of

# Transcripts hold no reflections, and inventing lessons would measure this adapter.
_NOT_RECORDED = Reflection("not_recorded")


def adapt_history(workspace: Workspace, source: str) -> dict[Path, Trace]:
    """Write one trace for each owner to the state folder, and return the traces by path."""
    for needed in (source,) if source == SHELL else (source, AGENT_COMMANDS):
        if needed not in workspace.consent.sources:
            raise UserError(f"{needed} may not be read. Run: shadowclone sources enable {needed}")
    by_owner = defaultdict(list)
    with workspace.database.read() as database:
        owners = Owners(database)
    for session in _sessions(workspace, source):
        by_owner[owners.of(session.scope)].append(session)
    traces = {
        workspace.paths.traces / f"{source}-{short_id(owner)}.json": Trace(
            VERSION, sessions, f"{source}, {owner}"
        )
        for owner, sessions in sorted(by_owner.items())
    }
    with workspace.changing():
        for path, trace in traces.items():
            replace_file(path, msgspec.json.encode(trace))
    return traces


def _sessions(workspace: Workspace, source: str) -> list[TraceSession]:
    where = (Place.scope, Place.folder, Event.place_id)
    query = readable_events(AgentSession.name, *where, Event.at, Event.succeeded)
    query = query.where(Transcript.source == source, Event.kind.in_([Kind.PROMPT, Kind.COMMAND]))
    order = (AgentSession.name, Place.scope, Event.transcript_id, Event.offset, Event.part)
    with workspace.database.read() as database:
        rows = database.execute(query.order_by(*order)).all()
    sessions, mentions = [], Mentions(workspace.settings)
    for (name, scope), group in groupby(rows, lambda row: (row.name, row.scope)):
        events, turns = list(group), list[Turn]()
        refs = {ref_of(row) for row in events if row.kind == Kind.COMMAND and row.part is not None}
        texts = dict(zip(refs, resolve_redacted(list(refs)), strict=True))
        at = next((row.at for row in events if row.at), 1000)
        for row in events:
            if row.kind == Kind.PROMPT or not turns:
                at = max(at, row.at)  # Clocks are set back, and subagents' records interleave.
                turns.append(Turn(format_instant(at), _NOT_RECORDED))
            text = texts.get(ref_of(row))
            if text and not mentions.in_event(text, source, row.folder, row.place_id, row.at):
                turns[-1].commands.append(Command(text, row.succeeded))
        sessions.append(TraceSession(name, turns, scope))
    return sessions
