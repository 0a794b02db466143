"""A company's limits on what users may allow. Standard library only: hooks obey it too."""

import os
import sys
from pathlib import Path
from typing import Any, NamedTuple

from shadowclone.core.config.paths import Paths
from shadowclone.core.config.toml_file import config_error, read_config
from shadowclone.core.errors import UserError

_FOLDER = "/Library/Application Support" if sys.platform == "darwin" else "/etc"
SYSTEM_FILE = Path(_FOLDER, "shadowclone/policy.toml")

_LISTS = ("sources", "engines", "endpoints", "actions", "blocked")
_SWITCHES = ("distill", "unattended")


class Policy(NamedTuple):
    """The policy files in force, each with the limits that it sets."""

    files: tuple[tuple[Path, dict[str, Any]], ...] = ()

    @property
    def blocked(self) -> list[tuple[Path, str]]:
        return [(path, each) for path, limits in self.files for each in limits.get("blocked", [])]

    def forbidding_file(self, key: str, name: str | None = None) -> Path | None:
        """Return the file that leaves `name` out of the list `key` or turns `key` off, if any."""
        for path, limits in self.files:
            # Limiting engines would mean nothing if the local one could be pointed anywhere.
            allowed = limits.get(key, [] if key == "endpoints" and "engines" in limits else True)
            if allowed is not True and name not in [each.lower() for each in allowed or []]:
                return path
        return None

    def require(self, key: str, name: str | None = None) -> None:
        """Raise `UserError` if a policy forbids `key`, or leaves `name` out of that list."""
        if path := self.forbidding_file(key, name):
            raise UserError(f"The policy in {path} does not allow {name or key}. Ask its owner.")


def read_policy(paths: Paths) -> Policy:
    """Read the system's policy, and any that `SHADOWCLONE_POLICY` names.

    Raise if one exists and cannot be trusted, so that nothing goes ahead without it.
    """
    files = []
    try:
        if _is_present(SYSTEM_FILE):
            _require_root_owned(SYSTEM_FILE)
            files.append(SYSTEM_FILE)
        # A second policy can only narrow the first, so anyone may name one.
        if further := paths.environ.get("SHADOWCLONE_POLICY"):
            files.append(paths.expand(further))
            os.stat(files[-1])
    except OSError as error:
        raise UserError(f"Cannot read the policy {error.filename}: {error.strerror}.") from None
    return Policy(tuple((path, _checked(path, read_config(path))) for path in files))


def _is_present(path: Path) -> bool:
    try:
        os.lstat(path)
    except FileNotFoundError:
        return False
    return True


def _require_root_owned(path: Path) -> None:
    for each in (path, path.parent):
        status = os.stat(each)
        if status.st_uid != 0 or status.st_mode & 0o022:
            raise UserError(f"The policy cannot be trusted. Only root may own and write {each}.")


def _checked(path: Path, limits: dict[str, Any]) -> dict[str, Any]:
    for key, value in limits.items():
        is_list = isinstance(value, list) and all(isinstance(each, str) for each in value)
        if not (is_list if key in _LISTS else key in _SWITCHES and isinstance(value, bool)):
            forms = (
                f"lists of names ({', '.join(_LISTS)}) and true or false ({', '.join(_SWITCHES)})"
            )
            raise config_error(path, key, f"a policy holds only {forms}.")
    return limits
