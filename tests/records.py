"""Transcript records in the shapes that Claude Code and Codex write."""

import json


def user(content, **fields):
    return {"type": "user", "message": {"role": "user", "content": content}, **fields}


def assistant(*blocks):
    blocks = [{"type": "text", "text": b} if isinstance(b, str) else b for b in blocks]
    return {"type": "assistant", "message": {"role": "assistant", "content": blocks}}


def tool_use(name, call="call", **arguments):
    return assistant({"type": "tool_use", "id": call, "name": name, "input": arguments})


def bash(command, call="call"):
    return tool_use("Bash", call, command=command)


def tool_result(content, call="call", is_error=False, **fields):
    block = {"type": "tool_result", "tool_use_id": call, "content": content, "is_error": is_error}
    return user([block], **fields)


def interruption():
    return user([{"type": "text", "text": "[Request interrupted by user]"}])


def codex_event(**payload):
    return {"type": "event_msg", "payload": payload}


def codex_item(**payload):
    return {"type": "response_item", "payload": payload}


def codex_user(text):
    return codex_event(type="user_message", message=text)


def codex_shell(command, call="call"):
    arguments = json.dumps({"cmd": command})
    return codex_item(type="function_call", name="exec_command", arguments=arguments, call_id=call)
