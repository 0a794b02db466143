"""The one file that a remote holds: a header, and then a line of JSON for each rule."""

from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta

from shadowclone.core.errors import UserError
from shadowclone.core.scope import names
from shadowclone.core.text import printable
from shadowclone.models.rules import Provenance
from shadowclone.profile.bullets import setting_lines, write_item
from shadowclone.profile.guard_lines import GuardSpec
from shadowclone.profile.layout import file_of, scope_of
from shadowclone.profile.outline import read_outline
from shadowclone.profile.trigger_lines import TriggerSpec

FILE = "shadowclone-rules.jsonl"
FORMAT = 1
MAX_BYTES = 32 * 1024 * 1024

_CONFLICT = ("<<<<<<<", "=======", ">>>>>>>", "|||||||")
_MEND = "Nothing was changed. Mend it in a clone and push, or delete the file there and sync again."
_Id = Annotated[str, Meta(pattern=r"\A[0-9a-f]{8}\Z")]
_Hash = Annotated[str, Meta(pattern=r"\A[0-9a-f]{1,64}\Z")]


class State(StrEnum):
    ACTIVE = "active"
    REJECTED = "rejected"
    RETIRED = "retired"


class Record(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """One rule as machines share it. One that is retired, or was never active, has no words."""

    id: _Id
    state: State
    scope: Annotated[str, Meta(max_length=400)] = ""
    text: str = ""
    provenance: Provenance = Provenance.DECLARED
    placed: bool = False
    decided: bool = False
    guard: GuardSpec | None = None
    trigger: TriggerSpec | None = None
    rank: Annotated[float, Meta(ge=0, lt=1e6)] = 0.0
    asserted: Annotated[int, Meta(ge=0, lt=1_000_000)] = 0
    """The day since 1970 on which it was last said. Of two learned rivals, the later stands."""
    forked_from: _Id | None = None
    imported: bool = False
    """Whether it came from an instruction file, of which other machines may have a copy."""
    into: _Id | None = None
    """The rule that a retired one was merged into."""
    digests: tuple[_Hash, ...] = ()
    versions: Annotated[tuple[_Hash, ...], Meta(min_length=1)] = ("0",)
    """A random mark for each change, which shows whose copy is the older after a force-push."""


class _Header(msgspec.Struct, omit_defaults=True):
    format: int
    scopes: tuple[str, ...] = ()
    apart: tuple[_Hash, ...] = ()


class Contents(NamedTuple):
    """What the file holds. The order of the records is that of the profile."""

    records: dict[str, Record]
    scopes: tuple[str, ...] = ()
    """The owners that the remote was limited to, for the next machine that joins."""
    apart: tuple[str, ...] = ()
    """A hash of each owner that has another remote, for the machines that lack that one."""


def encode(contents: Contents) -> str:
    rows = (_Header(FORMAT, contents.scopes, contents.apart), *contents.records.values())
    return "".join(msgspec.json.encode(row).decode() + "\n" for row in rows)


def decode(content: bytes) -> Contents:
    """Return what a file holds, or raise `UserError` with the line at fault."""
    every = enumerate(content.removeprefix(b"\xef\xbb\xbf").splitlines(), 1)
    lines = [(number, line) for number, line in every if line.strip()]
    for number, line in lines:
        if line.startswith(tuple(map(str.encode, _CONFLICT))):
            raise _fault(number, "a merge conflict is unresolved")
    header, records = _Header(FORMAT), dict[str, Record]()
    reader = msgspec.json.Decoder(Record)
    for number, line in lines:
        try:
            if number == lines[0][0]:
                header = _checked(msgspec.json.decode(line, type=_Header), number)
                continue
            record = reader.decode(line)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            raise _fault(number, "this is not a line that shadowclone writes") from None
        if record.id in records:
            raise _fault(number, f"rule {record.id} is there twice")
        if problem := _form_problem(record):
            raise _fault(number, problem)
        records[record.id] = record
    return Contents(records, header.scopes, header.apart)


def reads_back(record: Record) -> bool:
    """Return whether the profile would hold the record as one rule, with just these settings."""
    try:
        settings = setting_lines(record.guard, record.trigger)
        item = write_item("- ", record.text, f"<!-- rule {record.id} declared -->", settings)
        found = read_outline(Path(FILE), "\n".join(item)).bullets
    except UserError:
        return False
    written = [(each.id, each.text.split(), each.guard, each.trigger) for each in found]
    return written == [(record.id, record.text.split(), record.guard, record.trigger)]


def in_order(records: Iterable[Record], order: Iterable[str]) -> dict[str, Record]:
    """Return the active records by scope and then as in `order`, and the others by id."""
    places = {rule_id: number for number, rule_id in enumerate(order)}

    def place(record: Record) -> tuple[bool, str, int, str]:
        if record.state != State.ACTIVE:
            return True, "", 0, record.id
        return False, record.scope, places.get(record.id, len(places)), record.id

    return {record.id: record for record in sorted(records, key=place)}


def is_shared_scope(scope: str) -> bool:
    """Return whether it is `global` or a hosted scope, whose file lies within the profile."""
    parts = scope.split("/")
    if scope != "".join(printable(scope).split()) or ":" in parts[0] or {"", ".", ".."} & {*parts}:
        return False
    return scope_of(Path(), file_of(Path(), scope)) == scope


def _checked(header: _Header, number: int) -> _Header:
    if header.format > FORMAT:
        raise UserError(
            "The remote was written by a newer shadowclone, so nothing was changed. "
            "Upgrade on this machine, and sync again."
        )
    if not all(each == names.GLOBAL or is_shared_scope(f"{each}/x") for each in header.scopes):
        raise _fault(number, "this names something that is no owner")
    return header


def _form_problem(record: Record) -> str:
    if not record.text.strip():
        is_bare = not (record.text or record.scope or record.state == State.ACTIVE)
        return "" if is_bare else "this rule has no text"
    if record.state == State.RETIRED or record.into:
        return "a retired rule has no text"
    if "\0" in record.text:
        return "this rule holds a NUL, which no profile can"
    return "" if is_shared_scope(record.scope) else "its scope is no owner or repository"


def _fault(number: int, cause: str) -> UserError:
    return UserError(f"In the remote's {FILE}, line {number}: {cause}. {_MEND}")
