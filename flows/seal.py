"""The environment in which Prefect is private, silent and blind to the user's own set-up."""

from collections.abc import Mapping
from pathlib import Path

_SWITCHED_OFF = (
    "SERVER_ANALYTICS_ENABLED",
    "SERVER_UI_SHOW_PROMOTIONAL_CONTENT",
    "CLOUD_ENABLE_ORCHESTRATION_TELEMETRY",
    "TELEMETRY_ENABLE_RESOURCE_METRICS",
    "SERVER_EPHEMERAL_ENABLED",
    "CLIENT_SERVER_VERSION_CHECK_ENABLED",
    "CLIENT_CSRF_SUPPORT_ENABLED",
    "SERVER_DATABASE_MIGRATE_ON_START",
    "SERVER_REGISTER_BLOCKS_ON_START",
    "SERVER_MEMOIZE_BLOCK_AUTO_REGISTRATION",
    "SERVER_SERVICES_TRIGGERS_ENABLED",
    "SERVER_SERVICES_EVENT_PERSISTER_ENABLED",
)
_FOR_ITS_LIBRARIES = {
    "DO_NOT_TRACK": "1",
    "NO_PROXY": "127.0.0.1",
    "no_proxy": "127.0.0.1",
    # Type checks at run time, for a store that we never use. They slow the start by a twentieth.
    "PY_KEY_VALUE_DISABLE_BEARTYPE": "true",
}


def sealed(
    environ: Mapping[str, str], home: Path, port: int, login: str, **settings: str
) -> dict[str, str]:
    """Return the environment for our Prefect. `settings` are further ones, without the prefix."""
    kept = {
        name: value
        for name, value in environ.items()
        # Our one connection is to ourselves, and must not go through a proxy.
        if not name.upper().startswith(("PREFECT_", "OTEL_"))
        and not name.upper().endswith("_PROXY")
    }
    settings = {
        "HOME": str(home),
        "API_URL": f"http://127.0.0.1:{port}/api",
        "API_AUTH_STRING": login,
        "SERVER_API_AUTH_STRING": login,
        "SERVER_API_CORS_ALLOWED_ORIGINS": f"http://127.0.0.1:{port}",
        "SERVER_LOGGING_LEVEL": "CRITICAL",
        **dict.fromkeys(_SWITCHED_OFF, "false"),
        **settings,
    }
    ours = {f"PREFECT_{name}": value for name, value in settings.items()}
    return {**kept, **ours, **_FOR_ITS_LIBRARIES}
