"""The validated contents of config.toml, with overrides from SHADOWCLONE_* variables."""

import os
from dataclasses import dataclass

from pydantic import Field, ValidationError
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict

from shadowclone.config.consent import Consent, read_consent
from shadowclone.config.document import complaint, read_config
from shadowclone.config.paths import Paths
from shadowclone.errors import UserError


class Options(BaseSettings):
    """Tuning. Consent is kept apart, so that no environment variable can grant it."""

    model_config = SettingsConfigDict(env_prefix="SHADOWCLONE_", extra="forbid", frozen=True)

    workers: int = Field(default_factory=lambda: os.cpu_count() or 1, ge=1, le=1024)

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return env_settings, init_settings


@dataclass(frozen=True)
class Settings:
    paths: Paths
    consent: Consent
    options: Options


def load_settings(paths: Paths) -> Settings:
    config = read_config(paths.config)
    consent = read_consent(paths, config)
    tuning = {key: value for key, value in config.items() if key not in ("sources", "exclude")}
    for key in tuning.keys() - Options.model_fields.keys():
        known = ", ".join(["sources", "exclude", *Options.model_fields])
        raise complaint(paths.config, key, f"there is no setting '{key}'. Choose from: {known}.")
    try:
        return Settings(paths, consent, Options(**tuning))
    except ValidationError as error:
        first = error.errors()[0]
        key, variable = str(first["loc"][-1]), f"SHADOWCLONE_{first['loc'][0]}".upper()
        if variable in os.environ:
            raise UserError(f"{variable}: {first['msg']}. Change or unset it.") from None
        raise complaint(paths.config, key, f"{key}: {first['msg']}.") from None
