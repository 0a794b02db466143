"""Decodes each shell's history format, and works out which shell wrote a file."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from shadowclone.agents.parsing.formats import Lines
from shadowclone.agents.parsing.lines import RawLine, read_lines
from shadowclone.agents.protocols.events import Entry, Happening, Kind
from shadowclone.core.clock import checked_instant

_HEAD_BYTES = 256 * 1024
_ZSH_TIME = re.compile(rb": *(\d{1,12}):\d+;")
_BASH_TIME = re.compile(rb"#(\d{9,12})\r?(?:\n|$)")
_FISH_COMMAND = re.compile(rb"- cmd: ?(.*)")
_FISH_TIME = re.compile(rb"\n +when: *(\d{1,12})")
_METAFIED = re.compile(rb"\x83(.)", re.DOTALL)
_CONTINUED = (b"\\\n", b"\\\r\n")


def _lines(file: BinaryIO) -> Iterator[RawLine]:
    return read_lines(file, 0, whole=False)


def _joined(lines: list[RawLine]) -> Iterator[RawLine]:
    """Yield the lines gathered so far as one record, and empty the list."""
    if lines:
        content = b"".join(line.content for line in lines)
        yield RawLine(lines[0].offset, content, lines[-1].end, lines[-1].finished)
        lines.clear()


def _entry(command: bytes, time: re.Match[bytes] | None) -> Entry:
    text = command.decode(errors="replace").strip("\0").strip()
    at = checked_instant(int(time[1]) * 1000) if time else None
    return Entry([Happening(Kind.COMMAND, text)] if text else [], at=at)


def _split_zsh(file: BinaryIO) -> Iterator[RawLine]:
    entry: list[RawLine] = []
    for line in _lines(file):
        entry.append(line)
        if not line.content.endswith(_CONTINUED):
            yield from _joined(entry)
    yield from _joined(entry)


def _decode_zsh(record: bytes) -> Entry:
    command = record.replace(b"\r\n", b"\n").replace(b"\\\n", b"\n")
    if time := _ZSH_TIME.match(command):
        command = command[time.end() :]
    elif command.startswith(b"\\:"):
        command = command[1:]
    # zsh stores some bytes as 0x83 and the byte with one bit flipped.
    return _entry(_METAFIED.sub(lambda match: bytes([match[1][0] ^ 0x20]), command), time)


def _split_bash(file: BinaryIO) -> Iterator[RawLine]:
    """Split a bash history at each timestamp. With no timestamps, each line is an entry."""
    entry: list[RawLine] = []
    for line in _lines(file):
        if _BASH_TIME.match(line.content):
            yield from _joined(entry)
        elif not entry:
            yield line
            continue
        entry.append(line)
    yield from _joined(entry)


def _decode_bash(record: bytes) -> Entry:
    time = _BASH_TIME.match(record)
    return _entry(record[time.end() if time else 0 :].replace(b"\r\n", b"\n"), time)


def _split_fish(file: BinaryIO) -> Iterator[RawLine]:
    entry: list[RawLine] = []
    for line in _lines(file):
        if _FISH_COMMAND.match(line.content):
            yield from _joined(entry)
        entry.append(line)
    yield from _joined(entry)


def _decode_fish(record: bytes) -> Entry:
    command = _FISH_COMMAND.match(record)
    pieces = command[1].split(b"\\\\") if command else []
    return _entry(b"\\".join(p.replace(b"\\n", b"\n") for p in pieces), _FISH_TIME.search(record))


_ZSH = Lines(_decode_zsh, _split_zsh)
_BASH = Lines(_decode_bash, _split_bash)
_FISH = Lines(_decode_fish, _split_fish)
_OPENINGS = {_ZSH_TIME: _ZSH, _BASH_TIME: _BASH, _FISH_COMMAND: _FISH}
_NAMES = {"bash": _BASH, "zsh": _ZSH, "zhistory": _ZSH, ".histfile": _ZSH, "fish": _FISH}


def dialect_of(path: Path) -> Lines:
    """Return the format of a history file.

    It is judged by its first entry, else by its name, else by what only zsh would have written.
    """
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES).removeprefix(codecs.BOM_UTF8).lstrip()
    for opening, dialect in _OPENINGS.items():
        if opening.match(head):
            return dialect
    for word, dialect in _NAMES.items():
        if word in path.name:
            return dialect
    lines = head.splitlines(keepends=True)
    if any(map(_BASH_TIME.match, lines)):
        return _BASH
    is_zsh = any(_ZSH_TIME.match(line) or line.endswith(_CONTINUED) for line in lines)
    return _ZSH if is_zsh else _BASH
