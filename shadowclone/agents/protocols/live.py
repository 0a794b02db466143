"""Defines what an agent's `live.py` offers, so that a prompt can become a rule as it is typed."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

from shadowclone.agents.protocols.events import Site
from shadowclone.agents.protocols.hooks import Json


class TypedPrompt(NamedTuple):
    """A prompt that a person seems to have typed. Its text has not passed the gate."""

    text: str
    """As the adapter will read it from the transcript, so without what the client marks."""
    site: Site
    transcript: str
    marks_pastes: bool
    """Whether the client marks a long paste, which is then missing from `text`, and a command."""


def unmarked_prompt(text: str, session: str, folder: str, transcript: str) -> TypedPrompt:
    """Return the prompt of a client that marks no paste, and tells a hook of no other folder."""
    site = Site(session, None, folder, folder, None, None)
    return TypedPrompt(text, site, transcript, marks_pastes=False)


class LivePart(Protocol):
    """Tells a person's prompts from the others for which an agent calls the prompt hook."""

    def typed_prompt(self, payload: Json, environ: Mapping[str, str]) -> TypedPrompt | None:
        """Return the prompt that a hook was given, or None if a program may have sent it."""

    def sent_text(self, record: bytes) -> str:
        """Return what a transcript's line sent in the user's place, whoever wrote it."""
