"""Edits an agent's JSON settings, and notes in a footprint how to leave them as they were."""

import json
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

from shadowclone.agents.protocols.hooks import Json
from shadowclone.core.errors import UserError, file_error
from shadowclone.core.json_syntax import Dialect, load_json
from shadowclone.core.user_files import decode
from shadowclone.deliver.installs import json_text
from shadowclone.deliver.installs.records import Footprint

Keys = tuple[str | int, ...]

_NOTHING = "{}\n"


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


def open_settings(path: Path, before: bytes | None, dialect: Dialect, footprint: Footprint) -> str:
    """Return the text to edit. Refuse one that the agent itself could not read."""
    text = decode(path, before)
    if not text.strip():
        footprint.existed, footprint.blank, text = before is not None, text, _NOTHING
    parse_settings(path, text, dialect)
    return text


def misshapen(path: Path, key: str) -> UserError:
    return file_error(path, f"{path}: '{key}' is not in the form that the agent reads. Mend it.")


def add_to_list(
    path: Path, text: str, keys: tuple[str, ...], entry: Any, footprint: Footprint
) -> str:
    """Append to the list that `keys` lead to, and make what is missing on the way."""
    value: Any = parse_settings(path, text)
    for depth, key in enumerate(keys):
        if key not in value:
            nested: Any = [entry]
            for outer in keys[:depth:-1]:
                nested = {outer: nested}
            return insert_entry(text, keys[:depth], key, nested, footprint)
        value = value[key]
        if not isinstance(value, list if depth == len(keys) - 1 else dict):
            raise misshapen(path, key)
    return insert_entry(text, keys, None, entry, footprint)


def insert_entry(text: str, keys: Keys, key: str | None, value: Any, footprint: Footprint) -> str:
    if (space := json_text.space_in(text, keys)) is not None:
        footprint.empty[_name(keys)] = space
    return json_text.insert(text, keys, key, value)


def strip_entries(text: str, footprint: Footprint, unwanted: list[Keys]) -> str:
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
