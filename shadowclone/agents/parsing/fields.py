"""Small values that many stores write alike: commands, exit codes, times and folders."""

import re
from urllib.parse import unquote, urlsplit

import msgspec
from msgspec import Raw, Struct

from shadowclone.agents.parsing.lines import decode_record
from shadowclone.core.clock import checked_instant, parse_instant

_TRAILER_BYTES = 300


class _ShellInput(Struct):
    command: str


_SHELL_INPUT = msgspec.json.Decoder(_ShellInput)


def command_in(arguments: Raw | str) -> str | None:
    """The `command` among a shell tool's arguments. None if they have another shape."""
    record = arguments.encode() if isinstance(arguments, str) else bytes(arguments)
    try:
        return decode_record(_SHELL_INPUT, record).command
    except msgspec.DecodeError:
        return None


def reports_failure(result: Raw, exit_code: re.Pattern[bytes]) -> bool:
    """Whether the client put a non-zero code after a command's output, which stays undecoded."""
    codes = exit_code.findall(memoryview(result)[-_TRAILER_BYTES:])
    return bool(codes) and int(codes[-1]) != 0


def instant(value: object) -> int | None:
    """From ISO 8601, or from milliseconds since the epoch."""
    if isinstance(value, str):
        return parse_instant(value)
    return checked_instant(value) if isinstance(value, int | float) else None


def folder_at(uri: str) -> str:
    """Empty for a folder on another machine, whose path may mean something else here."""
    parts = urlsplit(uri)
    return unquote(parts.path) if (parts.scheme, parts.netloc) == ("file", "") else ""
