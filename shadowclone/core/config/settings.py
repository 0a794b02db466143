"""The validated contents of config.toml."""

from functools import cached_property
from typing import TYPE_CHECKING

from shadowclone.core.config.consent import CONSENT_KEYS, KnownNames, read_consent
from shadowclone.core.config.paths import Paths
from shadowclone.core.config.toml_file import read_config

if TYPE_CHECKING:
    from shadowclone.core.config.options import Options


class Settings:
    def __init__(self, paths: Paths, names_known: KnownNames) -> None:
        config = read_config(paths.config)
        self.paths, self._names_known = paths, names_known
        self.consent = read_consent(paths, config, names_known)
        self._tuning = {key: value for key, value in config.items() if key not in CONSENT_KEYS}
        if self._tuning:
            _ = self.options  # A mistake is reported by whichever command comes first.

    @cached_property
    def options(self) -> "Options":
        # Imported late: a command that has nothing to do should not wait for it.
        from shadowclone.core.config.options import read_options

        return read_options(self.paths, self._tuning, self._names_known)
