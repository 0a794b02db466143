"""The user's logged-in Claude Code, with no tools, hooks, memory or attachments."""

import json
from datetime import datetime
from pathlib import Path
from typing import Any

from shadowclone.engine.process import Finished, Launch, client_environment
from shadowclone.engine.protocol import (
    Context,
    Question,
    Reply,
    events_of,
    failure_for,
    json_in,
    usage_limit,
)

LOGIN = "Run: claude auth login"
STREAM = ["claude", "-p", "--output-format", "stream-json", "--verbose", "--no-session-persistence"]


def launch(context: Context, question: Question, scratch: Path, dollars: float) -> Launch:
    command = [
        *STREAM,
        # Not --bare, which would also drop a subscription login.
        *("--safe-mode", "--strict-mcp-config", "--disable-slash-commands", "--tools", ""),
        *("--system-prompt", question.instructions, "--json-schema", json.dumps(question.schema)),
        *("--max-budget-usd", f"{max(dollars, 0.0001):.4f}"),
        *(("--model", context.model) if context.model else ()),
    ]
    switches = {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1", "CLAUDE_CODE_MAX_RETRIES": "0"}
    return Launch(command, question.prompt, client_environment(context.paths, **switches))


def result_of(events: list[dict[str, Any]]) -> dict[str, Any]:
    return next((event for event in reversed(events) if event.get("type") == "result"), {})


def read(finished: Finished) -> Reply:
    """Judged by `is_error`: the exit code and the subtype both say success for some failures."""
    events = events_of(finished)
    result = result_of(events)
    cost, subtype = result.get("total_cost_usd"), result.get("subtype")
    if not result:
        return Reply(failure=f"claude ended with no result (exit {finished.code}).")
    if not result.get("is_error") or result.get("structured_output"):
        return Reply(result.get("structured_output") or json_in(result.get("result")), cost)
    if subtype == "error_max_structured_output_retries":
        return Reply(None, cost)
    if subtype != "success":
        return Reply(None, cost, f"claude stopped early ({str(subtype)[:40]}).")
    for event in events:
        limit = event.get("rate_limit_info") or {}
        if limit.get("status") == "rejected":
            reset = limit.get("resetsAt")
            return usage_limit(reset and f"{datetime.fromtimestamp(reset):%Y-%m-%d %H:%M}", cost)
    is_logged_out = "/login" in str(result.get("result"))
    return failure_for(401 if is_logged_out else result.get("api_error_status"), LOGIN, cost)
