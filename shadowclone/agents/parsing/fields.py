"""Decodes small values that many stores write alike: commands, exit codes, times and folders."""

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
    """Return the `command` among a shell tool's arguments, or None if they have another shape."""
    record = arguments.encode() if isinstance(arguments, str) else bytes(arguments)
    try:
        return decode_record(_SHELL_INPUT, record).command
    except msgspec.DecodeError:
        return None


def reports_failure(result: Raw, exit_code: re.Pattern[bytes]) -> bool:
    """Return whether the client put a non-zero code after the output, which stays undecoded."""
    codes = exit_code.findall(memoryview(result)[-_TRAILER_BYTES:])
    return bool(codes) and int(codes[-1]) != 0


def instant(value: object) -> int | None:
    """Return milliseconds since the epoch, from ISO 8601 text or from such a number."""
    if isinstance(value, str):
        return parse_instant(value)
    return checked_instant(value) if isinstance(value, int | float) else None


def folder_at(uri: str) -> str:
    """Return the path in a local `file:` URI.

    It is empty for a folder on another machine, whose path may mean something else here.
    """
    parts = urlsplit(uri)
    return unquote(parts.path) if (parts.scheme, parts.netloc) == ("file", "") else ""
