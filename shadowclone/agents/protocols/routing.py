"""Where an engine's requests go, and what it needs in order to get them there."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

PROXIES = r"(?i:(?:HTTPS?|ALL)_PROXY)"


class Routing(NamedTuple):
    """Where a run's requests go, with the settings and variables that take them there.

    It is worked out once for a run, so that what the user approves is what is used.
    """

    model: str | None = None
    """None where the client chooses."""
    addresses: Mapping[str, str] = {}
    """Each setting that leads away from the usual place, without its credentials."""
    settings: Mapping[str, Any] = {}
    """Settings for the client's command line, which is public."""
    environ: Mapping[str, str] = {}
    """Variables for the client's environment. Whatever may be a credential goes here."""
    uses_credential_files: bool = False
    """Whether the client signs in by a helper or a cloud's SDK, which may read any of them."""
    addition: str = ""
    """What the client sends of its own accord, as a sentence for the approval."""
    problem: str = ""
    """Why nothing may be sent, with what the user can do."""


def addresses_in(values: Mapping[str, Any], names: str) -> dict[str, str]:
    """Return the values whose names match a pattern, less any URL's password and query."""
    return {
        name: re.sub(r"(?:^|(?<=//))[^/]*@|\?.*", "", str(value))
        for name, value in values.items()
        if value and re.fullmatch(names, name)
    }
