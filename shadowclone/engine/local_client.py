"""Makes the one request that `local` describes on stdin, and prints its status and content."""

import json
import ssl
import sys
from typing import Any

import httpx


def fetch(url: str, key: str | None, body: Any = None, seconds: float | None = None) -> Any:
    """Return the JSON that a server answers with. With a body, the request is a POST."""
    response = httpx.request(
        "POST" if body else "GET",
        url,
        json=body,
        headers={"Authorization": f"Bearer {key}"} if key else None,
        timeout=seconds,
        # No proxy and no redirect, since either would take the words to another host.
        trust_env=False,
        follow_redirects=False,
        verify=ssl.create_default_context(),
    )
    return response.raise_for_status().json()


def ask(url: str, key: str | None, body: dict[str, Any]) -> dict[str, Any]:
    try:
        reply = fetch(f"{url}/chat/completions", key, body)
        if "choices" not in reply and reply["error"]:
            return {"status": 500, "complaint": str(reply["error"])}
        choice, tokens = reply["choices"][0], (reply.get("usage") or {}).get("prompt_tokens")
        return {
            "status": 200,
            "content": choice["message"]["content"],
            "finish": choice.get("finish_reason"),
            "tokens": tokens if isinstance(tokens, int) else None,
        }
    except httpx.HTTPStatusError as error:
        status = error.response.status_code
        is_spent = status == 429 and b"insufficient_quota" in error.response.content
        return {"status": "spent" if is_spent else status, "complaint": error.response.text[:2000]}
    except (httpx.ConnectError, httpx.InvalidURL):
        return {"status": "refused"}
    except httpx.RequestError:
        return {"status": None}
    except (ValueError, LookupError, TypeError, AttributeError):
        return {"status": 200, "content": None}


if __name__ == "__main__":
    print(json.dumps(ask(**json.load(sys.stdin.buffer))))
