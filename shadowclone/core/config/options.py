"""The settings in config.toml other than consent, with overrides from SHADOWCLONE_* variables."""

import os
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict

from shadowclone.core.config.consent import CONSENT_KEYS, KnownNames
from shadowclone.core.config.paths import Paths
from shadowclone.core.config.toml_file import config_error
from shadowclone.core.errors import UserError


class Table(BaseModel):
    """The base for a table of config.toml, which is frozen and refuses unknown keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class DistillOptions(Table):
    engine: str | None = None
    max_calls: int = Field(default=20, ge=0)
    max_minutes: float = Field(default=5, ge=0)
    max_usd: float = Field(default=2, ge=0)
    daily_calls: int = Field(default=10, ge=0)
    daily_minutes: float = Field(default=10, ge=0)
    daily_usd: float = Field(default=1, ge=0)
    call_seconds: float = Field(default=120, gt=0)
    parallel: int = Field(default=2, ge=1, le=16)


class LocalOptions(Table):
    url: str = Field(default="http://127.0.0.1:11434/v1", pattern=r"^https?://[^\s@/]+(/\S*)?$")
    model: str | None = None
    key_variable: str | None = None
    context_tokens: int = Field(default=32_768, ge=2048)


class SkillOptions(Table):
    agents: list[str] | None = None


class Options(BaseSettings):
    """The settings for tuning. Consent is kept apart, so no environment variable can grant it."""

    model_config = SettingsConfigDict(
        env_prefix="SHADOWCLONE_", env_nested_delimiter="__", extra="forbid", frozen=True
    )

    workers: int = Field(default_factory=lambda: os.cpu_count() or 1, ge=1, le=1024)
    history_files: list[str] = []
    distill: DistillOptions = DistillOptions()
    local: LocalOptions = LocalOptions()
    skills: SkillOptions = SkillOptions()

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


def read_options(paths: Paths, tuning: dict[str, Any], names_known: KnownNames) -> Options:
    for key in tuning.keys() - Options.model_fields.keys():
        known = ", ".join([*CONSENT_KEYS, *Options.model_fields])
        raise config_error(paths.config, key, f"there is no setting '{key}'. Choose from: {known}.")
    try:
        options = Options(**tuning)
    except ValidationError as error:
        first = error.errors()[0]
        raise _mistake(paths, first["loc"], first["msg"]) from None
    for agent in options.skills.agents or ():
        if problem := names_known.skills_agent_problem(agent):
            raise _mistake(paths, ("skills", "agents"), problem)
    return options


def _mistake(paths: Paths, location: tuple[int | str, ...], problem: str) -> UserError:
    """Return an error that names the variable, or else the line, that set an option."""
    keys = [each for each in location if isinstance(each, str)]
    if (variable := f"SHADOWCLONE_{'__'.join(keys)}".upper()) in os.environ:
        return UserError(f"{variable}: {problem}. Change or unset it.")
    return config_error(paths.config, keys[-1], f"{keys[-1]}: {problem}.")
