"""Names the parts of the profile's files that no agent gets."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from shadowclone.core.config.paths import Paths
from shadowclone.core.errors import UserError
from shadowclone.core.redact.secrets import redact
from shadowclone.core.text import one_line
from shadowclone.core.user_files import decode, read_text
from shadowclone.profile.layout import file_of
from shadowclone.profile.outline import read_outline

_EXCERPT = 50
_ON_PURPOSE = ("comment", "front matter", "struck-out bullet", "title", "table of contents")


class Omitted(NamedTuple):
    file: Path
    line: int
    kind: str
    excerpt: str

    @property
    def is_on_purpose(self) -> bool:
        """Whether it is in a form that people use for what is not to count."""
        return self.kind in _ON_PURPOSE

    def described(self, paths: Paths) -> str:
        where = f"{paths.shorten(self.file)}, line {self.line}"
        return f'Not delivered: the {self.kind} at {where} ("{self.excerpt}")'


def omissions_in(paths: Paths, scopes: Iterable[str]) -> list[Omitted]:
    """Return what is no part of a rule in those scopes' files, if they can be understood."""
    found: list[Omitted] = []
    for file in (file_of(paths.profile, scope) for scope in scopes):
        with suppress(UserError):
            found += _omissions(file, read_text(file))
    return found


def new_omissions(file: Path, before: bytes | None, after: bytes | None) -> list[Omitted]:
    """Return what an edit added that is no part of a rule, unless that is plainly on purpose."""
    with suppress(UserError):
        earlier = {each.excerpt for each in _omissions(file, decode(file, before))}
        found = _omissions(file, decode(file, after))
        return [each for each in found if each.excerpt not in earlier and not each.is_on_purpose]
    return []


def _omissions(file: Path, text: str) -> Iterator[Omitted]:
    for each in read_outline(file, text).omissions:
        line = one_line(redact(each.text[:2000]))
        excerpt = line if len(line) <= _EXCERPT else f"{line[: _EXCERPT - 3]}..."
        yield Omitted(file, each.first + 1, each.kind, excerpt)
