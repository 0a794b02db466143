"""The instruction files that Codex loads, and the memories that it writes."""

import re
from collections.abc import Iterator
from pathlib import Path

from shadowclone.agents.codex.locations import codex_home
from shadowclone.agents.protocols.instructions import (
    Instructions,
    Memory,
    first_present,
    only_section,
)

_SUMMARY, _BY_TASK = "memory_summary.md", "MEMORY.md"
_SECTION = "user preferences"


def _within(folder: Path) -> list[Path]:
    return first_present(folder / "AGENTS.override.md", folder / "AGENTS.md")


def _memories(file: Path, text: str) -> Iterator[Memory]:
    if file.name == _SUMMARY:
        yield Memory(only_section(text, _SECTION), None)
        return
    lines_above = 0
    for group in re.split(r"(?m)^(?=# Task Group:)", text):
        if folder := re.search(r"(?m)^applies_to: *cwd=`?(/[^;`\n]*)", group):
            yield Memory(
                "\n" * lines_above + only_section(group, _SECTION), Path(folder[1].strip())
            )
        lines_above += group.count("\n")


INSTRUCTIONS = Instructions(
    lambda paths: _within(codex_home(paths)),
    _within,
    max_bytes=32_768,
    memory_files=lambda paths: [codex_home(paths) / "memories" / e for e in (_SUMMARY, _BY_TASK)],
    memories=_memories,
)
