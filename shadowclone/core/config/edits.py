"""Changes config.toml while keeping the user's comments and layout."""

from collections.abc import Callable, Mapping, MutableMapping, Sequence
from typing import Any

import tomlkit

from shadowclone.core.config.paths import Paths
from shadowclone.core.config.sync_remotes import SyncRemote
from shadowclone.core.config.targets import as_target, parse_exclusion
from shadowclone.core.scope.names import GLOBAL
from shadowclone.core.user_files import decode, encode_like, newline_of

Edit = Callable[[tomlkit.TOMLDocument], None]


def edited(paths: Paths, before: bytes | None, *edits: Edit) -> bytes:
    """Return the content of config.toml after the edits, in its own encoding and line endings."""
    text = decode(paths.config, before)
    document = tomlkit.parse(text.replace("\r\n", "\n"))
    for edit in edits:
        edit(document)
    return encode_like(before, tomlkit.dumps(document).replace("\n", newline_of(text)))


def set_sources(choices: Mapping[str, bool]) -> Edit:
    return set_table("sources", choices)


def set_table(title: str, choices: Mapping[str, bool | str]) -> Edit:
    """Return an edit that sets these keys in the table named `title`."""

    def edit(document: tomlkit.TOMLDocument) -> None:
        table = document.setdefault(_spelling(document, title), tomlkit.table())
        for name, enabled in choices.items():
            table[_spelling(table, name)] = enabled

    return edit


def set_excluded(paths: Paths, scope: str, excluded: bool) -> Edit:
    """Return an edit that adds the scope to `exclude`, or removes every spelling of it."""

    def edit(document: tomlkit.TOMLDocument) -> None:
        targets = document.setdefault(_spelling(document, "exclude"), tomlkit.array())
        present = [target for target in targets if parse_exclusion(paths, target) == scope]
        if excluded and not present:
            targets.append(as_target(scope))
        elif not excluded:
            for target in present:
                targets.remove(target)

    return edit


def add_forgotten(sessions: list[str]) -> Edit:
    def edit(document: tomlkit.TOMLDocument) -> None:
        listed = document.setdefault(_spelling(document, "forgotten"), tomlkit.array())
        listed.extend([each for each in sessions if each not in listed])

    return edit


def set_sync_remotes(remotes: Sequence[SyncRemote]) -> Edit:
    """Return an edit that leaves exactly these `[[sync]]` tables."""

    def edit(document: tomlkit.TOMLDocument) -> None:
        tables = tomlkit.aot()
        for remote in remotes:
            scopes = [each if each == GLOBAL else as_target(each) for each in remote.scopes]
            tables.append({k: v for k, v in (("url", remote.url), ("scopes", scopes)) if v})
        document.pop(_spelling(document, "sync"), None)
        if remotes:
            document["sync"] = tables

    return edit


def _spelling(table: MutableMapping[str, Any], key: str) -> str:
    return next((written for written in table if written.lower() == key), key)
