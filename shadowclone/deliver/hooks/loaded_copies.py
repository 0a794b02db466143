"""Tells which rules a session has from the copies of the guidance that its agent loads."""

import json
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from shadowclone.core.notes import replace_text
from shadowclone.core.user_files import read_bytes
from shadowclone.deliver.hooks.fast_path import session_file
from shadowclone.deliver.hooks.recorded_copies import recorded_copies
from shadowclone.deliver.hooks.request import HookRequest
from shadowclone.profile.compiler import bullets_in


def copies_on_disk(request: HookRequest) -> str:
    """Return the text of the copies that the agent loads in every session here."""
    paths, agent = request.paths, request.agent
    copies = (*agent.copies(paths, None), *agent.copies(paths, request.folder))
    recorded = recorded_copies(paths, agent.name, request.folder)
    return joined_text(dict.fromkeys([*(copy.path for copy in copies), *recorded]))


def read_copies(request: HookRequest) -> str:
    """Return the text of those copies as the session has it."""
    return as_loaded(request, copies_on_disk(request))


def as_loaded(request: HookRequest, text: str) -> str:
    """Return the copies' text, less what came too late for an agent that reads them once."""
    if not request.agent.rereads_copies:
        with suppress(OSError, ValueError, TypeError):
            loaded = set(json.loads(_file_of(request).read_bytes()))
            return "".join(each for each in bullets_in(text) if _hash_of(each) in loaded)
    return text


def note_loaded(request: HookRequest) -> None:
    """Remember, as hashes, what the copies hold as a session starts or is resumed."""
    if request.call.session and not request.agent.rereads_copies:
        hashes = sorted(map(_hash_of, bullets_in(copies_on_disk(request))))
        replace_text(_file_of(request), json.dumps(hashes))


def joined_text(files: Iterable[Path]) -> str:
    return b"\n".join(read_bytes(file) or b"" for file in files).decode(errors="replace")


def _hash_of(bullet: str) -> int:
    return zlib.crc32(bullet.encode())


def _file_of(request: HookRequest) -> Path:
    return Path(session_file(request.paths.state, "copied", request.call.session))
