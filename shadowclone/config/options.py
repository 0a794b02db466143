"""The settings in config.toml other than consent, with overrides from SHADOWCLONE_* variables."""

import os
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict

from shadowclone.config.consent import CONSENT_KEYS
from shadowclone.config.document import complaint
from shadowclone.config.paths import Paths
from shadowclone.errors import UserError


class Table(BaseModel):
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


class SkillOptions(Table):
    agents: list[Literal["claude-code", "codex", "cursor", "antigravity"]] | None = None


class Options(BaseSettings):
    """Tuning. Consent is kept apart, so that no environment variable can grant it."""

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


def read_options(paths: Paths, tuning: dict[str, Any]) -> Options:
    for key in tuning.keys() - Options.model_fields.keys():
        known = ", ".join([*CONSENT_KEYS, *Options.model_fields])
        raise complaint(paths.config, key, f"there is no setting '{key}'. Choose from: {known}.")
    try:
        return Options(**tuning)
    except ValidationError as error:
        first = error.errors()[0]
        key, variable = (
            next(each for each in reversed(first["loc"]) if isinstance(each, str)),
            f"SHADOWCLONE_{'__'.join(map(str, first['loc']))}".upper(),
        )
        if variable in os.environ:
            raise UserError(f"{variable}: {first['msg']}. Change or unset it.") from None
        raise complaint(paths.config, key, f"{key}: {first['msg']}.") from None
