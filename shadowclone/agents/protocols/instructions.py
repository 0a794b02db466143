"""What an agent's `instructions.py` states: the files that it loads, and its memories."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from shadowclone.core.config.paths import Paths
from shadowclone.core.text import split_comments

IMPORT_DEPTH = 4
"""How many files deep `@path` is followed."""

_IMPORT = re.compile(r"(?<!\S)@((?:~/|[\w./])[^\s`]*\.md)\b", re.IGNORECASE)
_CODE = re.compile(r"(?sm)^ {0,3}(`{3,}|~{3,}).*?(?:^ {0,3}\1|\Z)|`[^`\n]*`")


class Memory(NamedTuple):
    """A part of a file in which an agent has noted what the user prefers."""

    text: str
    """The file's text, with every other line blank."""
    folder: Path | None
    """Where it holds. None if that is everywhere."""


class Instructions(NamedTuple):
    """Where an agent finds instructions. Each function may name files that do not exist."""

    everywhere: Callable[[Paths], Iterable[Path]] = lambda _: ()
    """The files that it loads in every session."""
    within: Callable[[Path], Iterable[Path]] = lambda _: ()
    """The files of one folder that it loads, when it works there or below."""
    follows_imports: bool = False
    """Whether it also loads each file that is named by `@path`."""
    max_bytes: int | None = None
    """How much it loads of a folder's file."""
    memory_files: Callable[[Paths], Iterable[Path]] = lambda _: ()
    memories: Callable[[Path, str], Iterable[Memory]] = lambda _file, _text: ()
    """Returns the memories in one of those files, given its text."""
    memory_folder: Callable[[Path], Path | None] = lambda _: None
    """Returns the folder that all of such a file is about, if its path shows that."""


def first_present(*files: Path) -> list[Path]:
    """Return the file that takes the place of those after it, or else the last."""
    return [next((each for each in files if os.path.isfile(each)), files[-1])]


def files_below(folder: Path, suffix: str) -> list[Path]:
    return sorted(each for each in folder.rglob("*") if each.name.lower().endswith(suffix))


def imports_in(paths: Paths, file: Path, text: str) -> Iterator[Path]:
    """Yield the Markdown files that a text names by `@path`, outside code and comments."""
    for name in _IMPORT.findall(_CODE.sub("", split_comments(text)[0])) if "@" in text else ():
        yield paths.expand(name) if name.startswith("~") else file.parent / name


def only_section(text: str, title: str) -> str:
    """Return the text with every line blank that is not below a heading of that title."""
    kept, level = [], 0
    for line in text.split("\n"):
        heading = re.match(r"(#+) +(.*)", line)
        if heading and (not level or len(heading[1]) <= level):
            level = len(heading[1]) * (heading[2].strip().lower() == title)
            line = ""
        kept.append(line if level else "")
    return "\n".join(kept)
