"""Reads the JSON log of an Antigravity conversation: whole, in pieces, or shortened."""

import re
from collections import deque
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec import Raw, Struct

from shadowclone.agents.parsing.lines import CORRUPT, decode_lines, decode_record
from shadowclone.agents.protocols.events import Entry, Happening, Kind
from shadowclone.core.clock import parse_instant

SHORTENED = "transcript.jsonl"

_SHELL_TOOL = "run_command"
# The client closes a request on a line of its own. Elsewhere the user may be naming the tag.
_REQUEST = re.compile(
    r"\s*<USER_REQUEST>(.*?)(?:\n</USER_REQUEST>|</USER_REQUEST>(?=[ \t]*+(?:[<\r\n]|\Z))"
    r"|\n<[A-Z_]+>\n|\Z)",
    re.DOTALL,
)
_CUT = re.compile(r"(?<!\S)\S*+\n<truncated \d+ bytes>")
# Results stay undecoded. Only the client's own opening lines are compared.
_HEADER = rb'"(?:(?:Created|Completed) At: [^\\]*+|\\[nt]| )*+'
_OUTCOME = re.compile(
    _HEADER + rb"The command (completed successfully|(?:failed|exited)[^\\]{,40})"
)
_DELEGATED = re.compile(_HEADER + rb"Created the following subagents")
_SUBAGENT = re.compile(rb'conversationId\\?"\s*:\s*\\?"([\w-]{1,100})')


class _StepCall(Struct):
    name: str = ""
    args: Raw = Raw(b"{}")


class _Arguments(Struct, rename="pascal"):
    command_line: str


class _Step(Struct):
    source: str = ""
    type: str = ""
    status: str = ""
    created_at: str | None = None
    content: Raw = Raw()
    tool_calls: list[_StepCall] | None = None
    truncated_fields: list[str] | None = None


_STEP = msgspec.json.Decoder(_Step)
_ARGUMENTS = msgspec.json.Decoder(_Arguments)
_TEXT = msgspec.json.Decoder(str | None)


def entries(address: str) -> Iterator[Entry | None]:
    path = Path(address)
    waiting: deque[tuple[str, str]] = deque()
    for piece in sorted(path.glob("*.jsonl")) if path.is_dir() else [path]:
        for step in decode_lines(piece, _STEP):
            try:
                yield _entry(step, waiting, path.name == SHORTENED) if step else None
            except CORRUPT:
                yield None


def dated(at: int | None) -> Entry:
    """Return an empty entry whose identity is its time in seconds.

    A fork copies steps with their times, which every store keeps to the second.
    """
    return Entry(at=at, identity=str(at // 1000) if at else "")


def _entry(step: _Step, waiting: deque[tuple[str, str]], shortened: bool) -> Entry:
    entry = dated(parse_instant(step.created_at))
    if (step.source, step.type) == ("USER_EXPLICIT", "USER_INPUT"):
        if request := _REQUEST.match(_text(step)):
            return entry._replace(happenings=[Happening(Kind.PROMPT, request[1].strip() or None)])
    elif step.type == "PLANNER_RESPONSE":
        calls = {str(number): call for number, call in enumerate(step.tool_calls or [])}
        # Calls have no ids, and are answered in order.
        waiting.clear()
        waiting.extend((number, call.name) for number, call in calls.items())
        commands = [
            Happening(Kind.COMMAND, _command(step, call, shortened), number)
            for number, call in calls.items()
            if call.name == _SHELL_TOOL
        ]
        return entry._replace(happenings=commands, prose=_text(step))
    elif step.source == "MODEL":
        return _result(step, waiting)
    return Entry()


def _text(step: _Step) -> str:
    """Return a step's text up to the first place where the client truncated it.

    A cut can take the end of the request, and leave half a secret on each side.
    """
    text = decode_record(_TEXT, bytes(step.content) or b"null") or ""
    return _CUT.split(text, maxsplit=1)[0] if "<truncated " in text else text


def _command(step: _Step, call: _StepCall, shortened: bool) -> str | None:
    if any(field.startswith("tool_calls") for field in step.truncated_fields or []):
        return None
    try:
        command = decode_record(_ARGUMENTS, bytes(call.args)).command_line
        # The shortened log encodes each argument a second time.
        is_nested = shortened and command.startswith('"')
        return decode_record(_TEXT, command.encode()) if is_nested else command
    except msgspec.DecodeError:
        return None


def _result(step: _Step, waiting: deque[tuple[str, str]]) -> Entry:
    while step.type == "RUN_COMMAND" and waiting and waiting[0][1] != _SHELL_TOOL:
        waiting.popleft()
    number, tool = waiting.popleft() if waiting else ("", "")
    if "invoke_subagent" in (tool, step.type.lower()) or _DELEGATED.match(step.content):
        return Entry(subagents=[name.decode() for name in _SUBAGENT.findall(step.content)])
    if tool == _SHELL_TOOL and (outcome := _OUTCOME.match(step.content)):
        succeeded = outcome[1].startswith(b"completed") or outcome[1].rstrip(b'."').endswith(b" 0")
        return Entry(outcomes=[(number, succeeded)])
    if tool == _SHELL_TOOL and step.status in ("ERROR", "CANCELED", "CANCELLED"):
        return Entry(outcomes=[(number, False)])
    return Entry()
