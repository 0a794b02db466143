"""The options of one run that calls a model."""

from typing import NamedTuple


class ModelOptions(NamedTuple):
    """Which model one run is to call, and its limits. None leaves it to the settings."""

    engine: str | None = None
    model: str | None = None
    max_calls: int | None = None
    max_minutes: float | None = None
    max_usd: float | None = None
