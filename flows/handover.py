"""What a command gives its flow besides parameters. Prefect stores those, and anyone can set them.

So an approval is never a parameter. A flow that was handed none goes by standing consent.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from shadowclone.core.user import NOBODY, User
from shadowclone.core.workspace import Workspace


class Handover(NamedTuple):
    workspace: Workspace
    user: User = NOBODY
    prepared: object = None
    """Work that the command has planned already, and had approved if that is needed."""


_HANDOVER: ContextVar[Handover] = ContextVar("handover")


@contextmanager
def handing_over(handover: Handover) -> Iterator[None]:
    token = _HANDOVER.set(handover)
    try:
        yield
    finally:
        _HANDOVER.reset(token)


def handed_over() -> Handover | None:
    """Return None in a flow that no command of ours has started, as in a work pool."""
    return _HANDOVER.get(None)
