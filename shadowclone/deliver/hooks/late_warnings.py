"""Keeps a warning from before a tool until after it, for an agent that hears none before."""

import os
import time
import zlib
from contextlib import suppress
from pathlib import Path

from shadowclone.agents.protocols.hooks import ToolUse
from shadowclone.core.notes import file_name
from shadowclone.deliver.hooks.request import HookRequest
from shadowclone.deliver.hooks.sessions import locked_record

_KEPT_SECONDS = 86_400


def keep_warning(request: HookRequest, tool: ToolUse, text: str) -> None:
    # Two installs may each have something to say of one call.
    with locked_record(file := _file_of(request, tool)) as kept:
        kept.update(dict.fromkeys(text.split("\n\n")))
    # A call that the user refuses has no hook after it.
    for each in file.parent.iterdir():
        with suppress(OSError):
            if time.time() - each.stat().st_mtime > _KEPT_SECONDS:
                each.unlink()


def take_warning(request: HookRequest, tool: ToolUse) -> str:
    if not os.path.exists(file := _file_of(request, tool)):
        return ""
    with locked_record(file) as kept:
        text = "\n\n".join(kept)
        kept.clear()
        file.unlink(missing_ok=True)
    return text


def _file_of(request: HookRequest, tool: ToolUse) -> Path:
    use = f"{zlib.crc32(ascii(tool).encode()):08x}"
    name = file_name(request.agent.name, request.call.session, use)
    return request.paths.hook_cache / "warnings" / name
