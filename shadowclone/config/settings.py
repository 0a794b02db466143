"""The validated contents of config.toml."""

from functools import cached_property
from typing import TYPE_CHECKING

from shadowclone.config.consent import CONSENT_KEYS, read_consent
from shadowclone.config.document import read_config
from shadowclone.config.paths import Paths

if TYPE_CHECKING:
    from shadowclone.config.options import Options


class Settings:
    def __init__(self, paths: Paths) -> None:
        config = read_config(paths.config)
        self.paths = paths
        self.consent = read_consent(paths, config)
        self._tuning = {key: value for key, value in config.items() if key not in CONSENT_KEYS}
        if self._tuning:
            _ = self.options  # A mistake is reported by whichever command comes first.

    @cached_property
    def options(self) -> "Options":
        # Imported late: a command that has nothing to do should not wait for it.
        from shadowclone.config.options import read_options

        return read_options(self.paths, self._tuning)
