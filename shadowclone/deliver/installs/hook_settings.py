"""Adds our hook entries to an agent's JSON settings, and removes them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from shadowclone.agents.protocols.hooks import HookFile, Json, line_of
from shadowclone.core.config.paths import Paths
from shadowclone.core.json_syntax import as_plain_json
from shadowclone.core.user_files import decode, encode_like
from shadowclone.deliver.installs import json_text
from shadowclone.deliver.installs.hook_lines import (
    HookLine,
    as_written_here,
    is_ours,
    read_line,
)
from shadowclone.deliver.installs.other_settings import without_settings
from shadowclone.deliver.installs.records import Footprint
from shadowclone.deliver.installs.settings_edits import (
    Keys,
    add_to_list,
    insert_entry,
    open_settings,
    parse_settings,
    strip_entries,
)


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
    text = open_settings(wanted.path, before, wanted.dialect, footprint)

    def essence(keys: Keys, handler: Json) -> tuple[object, ...]:
        """Return what must be as we wrote it. The user may tune the rest."""
        fixed = map(handler.get, ("type", "additionalContextLimit", "async"))
        return keys[:2], as_written_here(paths, line_of(handler)), *fixed

    handlers = [essence(keys, h) for keys, entry in wanted.entries for _, h in our_handlers(entry)]
    found = our_handlers(parse_settings(wanted.path, text))
    text = strip_entries(
        text, footprint, [keys for keys, h in found if essence(keys, h) not in handlers]
    )
    settings = parse_settings(wanted.path, text)
    present = [essence(*found) for found in our_handlers(settings)]
    if wanted.version and "version" not in settings:
        text = insert_entry(text, (), "version", wanted.version, footprint)
        footprint.added_version = True
    for (keys, entry), handler in zip(wanted.entries, handlers, strict=True):
        if handler not in present:
            text = add_to_list(wanted.path, text, keys, entry, footprint)
    return encode_like(before, text)


def without_ours(path: Path, before: bytes | None, footprint: Footprint) -> bytes | None:
    """Return the settings file without our entries, or None if it is to be deleted."""
    text = original = decode(path, before)
    text = without_settings(path, text, [], footprint)
    text = strip_entries(
        text, footprint, [keys for keys, _ in our_handlers(parse_settings(path, text))]
    )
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
