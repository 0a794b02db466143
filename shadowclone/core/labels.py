"""Words for numbers and scopes in messages to the user."""

from shadowclone.core.config.paths import Paths
from shadowclone.core.scope import names


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def scope_label(paths: Paths, scope: str) -> str:
    if scope.startswith(unknown := names.local(names.UNKNOWN_FOLDER) + "/"):
        return f"{scope.removeprefix(unknown).partition('/')[0]}, in no known folder"
    if names.is_local(scope):
        return names.LOCAL + paths.shorten(scope.removeprefix(names.LOCAL))
    return scope
