"""Names the parts of the profile's files that no agent gets."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from shadowclone.core.config.paths import Paths
from shadowclone.core.errors import UserError
from shadowclone.core.redact.secrets import redact
from shadowclone.core.text import one_line
from shadowclone.core.user_files import read_text
from shadowclone.profile.layout import file_of
from shadowclone.profile.outline import read_outline

_EXCERPT = 50
_ON_PURPOSE = ("comment", "front matter", "struck-out bullet")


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
    found = []
    for file in (file_of(paths.profile, scope) for scope in scopes):
        with suppress(UserError):
            for each in read_outline(file, read_text(file)).omissions:
                text = one_line(redact(each.text[:2000]))
                excerpt = text if len(text) <= _EXCERPT else f"{text[: _EXCERPT - 3]}..."
                found.append(Omitted(file, each.first + 1, each.kind, excerpt))
    return found
