"""Builds questions from templates, in which a user's text is only ever data."""

import json
from functools import cache
from typing import Any

import jinja2
import msgspec

from shadowclone.agents.protocols.engine import MARKER, Question

# Claude Code sends the file that "@path" names and Codex the skill that "$name" does, even from
# inside a JSON string. Angle brackets could pass for the end of the data.
_INERT = {ord(character): f"\\u{ord(character):04x}" for character in "@$<>"}


def as_data(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False).translate(_INERT)


def build_question(package: str, name: str, reply: type, **facts: Any) -> Question:
    """Render the blocks `instructions` and `prompt` of a package's template as a question."""
    template = _environment(package).get_template(f"{name}.j2")
    instructions, prompt = (
        "".join(template.blocks[block](template.new_context(facts))).strip()
        for block in ("instructions", "prompt")
    )
    return Question(instructions, f"{MARKER}\n{prompt}", _schema_of(reply))


@cache
def _environment(package: str) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(package),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters["data"] = as_data
    return environment


def _schema_of(reply: type) -> dict[str, Any]:
    """Return a JSON schema as Codex needs it: no references, and every property required."""
    schema = msgspec.json.schema(reply)

    def strict(node: Any) -> Any:
        if "$ref" in node:
            node = schema["$defs"][node["$ref"].rpartition("/")[2]]
        if "properties" in node:
            fields = {name: strict(inner) for name, inner in node["properties"].items()}
            closed = {"required": list(fields), "additionalProperties": False}
            return {"type": "object", "properties": fields, **closed}
        if "items" in node:
            return {"type": "array", "items": strict(node["items"])}
        return (
            {"type": "string", "enum": node["enum"]} if "enum" in node else {"type": node["type"]}
        )

    return dict(strict(schema))
