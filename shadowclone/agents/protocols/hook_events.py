"""The events of `shadowclone hook`, and the fields that most clients' payloads share.

Every hook imports it before it knows whether there is work, so it imports nothing.
"""

SESSION_START = "session-start"
SUBAGENT_START = "subagent-start"
SESSION_END = "session-end"
PRE_TOOL_USE = "pre-tool-use"
POST_TOOL_USE = "post-tool-use"
PROMPT_SUBMIT = "prompt-submit"
STOP = "stop"
TURN_START = "turn-start"
"""A prompt, in an agent where the opening guidance may have to come with it."""
COMPACT = "compact"
"""The model is losing what hooks have told it, in an agent that calls no start hook for that."""

NESTED = "SHADOWCLONE_NESTED"
"""Set for the agents that we start ourselves, whose hooks must do nothing."""
RUN_GUARDS = "SHADOWCLONE_RUN_GUARDS"
"""Holds the guards of a `run`, which its hook goes by in place of the profile."""
REHEARSAL = "SHADOWCLONE_REHEARSAL"
"""Names the rehearsal of a `doctor --try`, whose rules the hooks go by in place of the profile."""

Payload = dict[str, object]

_NO_EDITORS = ("bash", "run_shell_command", "read", "read_file", "view")


def shared_prompt(payload: Payload) -> tuple[str, str] | None:
    """Return the session and the prompt, or None if the client names them otherwise."""
    session, prompt = payload.get("session_id"), payload.get("prompt")
    return (session, prompt) if isinstance(session, str) and isinstance(prompt, str) else None


def shared_session(payload: Payload) -> str:
    return str(payload.get("session_id") or payload.get("sessionId") or "")


def shared_tool(payload: Payload) -> tuple[str, bool] | None:
    """Return a tool's input with its folder, and whether it may be an editing tool.

    None if the client names them otherwise. A tool's output is not among them.
    """
    given, folder = payload.get("tool_input", payload.get("toolArgs")), payload.get("cwd")
    if not (isinstance(given, dict) and isinstance(folder, str)):
        return None
    text = "\n".join([*map(str, given.values()), folder])
    name = str(payload.get("tool_name", payload.get("toolName"))).lower()
    return text, name not in _NO_EDITORS or "apply_patch" in text
