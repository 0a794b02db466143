"""Defines `HookRequest`, which holds all that is known of one call of a hook."""

import os
from pathlib import Path
from typing import NamedTuple

from shadowclone.agents import known_names
from shadowclone.agents.protocols.hooks import HookCall, Hooks, Json
from shadowclone.core.config.consent import Consent, read_consent
from shadowclone.core.config.paths import Paths
from shadowclone.core.errors import UserError
from shadowclone.deliver.hooks.config_cache import cached_config


class Remark(NamedTuple):
    """What an agent is to be told about a tool that it uses."""

    text: str
    holds: bool
    """Whether the call is denied. Otherwise the model reads the text with the tool's result."""


class Words(NamedTuple):
    """What a hook has to say."""

    text: str = ""
    """For the model."""
    news: str = ""
    """For the user."""

    def join(self, more: "Words") -> "Words":
        text, news = (filter(None, pair) for pair in zip(self, more, strict=True))
        return Words("\n".join(text), " ".join(news))


class HookRequest(NamedTuple):
    paths: Paths
    agent: Hooks
    event: str
    call: HookCall
    via: str
    """What put this hook there: `global`, `repo` or `plugin`."""
    part: int
    """Which part of the guidance is wanted, or 0 for all of it."""
    payload: Json
    faults: list[str]
    """Problems that did not stop the answer, for `doctor`."""
    version: str = ""
    """Stands for the compiled profile and the config, as they were before either was read."""

    @property
    def folder(self) -> Path:
        return Path(self.call.folder or os.getcwd())

    def reply(self, words: Words) -> Json | None:
        return self.agent.context_reply(self.event, *words) if any(words) else None

    def consent(self) -> Consent:
        """Return the user's consent, or an empty one and a fault if the config is unreadable."""
        try:
            return read_consent(self.paths, cached_config(self.paths), known_names)
        except UserError as error:
            # With no consent known, only the rules that the user wrote or accepted are left.
            self.faults.append(str(error))
            return Consent(frozenset(), ())
