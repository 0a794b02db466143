"""Works out which folder a chat took place in, or that this cannot be known."""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from shadowclone.agents.cursor import cli_store, ide_store
from shadowclone.agents.parsing.chat import Chat, Reader
from shadowclone.agents.parsing.fields import folder_at
from shadowclone.agents.parsing.lines import CORRUPT
from shadowclone.agents.parsing.sqlite import open_database
from shadowclone.agents.parsing.survey import small_file
from shadowclone.core.scope.names import slug_of


class _WorkspaceFile(msgspec.Struct):
    folder: str = ""


class _Listed(msgspec.Struct, rename="camel"):
    composer_id: str = ""


class _Composers(msgspec.Struct, rename="camel"):
    all_composers: list[_Listed] = []


def place_of(name: str, chats: list[Chat], reader: Reader) -> tuple[str, str]:
    """Return a chat's folder and the folder that it started in.

    With no folder, the start is Cursor's slug for the project, for exclusions to match.
    """
    for chat in chats:
        if chat.site.folder:
            return chat.site.folder, chat.site.folder
    fitting: set[str] = set()
    slug = ""
    for address in (chat.address for chat in chats):
        if ide_store.holds(address):
            fitting = set(reader.once(listed, ide_store.user_folder(address)).get(name, ()))
        elif "/agent-transcripts/" in address:
            slug = slug_of(Path(address.rpartition("/agent-transcripts/")[0]).name)
    if slug and not fitting:
        fitting = reader.once(_folders_named, slug)
    for store in (chat.address for chat in chats if chat.address.endswith("/store.db")):
        fitting = {each for each in fitting if cli_store.belongs_to(store, each)} or fitting
    if len(fitting) != 1:
        return "", slug
    return min(fitting), min(fitting)


def listed(user_folder: str) -> dict[str, set[str]]:
    """Return each chat's folders, from the list that each workspace kept before version 3.12."""
    folders = defaultdict(set)
    for path in filter(Path.is_file, Path(user_folder).glob("workspaceStorage/*/state.vscdb")):
        with suppress(*CORRUPT):
            about = small_file(path.with_name("workspace.json"))
            if folder := folder_at(msgspec.json.decode(about, type=_WorkspaceFile).folder):
                query = "SELECT value FROM ItemTable WHERE key = 'composer.composerData'"
                with open_database(path) as database:
                    value = database.value(query) or b"{}"
                for chat in msgspec.json.decode(value, type=_Composers).all_composers:
                    folders[chat.composer_id].add(folder)
    return folders


def _folders_named(slug: str) -> set[str]:
    """Return the folders on disk that have this slug.

    A slug cannot be decoded, so the folders along its way are encoded and compared.
    """
    return {os.path.realpath(folder) for folder in _descend("/", f"{slug}-")}


def _descend(folder: str, rest: str) -> Iterator[str]:
    if not rest:
        yield folder
    try:
        entries = os.listdir(folder)
    except OSError:
        return
    for entry in filter(str.isprintable, entries):
        slug, path = slug_of(entry), os.path.join(folder, entry)
        if slug and rest.startswith(f"{slug}-") and os.path.isdir(path):
            yield from _descend(path, rest[len(slug) + 1 :])
        elif not slug and os.path.isdir(path) and not os.path.islink(path):
            # A name in another script leaves no trace in the slug.
            yield from _descend(path, rest)
