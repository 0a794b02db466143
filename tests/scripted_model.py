"""A loopback model server that plays scripted replies to real agent clients.

It serves POST .../messages (Anthropic Messages) and POST .../responses (OpenAI
Responses), and Gemini's generateContent, streamed or not. The script is a JSON list of steps.
Each model request takes the first unused step that matches it, or a plain "ok" when none does.
Step keys, all optional:

  text      assistant text; any other JSON value is sent serialised
  tools     [{"name": ..., "input": ..., "namespace": ...}]; on the Responses API a
            string input makes a free-form call, which is what apply_patch needs
  status    HTTP status; anything but 200 sends `error` as the error object
  error     for example {"type": "rate_limit_error", "message": "slow down"}
  headers   extra response headers
  delay     seconds to wait before replying
  hang      never reply
  when      match only requests whose body contains this text
  unless    skip requests whose body contains this text
  repeat    never use the step up

Request bodies are appended to the log, one JSON object per line. Headers are not.
"""

from __future__ import annotations

import contextlib
import json
import threading
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

Json = dict[str, Any]

INPUT_TOKENS = 1000
OUTPUT_TOKENS = 50


@dataclass(frozen=True)
class ToolCall:
    name: str
    input: Json | str
    namespace: str | None = None


@dataclass(frozen=True)
class Step:
    text: str = ""
    tools: Sequence[ToolCall] = ()
    status: int = HTTPStatus.OK
    error: Json = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)
    delay: float = 0.0
    hang: bool = False
    when: str = ""
    unless: str = ""
    repeat: bool = False

    @classmethod
    def parse(cls, raw: Json) -> Step:
        fields = {**raw, "tools": [ToolCall(**call) for call in raw.get("tools", [])]}
        if not isinstance(raw.get("text", ""), str):
            fields["text"] = json.dumps(raw["text"])
        return cls(**fields)

    def matches(self, body: str) -> bool:
        return self.when in body and not (self.unless and self.unless in body)


def new_id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex[:24]}"


def anthropic_message(step: Step, model: str) -> Json:
    content: list[Json] = [{"type": "text", "text": step.text}] if step.text else []
    content += [
        {"type": "tool_use", "id": new_id("toolu"), "name": call.name, "input": call.input}
        for call in step.tools
    ]
    return {
        "id": new_id("msg"),
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": content,
        "stop_reason": "tool_use" if step.tools else "end_turn",
        "stop_sequence": None,
        "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS},
    }


def anthropic_events(message: Json) -> Iterator[Json]:
    yield {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            opening = {**block, "text": ""}
            delta = {"type": "text_delta", "text": block["text"]}
        else:
            opening = {**block, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": opening}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": ending, "usage": message["usage"]}
    yield {"type": "message_stop"}


def responses_items(step: Step) -> Iterator[Json]:
    if step.text:
        content = [{"type": "output_text", "text": step.text}]
        yield {"type": "message", "id": new_id("msg"), "role": "assistant", "content": content}
    for call in step.tools:
        item: Json = {"call_id": new_id("call"), "name": call.name}
        if call.namespace:
            item["namespace"] = call.namespace
        if isinstance(call.input, str):
            yield {**item, "type": "custom_tool_call", "input": call.input}
        else:
            yield {**item, "type": "function_call", "arguments": json.dumps(call.input)}


def responses_events(step: Step) -> Iterator[Json]:
    response_id = new_id("resp")
    yield {"type": "response.created", "response": {"id": response_id}}
    for index, item in enumerate(responses_items(step)):
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    usage = {
        "input_tokens": INPUT_TOKENS,
        "output_tokens": OUTPUT_TOKENS,
        "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
    }
    yield {"type": "response.completed", "response": {"id": response_id, "usage": usage}}


def gemini_response(step: Step) -> Json:
    parts: list[Json] = [{"text": step.text}] if step.text else []
    parts += [{"functionCall": {"name": call.name, "args": call.input}} for call in step.tools]
    return {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": INPUT_TOKENS,
            "candidatesTokenCount": OUTPUT_TOKENS,
            "totalTokenCount": INPUT_TOKENS + OUTPUT_TOKENS,
        },
    }


class ScriptedModel(ThreadingHTTPServer):
    def __init__(self, steps: Iterable[Step], log: Path, port: int = 0) -> None:
        super().__init__(("127.0.0.1", port), Handler)
        self.steps = list(steps)
        self.log = log
        self.headers: list[dict[str, str]] = []
        self.closing = threading.Event()
        self._lock = threading.Lock()

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.server_port}"

    def take_step(self, body: str) -> Step:
        with self._lock:
            for index, step in enumerate(self.steps):
                if step.matches(body):
                    return step if step.repeat else self.steps.pop(index)
        return Step(text="ok")

    def record(self, method: str, path: str, body: Json | None) -> None:
        with self._lock, self.log.open("a", encoding="utf-8") as log:
            log.write(json.dumps({"method": method, "path": path, "body": body}) + "\n")

    def server_close(self) -> None:
        self.closing.set()
        super().server_close()


class Handler(BaseHTTPRequestHandler):
    server: ScriptedModel

    def do_GET(self) -> None:
        self.server.record("GET", self.path, None)
        self.send_failure(HTTPStatus.NOT_FOUND)

    def do_POST(self) -> None:
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            body = json.loads(raw)
        except ValueError:
            body = None
        self.server.headers.append({name.lower(): value for name, value in self.headers.items()})
        self.server.record("POST", self.path, body)
        endpoint = urlsplit(self.path).path.rsplit("/", 1)[-1].rsplit(":", 1)[-1]
        if not isinstance(body, dict):
            self.send_failure(HTTPStatus.BAD_REQUEST)
        elif endpoint == "count_tokens":
            self.send_json({"input_tokens": INPUT_TOKENS}, Step())
        elif endpoint in ("messages", "responses", "generateContent", "streamGenerateContent"):
            self.play(self.server.take_step(raw.decode()), endpoint, body)
        else:
            self.send_failure(HTTPStatus.NOT_FOUND)

    def play(self, step: Step, endpoint: str, body: Json) -> None:
        if self.server.closing.wait(None if step.hang else step.delay):
            return
        if step.status != HTTPStatus.OK:
            error = {"type": "api_error", "message": "scripted failure", **step.error}
            self.send_json({"type": "error", "error": error}, step)
        elif endpoint == "responses":
            self.send_events(responses_events(step), step)
        elif endpoint == "generateContent":
            self.send_json(gemini_response(step), step)
        elif endpoint == "streamGenerateContent":
            event = f"data: {json.dumps(gemini_response(step))}\n\n"
            self.send_text(event, "text/event-stream", step)
        elif body.get("stream"):
            self.send_events(anthropic_events(anthropic_message(step, body["model"])), step)
        else:
            self.send_json(anthropic_message(step, body["model"]), step)

    def send_failure(self, status: HTTPStatus) -> None:
        self.send_json({"error": {"message": status.phrase}}, Step(status=status))

    def send_json(self, payload: Json, step: Step) -> None:
        self.send_text(json.dumps(payload), "application/json", step)

    def send_events(self, events: Iterable[Json], step: Step) -> None:
        text = "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)
        self.send_text(text, "text/event-stream", step)

    def send_text(self, text: str, content_type: str, step: Step) -> None:
        payload = text.encode()
        headers = {"Content-Type": content_type, "Content-Length": str(len(payload))}
        with contextlib.suppress(ConnectionError):  # An interrupted client hangs up early.
            self.send_response(step.status)
            for name, value in {**headers, **step.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(payload)

    def log_message(self, format: str, *args: Any) -> None:
        """Keep stderr quiet; the request log is the record."""
