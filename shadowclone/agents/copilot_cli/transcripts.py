"""Reads Copilot CLI's transcripts: `session-state/<id>/events.jsonl`.

Before version 1.0 they were named `<id>.jsonl`.
"""

import re
from pathlib import Path

import msgspec
from msgspec import Raw, Struct

from shadowclone.agents.copilot_cli.locations import copilot_home
from shadowclone.agents.parsing.chat import Chat, Reader
from shadowclone.agents.parsing.fields import command_in, instant, reports_failure
from shadowclone.agents.parsing.formats import Format, Lines
from shadowclone.agents.parsing.lines import decode_record
from shadowclone.agents.parsing.markup import Elements
from shadowclone.agents.parsing.survey import FoundTranscript, StoreSurvey, one_for_each_file
from shadowclone.agents.protocols.events import NOTICE, Entry, Foretold, Happening, Kind, Origin
from shadowclone.core.config.settings import Settings
from shadowclone.core.scope.names import from_remote

_INJECTED = Elements(["system_notification", "system_reminder", "skill-context", "reminder"])
_HEADLESS = "running in non-interactive mode"
_SHELL_TOOLS = frozenset({"bash", "powershell"})
_EXIT_CODE = re.compile(rb"with exit code (-?\d{1,10})>")
_REFUSED = re.compile(rb'\{\s*"kind"\s*:\s*"denied-interactively-by-user"')


class _Event(Struct, rename="camel"):
    type: str = ""
    id: str = ""
    timestamp: str | None = None
    agent_id: str | None = None
    data: Raw = Raw(b"{}")


class _Context(Struct, rename="camel"):
    cwd: str | None = None
    branch: str | None = None
    repository: str | None = None
    repository_host: str | None = None


class _Data(_Context, rename="camel"):
    """An event's data, less `transformedContent`: injected context and attached files."""

    session_id: str = ""
    context: _Context | None = None
    content: str | None = None
    source: str | None = None
    reason: str | None = None
    parent_tool_call_id: str | None = None
    tool_call_id: str = ""
    tool_name: str = ""
    arguments: Raw = Raw()
    success: bool | None = None
    result: Raw = Raw()
    is_autopilot_continuation: bool | None = None
    output: Raw = Raw()


class _HookOutput(Struct):
    decision: str | None = None
    reason: str | None = None


_EVENT = msgspec.json.Decoder(_Event)
_DATA = msgspec.json.Decoder(_Data)
_OUTPUT = msgspec.json.Decoder(_HookOutput | None)


def roots(settings: Settings) -> list[Path]:
    return [copilot_home(settings.paths) / "session-state"]


def find(settings: Settings, survey: StoreSurvey) -> list[FoundTranscript]:
    return one_for_each_file(survey.files(roots(settings)[0], "*.jsonl", "*/events.jsonl"))


def read(found: FoundTranscript, reader: Reader) -> Chat:
    path = Path(found.name)
    return reader.read(found.name, Origin(path.parent.name if path.stem == "events" else path.stem))


def format_of(address: str) -> Format:
    return Lines(entry_of)


def typed_words(text: str) -> str:
    return _INJECTED.remove(text).strip()


def sent_text(line: bytes) -> str:
    event = decode_record(_EVENT, line)
    is_sent = event.type == "user.message"
    return (decode_record(_DATA, bytes(event.data)).content or "") if is_sent else ""


def entry_of(line: bytes) -> Entry:
    event = decode_record(_EVENT, line)
    if event.type not in _READERS:
        return Entry()
    entry = _READERS[event.type](decode_record(_DATA, bytes(event.data)))
    if event.agent_id:  # A subagent, which writes into its parent's file.
        commands = [moment for moment in entry.happenings if moment.kind is Kind.COMMAND]
        entry = Entry(commands, outcomes=entry.outcomes)
    at = instant(event.timestamp)
    return entry._replace(at=at, identity=f"{event.id} {at}" if event.id and at else "")


def _place(data: _Data) -> Entry:
    context = data.context or data
    if not (data.session_id or context.cwd):
        return Entry()
    host, name = context.repository_host, context.repository
    remote = from_remote(f"https://{host}/{name}") if host and name else None
    return Entry(origin=Origin(data.session_id, context.cwd or "", None, context.branch, remote))


def _prompt(data: _Data) -> Entry:
    typed = typed_words(data.content or "")
    is_typed = typed and data.source in (None, "user") and not data.is_autopilot_continuation
    return Entry([Happening(Kind.PROMPT, typed)] if is_typed else [])


def _system_prompt(data: _Data) -> Entry:
    """Read how the client was started, which nothing else in the file says."""
    opening = (data.content or "")[:400]
    return Entry(is_headless=_HEADLESS in opening) if opening.startswith("You are") else Entry()


def _hook_reply(data: _Data) -> Entry:
    """Read the reason for which a hook holds the agent. It comes next, saved as if typed."""
    output = _OUTPUT.decode(data.output) if b'"block"' in bytes(data.output) else None
    reason = typed_words(output.reason or "") if output and output.decision == "block" else ""
    return Entry(foretold=Foretold(NOTICE, reason) if reason else None)


def _reply(data: _Data) -> Entry:
    return Entry(prose="" if data.parent_tool_call_id else data.content or "")


def _call(data: _Data) -> Entry:
    if data.tool_name not in _SHELL_TOOLS:
        return Entry()
    return Entry([Happening(Kind.COMMAND, command_in(data.arguments), data.tool_call_id)])


def _result(data: _Data) -> Entry:
    if data.success is None:
        return Entry()
    # `success` says that the tool ran, whatever the command returned.
    succeeded = data.success and not reports_failure(data.result, _EXIT_CODE)
    return Entry(outcomes=[(data.tool_call_id, succeeded)])


def _permission(data: _Data) -> Entry:
    if not _REFUSED.match(data.result):
        return Entry()
    return Entry([Happening(Kind.DENIAL)], outcomes=[(data.tool_call_id, False)])


def _abort(data: _Data) -> Entry:
    return Entry(
        [Happening(Kind.INTERRUPTION)] if "user" in (data.reason or "user").lower() else []
    )


_READERS = {
    "session.start": _place,
    "session.resume": _place,
    "session.context_changed": _place,
    "user.message": _prompt,
    "system.message": _system_prompt,
    "hook.end": _hook_reply,
    "assistant.message": _reply,
    "tool.execution_start": _call,
    "tool.execution_complete": _result,
    "permission.completed": _permission,
    "abort": _abort,
}
