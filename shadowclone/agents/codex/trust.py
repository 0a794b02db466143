"""Checks that the user has trusted our hooks. Codex keeps a hash of each trusted entry."""

import json
from hashlib import sha256
from pathlib import Path

from shadowclone.agents.codex.locations import codex_home
from shadowclone.agents.protocols.hooks import Handlers, Json
from shadowclone.core.config.paths import Paths
from shadowclone.core.config.toml_file import read_toml


def is_trusted(paths: Paths, file: Path, settings: Json, ours: Handlers) -> bool:
    """Return whether each of our handlers has its hash in the config."""
    table = read_toml(codex_home(paths) / "config.toml").get("hooks")
    states = table.get("state", {}) if isinstance(table, dict) else {}
    trusted = {
        state.get("trusted_hash")
        for key, state in states.items()
        if state.get("enabled", True) and Path(key.rsplit(":", 3)[0]).resolve() == file.resolve()
    }
    for keys, handler in ours:
        event = "".join(f"_{c.lower()}" if c.isupper() else c for c in str(keys[1])).lstrip("_")
        group = settings["hooks"][keys[1]][keys[2]]
        entry = {**group, "event_name": event, "hooks": [{"async": False, **handler}]}
        canonical = json.dumps(entry, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        if f"sha256:{sha256(canonical.encode()).hexdigest()}" not in trusted:
            return False
    return True
