"""Adds the MCP server, or the path of a copy, to an agent's JSON settings, and removes it."""

from pathlib import Path

from shadowclone.agents.protocols.hooks import OUR_NAME, Json, Setting
from shadowclone.core.json_syntax import Dialect
from shadowclone.core.user_files import encode_like
from shadowclone.deliver.installs import json_text
from shadowclone.deliver.installs.hook_lines import server_line
from shadowclone.deliver.installs.records import Footprint
from shadowclone.deliver.installs.settings_edits import (
    Keys,
    add_to_list,
    insert_entry,
    misshapen,
    open_settings,
    parse_settings,
    strip_entries,
)


def with_settings(
    path: Path, wanted: list[Setting], before: bytes | None, footprint: Footprint
) -> bytes:
    """Return the settings file with these entries in it, and no others of ours but its hooks."""
    dialect = min((each.dialect for each in wanted), default=Dialect.TRAILING_COMMAS)
    text = open_settings(path, before, dialect, footprint)
    text = without_settings(path, text, [each.table for each in wanted], footprint)
    for _, table, value, _ in wanted:
        listed = parse_settings(path, text).get(table)
        if not isinstance(value, str):
            text = _with_server(path, text, table, value, footprint)
        elif not (isinstance(listed, list) and value in listed):
            text = add_to_list(path, text, (table,), value, footprint)
            footprint.listed[table] = value
    return encode_like(before, text)


def without_settings(path: Path, text: str, kept: list[str], footprint: Footprint) -> str:
    """Return the text without our entries, but for those in the tables that are `kept`."""
    unwanted: list[Keys] = []
    for key, table in parse_settings(path, text).items():
        if key in kept:
            continue
        if isinstance(table, dict) and server_line(table.get(OUR_NAME)):
            unwanted.append((key, OUR_NAME))
        elif isinstance(table, list) and (ours := footprint.listed.get(key)) and ours in table:
            unwanted.append((key, table.index(ours)))
    return strip_entries(text, footprint, unwanted)


def _with_server(path: Path, text: str, table: str, entry: Json, footprint: Footprint) -> str:
    """Add our server. The user may tune it, and one that they gave our name stays theirs."""
    settings = parse_settings(path, text)
    if table not in settings:
        return insert_entry(text, (), table, {OUR_NAME: entry}, footprint)
    if not isinstance(servers := settings[table], dict):
        raise misshapen(path, table)
    if OUR_NAME not in servers:
        return insert_entry(text, (table,), OUR_NAME, entry, footprint)
    # A line that tries this state folder will do, whichever machine wrote it.
    line = server_line(servers[OUR_NAME])
    if not line or server_line(entry).partition(";")[0] in line:
        return text
    moved = {key: entry[key] for key in ("command", "args") if key in entry}
    text = json_text.remove(text, (table, OUR_NAME))
    return json_text.insert(text, (table,), OUR_NAME, {**servers[OUR_NAME], **moved})
