"""What the user has set for delegated work in each repository. No variable overrides it."""

from pathlib import PurePosixPath
from typing import Any, Literal

from pydantic import TypeAdapter, ValidationError, field_validator

from shadowclone.core.config.options import Table
from shadowclone.core.config.paths import Paths
from shadowclone.core.config.targets import no_such_target, parse_target
from shadowclone.core.config.toml_file import config_error, read_toml
from shadowclone.core.scope import names

Action = Literal["commit", "push", "pull-request"]


class RepoSettings(Table):
    check: str | None = None
    actions: tuple[Action, ...] = ()
    share: tuple[str, ...] = ()
    """Ignored folders of the checkout, such as node_modules, that a worktree may read."""
    readable: tuple[str, ...] = ()
    """Further folders that the check may read."""

    @field_validator("share")
    @classmethod
    def _within_the_checkout(cls, given: tuple[str, ...]) -> tuple[str, ...]:
        folders = sorted({PurePosixPath(name) for name in given})
        for folder in folders:
            if folder.is_absolute() or {"..", ".git", "~"} & {*folder.parts} or not folder.parts:
                raise ValueError("name a folder within the checkout, such as node_modules")
        return tuple(str(each) for each in folders if not set(each.parents) & set(folders))


def read_repos(paths: Paths) -> dict[str, RepoSettings]:
    """Return the `[repos]` tables of config.toml, by scope.

    The file is read anew, since the name of a folder must keep its letter case.
    """
    tables = {key.lower(): value for key, value in read_toml(paths.config).items()}.get("repos", {})
    try:
        named = TypeAdapter(dict[str, dict[str, Any]]).validate_python(tables)
        found = {
            name: RepoSettings(**{k.lower(): v for k, v in t.items()}) for name, t in named.items()
        }
    except ValidationError as error:
        first = error.errors()[0]
        key = str(first["loc"][0]) if first["loc"] else "repos"
        raise config_error(
            paths.config, key, f'{key}, under [repos."TARGET"]: {first["msg"]}.'
        ) from None
    scopes = {}
    for name, settings in found.items():
        if (scope := parse_target(paths, name)) is None:
            raise config_error(paths.config, name, no_such_target(name))
        scopes[scope] = settings
    return scopes


def settings_for(paths: Paths, folder: str, remote: str | None) -> tuple[str, RepoSettings]:
    """Return the name and settings of the closest `[repos]` table.

    The folder's comes first, then the repository's, the owner's, and a parent folder's.
    """
    repos, local = read_repos(paths), names.local(folder)
    order = [local, *names.widening(remote or names.GLOBAL)[::-1], *names.widening(local)[::-1]]
    scope = next((each for each in order if each in repos), remote or local)
    return paths.shorten(scope.removeprefix(names.LOCAL)), repos.get(scope, RepoSettings())
