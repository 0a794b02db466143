"""Keeps a warning from before a tool until after it, for an agent that hears none before."""

import os
import time
import zlib
from contextlib import suppress
from pathlib import Path

from shadowclone.agents.protocols.hooks import ToolUse
from shadowclone.core.notes import file_name, replace_text
from shadowclone.deliver.hooks.request import HookRequest

_KEPT_SECONDS = 86_400


def keep_warning(request: HookRequest, tool: ToolUse, text: str) -> None:
    replace_text(file := _file_of(request, tool), text)
    # A call that the user refuses has no hook after it.
    for each in file.parent.iterdir():
        with suppress(OSError):
            if time.time() - each.stat().st_mtime > _KEPT_SECONDS:
                each.unlink()


def take_warning(request: HookRequest, tool: ToolUse) -> str:
    try:
        text = (file := _file_of(request, tool)).read_text("utf-8")
        os.unlink(file)
    except OSError:
        return ""
    return text


def _file_of(request: HookRequest, tool: ToolUse) -> Path:
    use = f"{zlib.crc32(ascii(tool).encode()):08x}"
    name = file_name(request.agent.name, request.call.session, use)
    return request.paths.hook_cache / "warnings" / name
