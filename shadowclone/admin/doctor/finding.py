"""The outcome of one check."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    check: str
    status: Literal["ok", "warning", "problem"]
    detail: str
    fix: str | None = None
    """A command."""
