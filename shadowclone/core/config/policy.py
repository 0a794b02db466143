"""A company's limits on what users may allow. Standard library only: hooks obey it too."""

import os
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from shadowclone.core.config.paths import Paths
from shadowclone.core.config.spelling import no_such_name
from shadowclone.core.config.targets import no_such_target, parse_exclusion
from shadowclone.core.config.toml_file import config_error, read_config
from shadowclone.core.errors import UserError

if TYPE_CHECKING:
    from shadowclone.core.config.consent import KnownNames

_FOLDER = "/Library/Application Support" if sys.platform == "darwin" else "/etc"
SYSTEM_FILE = Path(_FOLDER, "shadowclone/policy.toml")

ACTIONS = ("commit", "push", "pull-request")
# A relay on this machine, such as LiteLLM, lists one as a model's owner. It is then the endpoint.
RELAYED_VENDORS = (
    "openai",
    "openai-internal",
    "system",
    "anthropic",
    "google",
    "azure",
    "openrouter",
)

_LISTS = ("sources", "engines", "endpoints", "actions", "blocked")
_SWITCHES = ("distill", "unattended", "sync")


class Policy(NamedTuple):
    """The policy files in force, each with the limits that it sets, in their proper names."""

    files: tuple[tuple[Path, dict[str, Any]], ...] = ()

    @property
    def blocked(self) -> list[tuple[Path, str]]:
        return [(path, each) for path, limits in self.files for each in limits.get("blocked", [])]

    def forbidding_file(self, key: str, name: str | None = None) -> Path | None:
        """Return the file that leaves `name` out of the list `key` or turns `key` off, if any."""
        name = _plain_address(name) if name and key == "endpoints" else name
        for path, limits in self.files:
            # Limiting engines would mean nothing if the local one could be pointed anywhere.
            allowed = limits.get(key, [] if key == "endpoints" and "engines" in limits else True)
            if allowed is not True and name not in (allowed or []):
                return path
        return None

    def require(self, key: str, name: str | None = None) -> None:
        """Raise `UserError` if a policy forbids `key`, or leaves `name` out of that list."""
        if path := self.forbidding_file(key, name):
            raise UserError(f"The policy in {path} does not allow {name or key}. Ask its owner.")


def read_policy(paths: Paths, names_known: "KnownNames") -> Policy:
    """Read the system's policy, and any that `SHADOWCLONE_POLICY` names.

    Raise if one exists and cannot be trusted or understood, so that nothing goes ahead without it.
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
    return Policy(tuple((path, _read_limits(paths, path, names_known)) for path in files))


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


def _read_limits(paths: Paths, path: Path, names_known: "KnownNames") -> dict[str, Any]:
    limits = read_config(path)
    for key, value in limits.items():
        if problem := _form_problem(key, value):
            raise config_error(path, key, problem)
        for number, written in enumerate(value if key in _LISTS else ()):
            try:
                value[number] = _proper_name(paths, key, written.strip(), names_known)
            except UserError as error:
                raise config_error(path, key, str(error), written) from None
    return limits


def _form_problem(key: str, value: object) -> str | None:
    if isinstance(value, dict):
        return f"a policy has no tables. Remove the heading [{key}], and write KEY = VALUE lines."
    if key in _SWITCHES:
        return None if isinstance(value, bool) else f"set {key} to true or false, without quotes."
    if key not in _LISTS:
        return no_such_name("key", key, _LISTS + _SWITCHES)
    is_list = isinstance(value, list) and all(isinstance(each, str) for each in value)
    return None if is_list else f'write {key} = ["NAME", "NAME"], or [] for none.'


def _proper_name(paths: Paths, key: str, written: str, names_known: "KnownNames") -> str:
    """Return an entry of the list `key` as it is compared. Raise if it could match nothing."""
    name, problem = written.lower(), None
    if key == "blocked":
        name, problem = written, _target_problem(paths, written)
    elif key == "sources":
        problem = names_known.source_problem(name)
    elif key == "engines":
        for spelling, engine in names_known.engine_spellings():
            if spelling == name:
                return engine
        problem = no_such_name("engine", name, dict(names_known.engine_spellings()))
    elif key == "actions":
        problem = None if name in ACTIONS else no_such_name("action", name, ACTIONS)
    elif re.fullmatch(r"https?://(?:[\w.-]+|\[[\da-f:.]+\])(?::\d+)?(?:/[^\s*]*)?", name):
        name = _plain_address(name)
    elif re.search(r"[.:/]", name):
        problem = f"write the endpoint '{written}' in full, like https://llm.example.com/v1."
    elif name not in RELAYED_VENDORS:
        problem = f"{no_such_name('vendor', name, RELAYED_VENDORS)} Or write a URL."
    if problem:
        raise UserError(problem)
    return name


def _target_problem(paths: Paths, target: str) -> str | None:
    """Return why an entry of `blocked` would not block what it seems to name."""
    folder = re.sub(r"^\$(?:HOME\b|\{HOME\})", "~", target.removeprefix("local:"))
    if not target.isprintable():
        return f"{target!a} holds an invisible character. Type it again."
    is_list = re.search(r"[,;\s](?:~/|/|\$HOME|[\w.-]+\.[a-z]{2,}[/:])|\{.*,.*\}", folder)
    if is_list or re.match(r"(?!file:)[^/~].*[,;|]", folder):
        return f"'{target}' is more than one name. Give each its own quotes, with a comma between."
    if re.search(r"\$\{?[A-Z_]{2}", folder):
        return f"'{target}' is not filled in: a policy knows no variable. Write * for any name."
    if re.match(r"\.|~[^/]", folder):
        return f"'{target}' depends on where a command is run. A folder must start with / or ~/."
    return None if parse_exclusion(paths, target) else no_such_target(target)


def _plain_address(address: str) -> str:
    """Return an endpoint without what does not change where it is: a default port, a last slash."""
    default_port = r"^(?:(https://[^/]+):443|(http://[^/]+):80)(?=/|$)"
    return re.sub(default_port, r"\1\2", address).rstrip("/")
