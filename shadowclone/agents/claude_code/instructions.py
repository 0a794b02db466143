"""The instruction files that Claude Code loads, and the memories that it writes."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from shadowclone.agents.claude_code.locations import claude_home
from shadowclone.agents.protocols.instructions import Instructions, Memory, files_below
from shadowclone.core.errors import UserError

_OWN_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
_HEADER = re.compile(r"\A---\n.*?\n---[ \t]*$", re.DOTALL | re.MULTILINE)
_ABOUT_OTHER_THINGS = re.compile(r"(?im)^\s*(?:metadata\W+)?type: *\W?(?:project|reference)\b")
_BACKGROUND = re.compile(r"(?ims)^\W*(?:why|how to apply)\W*:.*")


def _within(folder: Path) -> list[Path]:
    own = [folder / name for name in _OWN_FILES]
    fallback = [] if any(map(os.path.isfile, own)) else [folder / "AGENTS.md"]
    return [*own, *fallback, *files_below(folder / ".claude/rules", ".md")]


def _memories(_file: Path, text: str) -> Iterator[Memory]:
    header = _HEADER.match(text)
    if not (header and _ABOUT_OTHER_THINGS.search(header[0])):
        body = _HEADER.sub(lambda found: "\n" * found[0].count("\n"), text)
        yield Memory(_BACKGROUND.sub("", body), None)


def _project_of(file: Path) -> Path:
    """Return the folder whose path, with a dash for each other character, names the project."""
    found = list(_folders_named(Path("/"), file.parent.parent.name))
    if len(found) != 1:
        raise UserError(f"{file.parent} belongs to no folder that can be told, so it is left out.")
    return found[0]


def _folders_named(parent: Path, slug: str) -> Iterator[Path]:
    if not slug:
        yield parent
        return
    with suppress(OSError):
        for name in os.listdir(parent):
            start = "-" + re.sub(r"[^A-Za-z0-9]", "-", name)
            if f"{slug}-".startswith(f"{start}-") and (parent / name).is_dir():
                yield from _folders_named(parent / name, slug.removeprefix(start))


INSTRUCTIONS = Instructions(
    lambda paths: [
        claude_home(paths) / "CLAUDE.md",
        *files_below(claude_home(paths) / "rules", ".md"),
    ],
    _within,
    follows_imports=True,
    memory_files=lambda paths: sorted(claude_home(paths).glob("projects/*/memory/*.md")),
    memories=_memories,
    memory_folder=_project_of,
)
