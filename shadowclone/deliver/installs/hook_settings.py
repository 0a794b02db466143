"""Adds our hooks and other entries to an agent's JSON settings, and removes them."""

import json
from collections.abc import Iterator
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

from shadowclone.agents.protocols.hooks import OUR_NAME, HookFile, Json, Setting, line_of
from shadowclone.core.config.paths import Paths
from shadowclone.core.errors import UserError, file_error
from shadowclone.core.json_syntax import Dialect, as_plain_json, load_json
from shadowclone.core.user_files import decode, encode_like
from shadowclone.deliver.installs import json_text
from shadowclone.deliver.installs.hook_lines import (
    HookLine,
    as_written_here,
    is_our_server,
    is_ours,
    read_line,
)
from shadowclone.deliver.installs.records import Footprint

Keys = tuple[str | int, ...]

_NOTHING = "{}\n"
_LISTED_COPY = f"/{OUR_NAME}.md"


def parse_settings(path: Path, text: str, dialect: Dialect = Dialect.TRAILING_COMMAS) -> Json:
    try:
        settings = load_json(text if text.strip() else _NOTHING, dialect)
    except (ValueError, RecursionError) as error:
        where = f", line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        message = f"{path}{where}: this is not valid JSON. Mend it and try again."
        raise file_error(path, message) from None
    if not isinstance(settings, dict):
        raise file_error(path, f"{path} holds no JSON object. Mend it and try again.")
    return settings


def our_handlers(value: Any, keys: Keys = ()) -> Iterator[tuple[Keys, Json]]:
    """Yield each of our handlers in parsed settings, with the keys that lead to it."""
    if isinstance(value, dict) and is_ours(line_of(value)):
        yield keys, value
    elif isinstance(value, dict | list) and len(keys) < 5:
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from our_handlers(inner, (*keys, key))


def our_lines(paths: Paths, path: Path, text: str) -> list[HookLine]:
    """Return the hook lines in a settings file that are exactly as some release writes them."""
    handlers = our_handlers(parse_settings(path, text))
    return [line for _, each in handlers if (line := read_line(paths, line_of(each)))]


def with_hooks(paths: Paths, wanted: HookFile, before: bytes | None, footprint: Footprint) -> bytes:
    """Return the settings file with the wanted hook entries in it.

    Entries that are right already stay where they are: Codex's trust goes by position.
    """
    text = _opened(wanted.path, before, wanted.dialect, footprint)

    def essence(keys: Keys, handler: Json) -> tuple[object, ...]:
        """Return what must be as we wrote it. The user may tune the rest."""
        fixed = map(handler.get, ("type", "additionalContextLimit", "async"))
        return keys[:2], as_written_here(paths, line_of(handler)), *fixed

    handlers = [essence(keys, h) for keys, entry in wanted.entries for _, h in our_handlers(entry)]
    found = our_handlers(parse_settings(wanted.path, text))
    text = _strip(text, footprint, [keys for keys, h in found if essence(keys, h) not in handlers])
    settings = parse_settings(wanted.path, text)
    present = [essence(*found) for found in our_handlers(settings)]
    if wanted.version and "version" not in settings:
        text = _insert(text, (), "version", wanted.version, footprint)
        footprint.added_version = True
    for (keys, entry), handler in zip(wanted.entries, handlers, strict=True):
        if handler not in present:
            text = _add(wanted.path, text, keys, entry, footprint)
    return encode_like(before, text)


def with_settings(
    path: Path, wanted: list[Setting], before: bytes | None, footprint: Footprint
) -> bytes:
    """Return the settings file with these entries in it, and no others of ours but its hooks.

    The user may tune ours, and a server that they have added under our name stays theirs.
    """
    dialect = min((each.dialect for each in wanted), default=Dialect.TRAILING_COMMAS)
    text = _opened(path, before, dialect, footprint)
    tables = {each.table for each in wanted}
    found = _our_settings(parse_settings(path, text))
    text = _strip(text, footprint, [keys for keys in found if keys[0] not in tables])
    for _, table, value, _ in wanted:
        present = parse_settings(path, text).get(table)
        if isinstance(value, str):
            is_listed = isinstance(present, list) and value in present
            text = text if is_listed else _add(path, text, (table,), value, footprint)
        elif table not in parse_settings(path, text):
            text = _insert(text, (), table, {OUR_NAME: value}, footprint)
        elif not isinstance(present, dict):
            raise _misshapen(path, table)
        elif OUR_NAME not in present or _leads_elsewhere(present[OUR_NAME], value):
            if OUR_NAME in present:
                text = json_text.remove(text, (table, OUR_NAME))
                text = json_text.insert(text, (table,), OUR_NAME, {**present[OUR_NAME], **value})
            else:
                text = _insert(text, (table,), OUR_NAME, value, footprint)
    return encode_like(before, text)


def without_ours(path: Path, before: bytes | None, footprint: Footprint) -> bytes | None:
    """Return the settings file without our entries, or None if it is to be deleted."""
    text = original = decode(path, before)
    text = _strip(text, footprint, _our_settings(parse_settings(path, text)))
    text = _strip(text, footprint, [keys for keys, _ in our_handlers(parse_settings(path, text))])
    settings = parse_settings(path, text)
    if (
        footprint.added_version
        and "version" in settings
        and not any(
            isinstance(each, list) and each for each in (settings.get("hooks") or {}).values()
        )
    ):
        text = json_text.remove(text, ["version"], footprint.empty.get("", ""))
    if text == original:
        return before
    # A client may note its schema in any file that it reads.
    is_empty = parse_settings(path, text).keys() <= {"$schema"} and as_plain_json(text) == text
    if footprint.blank is not None and is_empty:
        return encode_like(before, footprint.blank) if footprint.existed else None
    return encode_like(before, text)


def _opened(path: Path, before: bytes | None, dialect: Dialect, footprint: Footprint) -> str:
    """Return the text to edit. Refuse one that the agent itself could not read."""
    text = decode(path, before)
    if not text.strip():
        footprint.existed, footprint.blank, text = before is not None, text, _NOTHING
    parse_settings(path, text, dialect)
    return text


def _our_settings(settings: Json) -> list[Keys]:
    """Return the keys that lead to our MCP server, and to each copy of ours in a list."""
    found: list[Keys] = []
    for key, table in settings.items():
        if isinstance(table, dict) and is_our_server(table.get(OUR_NAME)):
            found.append((key, OUR_NAME))
        elif isinstance(table, list):
            found += [(key, n) for n, each in enumerate(table) if str(each).endswith(_LISTED_COPY)]
    return found


def _leads_elsewhere(present: Any, wanted: Json) -> bool:
    """Return whether a server's entry is ours, and does not try this state folder."""
    tries = ascii([wanted.get("command"), wanted.get("args")]).partition("test -x ")[2]
    return is_our_server(present) and tries.partition(" && ")[0] not in ascii(present)


def _misshapen(path: Path, key: str) -> UserError:
    return file_error(path, f"{path}: '{key}' is not in the form that the agent reads. Mend it.")


def _add(path: Path, text: str, keys: tuple[str, ...], entry: Any, footprint: Footprint) -> str:
    value: Any = parse_settings(path, text)
    for depth, key in enumerate(keys):
        if key not in value:
            nested: Any = [entry]
            for outer in keys[:depth:-1]:
                nested = {outer: nested}
            return _insert(text, keys[:depth], key, nested, footprint)
        value = value[key]
        if not isinstance(value, list if depth == len(keys) - 1 else dict):
            raise _misshapen(path, key)
    return _insert(text, keys, None, entry, footprint)


def _insert(text: str, keys: Keys, key: str | None, value: Any, footprint: Footprint) -> str:
    if (space := json_text.space_in(text, keys)) is not None:
        footprint.empty[_name(keys)] = space
    return json_text.insert(text, keys, key, value)


def _strip(text: str, footprint: Footprint, unwanted: list[Keys]) -> str:
    """Remove these entries of ours, and the containers that were made to hold them."""
    for keys in reversed(unwanted):
        while keys:
            text = json_text.remove(text, keys, footprint.empty.get(_name(keys[:-1]), ""))
            keys = keys[:-1]
            left: Any = reduce(getitem, keys, load_json(text))
            is_bare_group = len(keys) == 3 and "hooks" not in left
            if (left and not is_bare_group) or _name(keys) in footprint.empty:
                break
    return text


def _name(keys: Keys) -> str:
    return "/".join(map(str, keys))
