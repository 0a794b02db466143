"""Antigravity. Files carry what they can, since nobody knows how long a hook's message lasts."""

from pathlib import Path

from shadowclone.agents.shapes import (
    SESSION_END,
    SESSION_START,
    Call,
    Command,
    Copy,
    HookFile,
    Json,
    text_at,
    with_news,
)
from shadowclone.config.paths import Paths

NAME = "antigravity"

_FRONT_MATTER = "---\ntrigger: always_on\n---\n"
_MAX_CHARACTERS = 12_000


def advice(repo: Path | None) -> str:
    return ""


def is_present(paths: Paths) -> bool:
    return any(paths.gemini.glob("antigravity*"))


def hook_file(paths: Paths, repo: Path | None, command: Command) -> HookFile | None:
    if repo:
        return None
    events = {"PreInvocation": SESSION_START, "Stop": SESSION_END}
    return HookFile(
        paths.gemini / "config/hooks.json",
        [
            (("shadowclone", name), {"type": "command", "command": command(event), "timeout": 10})
            for name, event in events.items()
        ],
    )


def copies(paths: Paths, repo: Path | None) -> list[Copy]:
    if repo is None:
        path, others = (
            paths.gemini / "GEMINI.md",
            (paths.claude / "CLAUDE.md", paths.codex / "AGENTS.md"),
        )
        # People link these together, and the other agents must not get the rules that way too.
        is_shared = path.resolve() in (other.resolve() for other in others)
        return [] if is_shared else [Copy(path, "", _MAX_CHARACTERS)]
    names = ("shadowclone.md", "shadowclone-2.md")
    return [Copy(repo / ".agents/rules" / name, _FRONT_MATTER, _MAX_CHARACTERS) for name in names]


def read_call(payload: Json) -> Call:
    # There is no start event. This one comes before every call to the model.
    session, folder = text_at(payload, "conversationId"), text_at(payload, "workspacePaths")
    return Call(session, folder, is_resumed=True)


def context_reply(event: str, text: str, news: str) -> Json:
    return {"injectSteps": [{"ephemeralMessage": with_news(text, news)}]}
