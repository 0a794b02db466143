"""Any server that speaks OpenAI's chat API, such as Ollama or llama.cpp."""

import ipaddress
import json
import sys
from pathlib import Path
from urllib.parse import urlsplit

from shadowclone.engine import local_client
from shadowclone.engine.process import Finished, Launch
from shadowclone.engine.protocol import Context, Question, Reply, failure_for, json_in, usage_limit


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def launch(context: Context, question: Question, scratch: Path, dollars: float) -> Launch:
    local = context.options.local
    form = {"name": "reply", "strict": True, "schema": question.schema}
    body = {
        "model": context.model or local.model,
        "temperature": 0,
        "max_tokens": 2000,
        "response_format": {"type": "json_schema", "json_schema": form},
        "messages": [
            {"role": "system", "content": question.instructions},
            {"role": "user", "content": question.prompt},
        ],
    }
    key = context.paths.environ.get(local.key_variable or "")
    request = json.dumps({"url": local.url.rstrip("/"), "key": key, "body": body})
    # A process of its own, so that it has the same deadline and cancellation as the others.
    return Launch([sys.executable, "-I", local_client.__file__], request, context.paths.environ)


def read(finished: Finished) -> Reply:
    answer = json_in(finished.stdout) or {}
    status = answer.get("status")
    if status == 200:
        return Reply(json_in(answer["content"]))
    if status == "spent":
        return usage_limit(None)
    if status == 400:
        return Reply(failure="The server refused the request. Its context may be too small.")
    if status in ("refused", 404):
        advice = "Start it, and check url and model under [local] in config.toml."
        return Reply(failure=f"No model answers at the local address. {advice}", stops_run=True)
    return failure_for(status, "Set the variable that key_variable under [local] names.")
