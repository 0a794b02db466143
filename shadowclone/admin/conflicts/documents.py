"""Reads the instruction files and skills that the user has allowed into single statements."""

import os
import re
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from shadowclone.admin.conflicts.conflict import Conflict, Kind, Side
from shadowclone.admin.reach.folders import KnownFolders
from shadowclone.agents.shelves import SKILL_FILE, global_shelves
from shadowclone.core.config.consent import AGENT_INSTRUCTIONS, SKILLS
from shadowclone.core.errors import UserError
from shadowclone.core.redact.secrets import redact
from shadowclone.core.scope import names
from shadowclone.core.user_files import read_text
from shadowclone.core.workspace import Workspace
from shadowclone.learn.distill.instructions import instruction_files
from shadowclone.profile.blocks import parse_blocks
from shadowclone.profile.bullets import as_condition
from shadowclone.profile.outline import read_outline
from shadowclone.profile.passages import blanked, without_copies
from shadowclone.skills.library.document import scope_in
from shadowclone.skills.library.records import read_record
from shadowclone.skills.library.shelves import Shelves, library_of

_CHARACTERS_READ = 100_000
_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n.*?\n---[ \t]*$", re.DOTALL | re.MULTILINE)


class Documents:
    """The statements of every allowed file that agents read along with some rules."""

    def __init__(
        self,
        workspace: Workspace,
        known: KnownFolders,
        scopes: Collection[str] | None,
        is_worth_parsing: Callable[[str], bool],
    ) -> None:
        """`scopes` are those of the rules. With None, the files of every known folder are read."""
        self._workspace, self._known = workspace, known
        self._is_worth_parsing = is_worth_parsing
        self.lines: list[Side] = []
        self.unread: list[Conflict] = []
        self._seen: set[tuple[str, str, str]] = set()
        if AGENT_INSTRUCTIONS in workspace.consent.sources:
            self._read_instructions(scopes)
        if SKILLS in workspace.consent.sources:
            self._read_skills()

    def _read_instructions(self, scopes: Collection[str] | None) -> None:
        # A new global rule is not worth a visit to every repository. `doctor` makes that.
        narrow = set(scopes or ()) - {names.GLOBAL}
        current = [self._known.current] if self._known.current else []
        present = self._known.present if scopes is None or narrow else {}
        folders = [f for f, now in present.items() if scopes is None or narrow & {*now.applying}]
        for file, folder in instruction_files(self._workspace, [*current, *folders]).items():
            self._read(file, names.local(str(folder)) if folder else names.GLOBAL)

    def _read_skills(self) -> None:
        paths, shelves = self._workspace.paths, Shelves(self._workspace)
        for name in sorted(each for each in shelves.names() if not shelves.is_excluded(each)):
            record = read_record(paths, name)
            for shelf in (*global_shelves(paths), library_of(paths)):
                if os.path.isfile(file := shelf.path / name / SKILL_FILE):
                    self._read(file, record.scope if record else names.GLOBAL, name)

    def _read(self, file: Path, scope: str, skill: str = "") -> None:
        if self._workspace.consent.excludes(scope):
            return
        try:
            text = without_copies(read_text(file)[:_CHARACTERS_READ])
            scope = (skill and scope_in(text.encode())) or scope
            # Copies of one skill, and an AGENTS.md that is a copy of CLAUDE.md, count once.
            if (skill, scope, text.strip()) not in self._seen and self._is_worth_parsing(text):
                self._seen.add((skill, scope, text.strip()))
                self.lines += [
                    Side(redact(statement), scope, "", file, line + 1, skill)
                    for line, statement in sorted(_statements(file, text))
                ]
        except UserError as error:
            detail = f"{str(error).rstrip('.')}. Until then, it is not checked for conflicts."
            self.unread.append(Conflict(Kind.UNREAD, detail, Side("", "", file=file).edit_command))


def _statements(file: Path, text: str) -> Iterator[tuple[int, str]]:
    """Yield each bullet, paragraph and block of code, with its line and the headings above it."""
    text = _FRONT_MATTER.sub(blanked, text)
    yield from ((bullet.first, bullet.text) for bullet in read_outline(file, text).bullets)
    lines = text.split("\n")
    headings: list[tuple[int, str]] = []
    lead_in = ""
    for block in parse_blocks(lines):
        words = " ".join(block.content.split())
        above = "".join(as_condition(heading) for _, heading in headings)
        if block.kind == "heading":
            headings = [*(each for each in headings if each[0] < block.level), (block.level, words)]
        elif block.kind in ("paragraph", "blockquote"):
            words = words or " ".join(" ".join(e.content for e in block.children).split())
            yield block.first, above + words
        elif block.kind in ("fence", "code_block"):
            opening = lines[block.first].strip() if block.kind == "fence" else "```"
            yield block.first, f"{above}{lead_in}\n{opening}\n{block.content}{opening[:3]}"
        elif block.kind == "table":
            rows = ((number, lines[number].strip("| ")) for number in block.lines[2:])
            yield from ((n, above + re.sub(r" *\| *", ". ", row)) for n, row in rows)
        # Only the sense of a lead-in matters to the code below it. Its words are a statement.
        is_lead_in = block.kind == "paragraph" and words.rstrip("*_").endswith(":")
        lead_in = re.split(r"(?<=[.!?]) ", words)[-1] if is_lead_in else ""
