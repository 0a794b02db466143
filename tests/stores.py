"""Writes an invented chat into each agent's store.

A chat is a list of turns. In each the user types a prompt, and the agent thinks, runs a command,
gets its output and replies. Writing a longer chat under the same name makes it grow.
"""

import json
import re
import sqlite3
from contextlib import closing
from hashlib import md5, sha256
from typing import NamedTuple

from shadowclone.core.clock import format_instant
from tests.home import DAY, START

THOUGHT, OUTPUT, CONTEXT = (f"always use {w}" for w in ("THOUGHT", "TOOLOUTPUT", "INJECTED"))
LOGIN = "LOGINTOKEN"
REPLY = "That is done."
VSCDB = ".config/Cursor/User/globalStorage/state.vscdb"
AGY = ".gemini/antigravity-cli"


class Turn(NamedTuple):
    prompt: str
    command: str = "ls"
    code: int = 0


def timed(turns, name):
    start = START + int(sha256(name.encode()).hexdigest()[:2], 16) * DAY
    turns = (Turn(turn) if isinstance(turn, str) else turn for turn in turns)
    return [(f"{name}-{n:03}", start + n * 60_000, turn) for n, turn in enumerate(turns)]


def jsonl(home, name, rows):
    return home.write(name, "".join(json.dumps(row) + "\n" for row in rows))


def add_lines(path, *rows):
    with path.open("a") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)


def database(home, name, schema, **tables):
    path = home / name
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as connection, connection:
        for table in schema:
            connection.execute(f"CREATE TABLE IF NOT EXISTS {table}")
        for table, rows in tables.items():
            for row in rows:
                values = [json.dumps(v) if isinstance(v, dict) else v for v in row]
                marks = ", ".join("?" * len(row))
                connection.execute(f"INSERT OR REPLACE INTO {table} VALUES ({marks})", values)
    return path


def varint(number):
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number >> 7)


def proto(value, *path):
    for number in reversed(path):
        is_number = isinstance(value, int)
        body = varint(value) if is_number else varint(len(value)) + value
        value = varint(number * 8 + (0 if is_number else 2)) + body
    return value


def text_block(text):
    return {"type": "text", "text": text}


def query(prompt):
    return f"<rules>\n{CONTEXT}\n</rules>\n<user_query>\n{prompt}\n</user_query>"


def cursor_folder(cwd):
    return f".cursor/projects/{re.sub('[^A-Za-z0-9]', '-', str(cwd)[1:])}/agent-transcripts"


def cursor_said(text):
    return {"role": "user", "message": {"content": [text_block(text)]}}


def cursor_jsonl(home, turns, cwd, name="one"):
    rows = []
    for _, _, turn in timed(turns, name):
        call = {"type": "tool_use", "name": "Shell", "input": {"command": turn.command}}
        blocks = [{"type": "thinking", "text": THOUGHT}, text_block(REPLY), call]
        rows += [cursor_said(query(turn.prompt))]
        rows += [{"role": "assistant", "message": {"content": blocks}}]
    return jsonl(home, f"{cursor_folder(cwd)}/{name}/{name}.jsonl", rows)


def cursor_txt(home, turns, cwd, name="one"):
    content = "".join(
        f"user:\n{query(turn.prompt)}\n\nassistant:\n{REPLY}\n[Thinking] Hm.\n{THOUGHT}\n"
        f"[Tool call] Shell\n  command: {turn.command}\n  description: Look\n"
        f"[Tool result] Shell\n  user:\n  {OUTPUT}\n\n"
        for _, _, turn in timed(turns, name)
    )
    return home.write(f"{cursor_folder(cwd)}/{name}.txt", content)


def cursor_cli(home, turns, cwd, name="one"):
    messages = [
        {"role": "system", "content": CONTEXT},
        {"role": "user", "content": f"<user_info>\nWorkspace Path: {cwd}\n</user_info>"},
    ]
    for key, _, turn in timed(turns, name):
        tool = {"toolCallId": key, "toolName": "Shell"}
        call = {"type": "tool-call", "args": {"command": turn.command}, **tool}
        thought = {"type": "reasoning", "text": THOUGHT}
        messages += [
            {"role": "user", "content": [text_block(query(turn.prompt))]},
            {"role": "assistant", "content": [thought, text_block(REPLY), call]},
            {"role": "tool", "content": [{"type": "tool-result", "result": OUTPUT, **tool}]},
        ]
    blobs = [json.dumps(message).encode() for message in messages]
    root = b"".join(proto(sha256(blob).digest(), 1) for blob in blobs)
    meta = {"agentId": name, "createdAt": START, "latestRootBlobId": sha256(root).hexdigest()}
    return database(
        home,
        f".cursor/chats/{md5(str(cwd).encode()).hexdigest()}/{name}/store.db",
        ["meta (key TEXT PRIMARY KEY, value TEXT)", "blobs (id TEXT PRIMARY KEY, data BLOB)"],
        meta=[("0", json.dumps(meta).encode().hex())],
        blobs=[(sha256(blob).hexdigest(), blob) for blob in (*blobs, root)],
    )


def cursor_ide(home, turns, cwd, name="one"):
    bubbles = {}
    for key, at, turn in timed(turns, name):
        tool = {
            "name": "run_terminal_cmd",
            "params": json.dumps({"command": turn.command}),
            "status": "completed",
            "result": json.dumps({"output": OUTPUT, "exitCode": turn.code}),
        }
        said = {"text": turn.prompt, "createdAt": format_instant(at), "richText": CONTEXT}
        bubbles[f"u{key}"] = {"type": 1, **said}
        reply = {"text": REPLY, "thinking": {"text": THOUGHT}, "toolFormerData": tool}
        bubbles[f"a{key}"] = {"type": 2, **reply}
    chat = {
        "createdAt": START,
        "fullConversationHeadersOnly": [{"bubbleId": key} for key in bubbles],
        "workspaceIdentifier": {"uri": {"fsPath": str(cwd)}} if cwd else None,
    }
    rows = [(f"bubbleId:{name}:{key}", bubble) for key, bubble in bubbles.items()]
    return vscdb(home, (f"composerData:{name}", chat), *rows)


def vscdb(home, *rows):
    schema = [f"{table} (key TEXT UNIQUE, value BLOB)" for table in ("cursorDiskKV", "ItemTable")]
    return database(home, VSCDB, schema, cursorDiskKV=rows, ItemTable=[("accessToken", LOGIN)])


def antigravity_history(home, turns, cwd, name="one"):
    rows = [
        {"display": turn.prompt, "timestamp": at + 200, "workspace": str(cwd)}
        | ({"conversationId": name} if number else {})
        for number, (_, at, turn) in enumerate(timed(turns, name))
    ]
    return jsonl(home, f"{AGY}/history.jsonl", rows)


def antigravity_log(home, turns, cwd, name="one", file="transcript_full.jsonl"):
    rows = []
    for _, at, turn in timed(turns, name):
        request = f"<USER_REQUEST>\n{turn.prompt}\n</USER_REQUEST>\n"
        request += f"<ADDITIONAL_METADATA>\n{CONTEXT}\n</ADDITIONAL_METADATA>"
        command = json.dumps(turn.command) if file == "transcript.jsonl" else turn.command
        calls = [{"name": "run_command", "args": {"CommandLine": command}}]
        end = f"failed with exit code: {turn.code}" if turn.code else "completed successfully."
        steps = [
            ("USER_EXPLICIT", "USER_INPUT", request, {}),
            ("MODEL", "PLANNER_RESPONSE", REPLY, {"thinking": THOUGHT, "tool_calls": calls}),
            ("MODEL", "GENERIC", f"Created At: now\n\n\tThe command {end}\n{OUTPUT}", {}),
            ("SYSTEM", "CHECKPOINT", f"<USER_REQUEST>{CONTEXT}</USER_REQUEST>", {}),
        ]
        rows += [
            {"source": by, "type": kind, "content": said, "created_at": format_instant(at), **more}
            for by, kind, said, more in steps
        ]
    if cwd:
        antigravity_history(home, turns, cwd, name)
    return jsonl(home, f"{AGY}/brain/{name}/.system_generated/logs/{file}", rows)


def antigravity_short(home, turns, cwd, name="one"):
    return antigravity_log(home, turns, cwd, name, "transcript.jsonl")


def antigravity_db(home, turns, cwd, name="one"):
    steps = []
    for _, at, turn in timed(turns, name):
        payload = proto(at // 1000, 5, 1, 1) + proto(turn.prompt.encode(), 19, 2)
        steps += [(14, 3, payload), (15, 3, proto(THOUGHT.encode(), 19, 2))]
        steps += [(21, 3, proto(OUTPUT.encode(), 19, 2))]
    return database(
        home,
        f"{AGY}/conversations/{name}.db",
        [
            "steps (idx INTEGER PRIMARY KEY, step_type, status, step_payload)",
            "trajectory_metadata_blob (id TEXT PRIMARY KEY, data)",
        ],
        steps=[(number, *step) for number, step in enumerate(steps)],
        trajectory_metadata_blob=[("main", proto(cwd.as_uri().encode(), 1, 1))] if cwd else [],
    )


def gemini_messages(turns, name):
    for key, at, turn in timed(turns, name):
        output = OUTPUT + (f"\nExit Code: {turn.code}" if turn.code else "")
        result = [{"functionResponse": {"response": {"output": output}}}]
        call = {"name": "run_shell_command", "args": {"command": turn.command}, "result": result}
        files = {"text": f"\n--- Content from referenced files ---\n{CONTEXT}"}
        reply = {
            "content": REPLY,
            "thoughts": [THOUGHT],
            "toolCalls": [{**call, "status": "success"}],
        }
        messages = [
            {"id": f"u{key}", "type": "user", "content": [{"text": turn.prompt}, files]},
            {"id": f"g{key}", "type": "gemini", **reply},
            {"id": f"r{key}", "type": "user", "content": result},
        ]
        yield from ({**message, "timestamp": format_instant(at)} for message in messages)


def gemini_jsonl(home, turns, cwd, name="one"):
    home.write(".gemini/tmp/api/.project_root", f"{cwd}\n")
    summary = {"$set": {"messages": [{"id": "s", "type": "user", "content": CONTEXT}]}}
    twice = [message for message in gemini_messages(turns, name) for _ in range(2)]
    rows = [{"sessionId": name, "kind": "main"}, summary, *twice]
    return jsonl(home, f".gemini/tmp/api/chats/session-1-{name}.jsonl", rows)


def gemini_json(home, turns, cwd, name="one"):
    home.write(".gemini/projects.json", json.dumps({"projects": {str(cwd): "api"}}))
    session = {"sessionId": name, "messages": list(gemini_messages(turns, name))}
    path = f".gemini/tmp/{sha256(str(cwd).encode()).hexdigest()}/chats/session-1-{name}.json"
    return home.write(path, json.dumps(session, indent=2))


def copilot(home, turns, cwd, name="one", **context):
    start = {"sessionId": name, "context": {"cwd": str(cwd), **context}}
    rows = [{"type": "session.start", "data": start}]
    for key, at, turn in timed(turns, name):
        call = {"toolCallId": key, "toolName": "bash", "arguments": {"command": turn.command}}
        result = {"content": f"{OUTPUT}\n<shellId: 0 completed with exit code {turn.code}>"}
        events = {
            "user.message": {"content": turn.prompt, "transformedContent": CONTEXT},
            "assistant.message": {
                "content": REPLY,
                "reasoningText": THOUGHT,
                "toolRequests": [call],
            },
            "tool.execution_start": call,
            "tool.execution_complete": {"toolCallId": key, "success": True, "result": result},
        }
        rows += [
            {"type": kind, "id": kind + key, "timestamp": format_instant(at), "data": data}
            for kind, data in events.items()
        ]
    return jsonl(home, f".copilot/session-state/{name}/events.jsonl", rows)


def opencode_messages(turns, name):
    for key, at, turn in timed(turns, name):
        state = {"status": "completed", "input": {"command": turn.command}, "output": OUTPUT}
        call = {"type": "tool", "tool": "bash", "state": {**state, "metadata": {"exit": turn.code}}}
        typed = [text_block(turn.prompt), {**text_block(CONTEXT), "synthetic": True}]
        yield f"{key}a", {"role": "user", "time": {"created": at}}, typed
        parts = [{"type": "reasoning", "text": THOUGHT}, text_block(REPLY), call]
        yield f"{key}b", {"role": "assistant", "time": {"created": at + 1}}, parts


def opencode_db(home, turns, cwd, name="one", parent=None, messages=None):
    messages = messages or list(opencode_messages(turns, name))
    return database(
        home,
        ".local/share/opencode/opencode.db",
        [
            "session (id TEXT PRIMARY KEY, parent_id, directory, time_updated)",
            "message (id TEXT PRIMARY KEY, session_id, time_created, data)",
            "part (id TEXT PRIMARY KEY, message_id, session_id, data)",
            "account (token TEXT PRIMARY KEY)",
        ],
        session=[(name, parent, str(cwd), START)],
        message=[(name + key, name, START, data) for key, data, _ in messages],
        part=[
            (f"{name}{key}{number}", name + key, name, part)
            for key, _, parts in messages
            for number, part in enumerate(parts)
        ],
        account=[(LOGIN,)],
    )


def opencode_files(home, turns, cwd, name="one"):
    storage = ".local/share/opencode/storage"
    for key, data, parts in opencode_messages(turns, name):
        home.write(f"{storage}/message/{name}/{key}.json", json.dumps(data))
        for number, part in enumerate(parts):
            home.write(f"{storage}/part/{key}/{number}.json", json.dumps(part))
    return home.write(f"{storage}/session/p/{name}.json", json.dumps({"directory": str(cwd)}))


def pi(home, turns, cwd, name="one"):
    rows = [{"type": "session", "id": name, "cwd": str(cwd)}]
    for key, at, turn in timed(turns, name):
        call = {
            "type": "toolCall",
            "id": key,
            "name": "bash",
            "arguments": {"command": turn.command},
        }
        skill = f'<skill name="a" location="/{"deep/" * 60}SKILL.md">\n{CONTEXT}\n</skill>\n\n'
        thought = {"type": "thinking", "thinking": THOUGHT}
        messages = [
            {"role": "user", "content": [text_block(skill + turn.prompt)]},
            {"role": "assistant", "content": [thought, text_block(REPLY), call]},
            {
                "role": "toolResult",
                "toolCallId": key,
                "isError": bool(turn.code),
                "content": OUTPUT,
            },
            {"role": "bashExecution", "command": "pwd", "output": OUTPUT},
        ]
        rows += [
            {"type": "message", "timestamp": format_instant(at), "message": m} for m in messages
        ]
    return jsonl(home, f".pi/agent/sessions/--api--/2026_{name}.jsonl", rows)


def claude_prompts(home, turns, cwd, name="one"):
    pastes = {"1": {"type": "text", "content": CONTEXT}}
    common = {"project": str(cwd), "sessionId": name, "pastedContents": pastes}
    rows = [{"display": t.prompt, "timestamp": at, **common} for _, at, t in timed(turns, name)]
    return jsonl(home, ".claude/history.jsonl", rows)


SOURCE_OF = {
    **dict.fromkeys([cursor_jsonl, cursor_txt, cursor_cli, cursor_ide], "cursor"),
    **dict.fromkeys([antigravity_log, antigravity_short, antigravity_db], "antigravity"),
    antigravity_history: "antigravity",
    **dict.fromkeys([gemini_jsonl, gemini_json], "gemini-cli"),
    copilot: "copilot-cli",
    **dict.fromkeys([opencode_db, opencode_files], "opencode"),
    pi: "pi",
    claude_prompts: "claude-prompts",
}
