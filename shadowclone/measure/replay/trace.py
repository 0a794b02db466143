"""Defines the format of a trace, and loads and checks one."""

from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from shadowclone.core.clock import parse_instant
from shadowclone.core.errors import UserError
from shadowclone.core.scope import names
from shadowclone.core.user_files import decode

VERSION = 1
MAX_BYTES = 256 * 1024 * 1024
# Each of these has the rules worked out anew.
MAX_TURNS_WITH_WORDS = 5000
OUTCOMES = ("lessons", "unreadable", "model_error", "not_recorded")


class Part(Struct, forbid_unknown_fields=True, omit_defaults=True):
    pass


class Lesson(Part):
    """A rule that a model proposed, or that was worked out, after one turn."""

    text: str
    origin: Literal["recorded", "derived"]
    """Whether a model said it at the time, or it was worked out for the trace."""
    quote: str = ""
    lasting: bool = False
    everywhere: bool = False
    replaces: str = ""


class Reflection(Part):
    """What came of asking a model for lessons after one turn."""

    outcome: Literal["lessons", "unreadable", "model_error", "not_recorded"]
    lessons: list[Lesson] = []


class Command(Part):
    command: str
    succeeded: bool | None = None


class Turn(Part):
    at: str
    reflection: Reflection
    prompt: str | None = None
    commands: list[Command] = []
    rejections: list[str] = []


class TraceSession(Part):
    id: str
    turns: list[Turn]
    scope: str = "local:/trace"


class Trace(Part):
    version: int
    sessions: list[TraceSession]
    name: str = ""


class _Versioned(Struct):
    version: object = None


def load_trace(path: Path) -> Trace:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UserError(f"{path} is larger than {MAX_BYTES >> 20} MB. Split it.")
        text = decode(path, path.read_bytes())
        version = msgspec.json.decode(text, type=_Versioned).version
        if version != VERSION:
            found = f"version {version}" if isinstance(version, int) else "no known version"
            raise UserError(f"{path} has {found}, and this shadowclone reads version {VERSION}.")
        trace = msgspec.json.decode(text, type=Trace)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None
    except (msgspec.DecodeError, RecursionError) as error:
        raise UserError(f"{path} is not a trace: {error}.") from None
    if fault := _fault_in(trace):
        raise UserError(f"{path}: {fault}.")
    return trace


def _fault_in(trace: Trace) -> str | None:
    seen, worded = set(), 0
    for number, session in enumerate(trace.sessions):
        where, before = f"sessions[{number}]", 0
        if (session.id, session.scope) in seen:
            return f"{where} repeats an earlier session's id"
        seen.add((session.id, session.scope))
        is_remote = names.from_remote(f"https://{session.scope}") == session.scope.lower()
        if not (is_remote or session.scope.startswith(f"{names.LOCAL}/")):
            return f"{where}.scope must be like github.com/acme/api or local:/folder"
        for step, turn in enumerate(session.turns):
            if (at := parse_instant(turn.at)) is None:
                return f"{where}.turns[{step}].at is not an ISO 8601 time"
            if at < before:
                return f"time runs backwards at {where}.turns[{step}]"
            if turn.reflection.lessons and turn.reflection.outcome != "lessons":
                return f"{where}.turns[{step}] has lessons, but another outcome"
            before = at
            worded += bool(turn.prompt or turn.reflection.lessons or turn.rejections)
    if worded > MAX_TURNS_WITH_WORDS:
        return (
            f"over {MAX_TURNS_WITH_WORDS:,} turns have a prompt, a lesson or a rejection. Split it"
        )
    return None
