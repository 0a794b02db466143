"""Reads the files into what would become rules. Nothing that may be a secret gets past here."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from shadowclone.agents.protocols.instructions import IMPORT_DEPTH, imports_in
from shadowclone.agents.registry import instructions_of
from shadowclone.core.errors import UserError, file_error
from shadowclone.core.ids import short_id
from shadowclone.core.redact.secrets import redact, without_given_values
from shadowclone.core.scope import names
from shadowclone.core.scope.git_files import find_root
from shadowclone.core.text import printable
from shadowclone.core.user_files import read_text
from shadowclone.core.workspace import Workspace
from shadowclone.exchange.block import read_block, require_no_conflict, unescaped
from shadowclone.exchange.importing.files import Finder, Origin, RuleFile
from shadowclone.exchange.importing.header import read_header
from shadowclone.exchange.importing.reader import Passage, read_passages
from shadowclone.exchange.portable import holds_secret
from shadowclone.exchange.replacement import words_of
from shadowclone.learn.curation.actions import MAX_CHARACTERS
from shadowclone.models.rules import Provenance
from shadowclone.profile.blocks import NestingError, open_fence
from shadowclone.profile.guard_lines import GuardSpec
from shadowclone.profile.markdown import as_written
from shadowclone.profile.passages import OF_A_GLOBAL_FILE, line_checksums, without_copies
from shadowclone.profile.trigger_lines import (
    TriggerSpec,
    read_trigger_line,
    trigger_line,
    trigger_problem,
)

MAX_BYTES = 512 * 1024

# What Claude Code's /init puts at the top of the file that it writes.
_GENERATED = re.compile(r"This file provides guidance to Claude Code", re.IGNORECASE)


class Finding(NamedTuple):
    """A passage as the rule that it would become."""

    text: str
    scope: str
    origin: Origin
    file: RuleFile
    line: int
    checksums: list[int]
    """Of its lines. Empty if no agent is sure to load them."""
    trigger: TriggerSpec | None
    guard: GuardSpec | None
    is_placed: bool = False
    """Whether the user has given its scope."""

    @property
    def digest(self) -> str:
        return digest_of(self.text, self.trigger)


def digest_of(text: str, trigger: TriggerSpec | None) -> str:
    said = words_of(text), trigger and trigger_line(trigger)
    return short_id(said) + short_id(said, "")


@dataclass
class Reading:
    findings: list[Finding] = field(default_factory=list)
    files: list[RuleFile] = field(default_factory=list)
    """Those that were read."""
    notes: list[str] = field(default_factory=list)
    """What was left out, and why."""
    failures: list[UserError] = field(default_factory=list)


def read_files(
    workspace: Workspace, finder: Finder, files: list[RuleFile], follows: bool
) -> Reading:
    """Read the files, and with `follows` those that they import. A bad one stops no other."""
    reading, seen = Reading(), set[tuple[str, str]]()
    for _ in range(IMPORT_DEPTH if follows else 1):
        further: list[RuleFile] = []
        for file in files:
            if (key := (os.path.realpath(file.path), file.memory_of)) in seen:
                continue
            seen.add(key)
            try:
                reader = _FileReader(workspace, finder, file, reading.notes)
                reading.findings += list(reader.findings())
            except UserError as error:
                reading.failures.append(error)
                continue
            reading.files += [file] if reader.text else []
            if not file.memory_of:
                further += finder.imported_by(
                    file, imports_in(workspace.paths, file.path, reader.text)
                )
        files = further
    return reading


def _within(subfolder: str, glob: str) -> str:
    """Return a glob of a subfolder's file as it reads from the top of the repository."""
    if glob.startswith(subfolder):
        return glob
    return subfolder + (glob if "/" in glob else f"**/{glob}")


class _FileReader:
    def __init__(
        self, workspace: Workspace, finder: Finder, file: RuleFile, notes: list[str]
    ) -> None:
        self._paths, self._finder, self._file, self._notes = workspace.paths, finder, file, notes
        self.text, self._lines, self._checksums, self._clean = "", [""], [0], {""}

    def findings(self) -> Iterator[Finding]:
        try:
            yield from self._in_memories() if self._file.memory_of else self._in_instructions()
        except NestingError as error:
            raise self._fault(error.line, "this is nested too deeply. Indent it less.") from None

    def _read(self) -> None:
        path = self._file.path
        if path.stat().st_size > MAX_BYTES:
            raise UserError(f"{path} is larger than {MAX_BYTES >> 10} KB, so it was not read.")
        text = without_copies(read_text(path))
        require_no_conflict(path, text)
        self.text, self._lines, self._checksums = text, text.split("\n"), line_checksums(text)
        # Only the whole file shows some secrets for what they are, as a table's header does.
        self._clean = set(redact(text).split("\n"))

    def _in_memories(self) -> Iterator[Finding]:
        instructions, exclusions = instructions_of(self._file.memory_of), self._finder.exclusions
        try:
            project = instructions.memory_folder(self._file.path)
        except UserError as error:
            self._notes.append(str(error))
            return
        if project and exclusions.cover(project):
            return
        self._read()
        for text, folder in instructions.memories(self._file.path, self.text):
            folder = folder or project
            if folder is None and exclusions and text.strip():
                self._note(None, "it draws on all of your work, of which some is excluded")
            elif not (folder and exclusions.cover(folder)):
                passages = read_passages(text, is_personal=True, title_counts=False)
                yield from self._screened(
                    passages, self._finder.scope_of(folder), Origin.AGENT, False
                )

    def _in_instructions(self) -> Iterator[Finding]:
        self._read()
        file, header = self._file, read_header(self._file.path.name, self.text)
        scope, below = self._finder.scope_of(file.folder), self._subfolder()
        origin = Origin.AGENT if _GENERATED.search(self.text[:400]) else file.origin
        origin = Origin.ON_REQUEST if header.is_on_request and origin == Origin.USER else origin
        if (opened := open_fence(header.body)) is not None:
            self._note(opened, "the block of code there is never closed. All below it is code")
        if header.has_exceptions:
            where = self._paths.shorten(file.path)
            self._notes.append(f"The globs with ! in {where} are left out of its rules' triggers.")
        globs = [_within(below, each) for each in header.globs]
        trigger = self._trigger(globs or [*filter(None, [below])])
        block = read_block(file.path, header.body)
        rest = ("" if n in block.extent else e for n, e in enumerate(header.body.split("\n")))
        is_topical = file.path.parent.name in ("rules", "instructions")
        is_personal = scope == names.GLOBAL or is_topical or file.path.name.endswith("rules")
        passages = read_passages("\n".join(rest), is_personal, is_topical and not trigger)
        passages = [each._replace(trigger=trigger) for each in passages]
        yield from self._screened(passages, scope, origin, not header.is_on_request)
        exported = (
            Passage(unescaped(e.text), e.first, e.every_line, e.trigger or trigger, e.guard)
            for e in block.bullets
        )
        yield from self._screened(
            list(exported), scope, Origin.REPOSITORY, not header.is_on_request
        )

    def _subfolder(self) -> str:
        """Return the folder that the file is for, if that is only a part of its repository."""
        folder = self._file.folder
        top = folder and find_root(folder, Path(os.path.realpath(self._paths.home)))
        return f"{folder.relative_to(top)}/" if folder and top and top != folder else ""

    def _trigger(self, globs: list[str]) -> TriggerSpec | None:
        if not globs:
            return None
        trigger = TriggerSpec(before=[], paths=list(dict.fromkeys(globs)))
        if trigger_problem(trigger) or read_trigger_line(trigger_line(trigger)) != trigger:
            raise self._fault(0, "give each glob from the top of the repository, such as db/*.sql")
        return trigger

    def _screened(
        self, passages: Sequence[Passage], scope: str, origin: Origin, is_loaded: bool
    ) -> Iterator[Finding]:
        for each in passages:
            text = printable(each.text, keep="\n\t")
            if (
                not self._clean.issuperset(self._lines[number] for number in each.lines)
                or holds_secret(text, Provenance.QUOTED, each.guard, each.trigger)
                or without_given_values(text) != text
            ):
                self._note(each.line, "it seems to hold a secret")
                continue
            try:
                text = as_written(text).text if len(text) <= MAX_CHARACTERS else ""
            except UserError:
                text = ""
            if not text:
                self._note(each.line, "it would not read as one rule")
                continue
            checksums = sorted({self._checksums[n] for n in each.lines} - {0}) if is_loaded else []
            checksums += [OF_A_GLOBAL_FILE] * bool(checksums and self._file.folder is None)
            yield Finding(text, scope, origin, self._file, each.line + 1, checksums, *each[-2:])

    def _note(self, line: int | None, cause: str) -> None:
        where = self._paths.shorten(self._file.path) + (
            "" if line is None else f", line {line + 1}"
        )
        self._notes.append(f"Left out {where}, since {cause}.")

    def _fault(self, line: int, cause: str) -> UserError:
        return file_error(self._file.path, f"{self._file.path}, line {line + 1}: {cause}")
