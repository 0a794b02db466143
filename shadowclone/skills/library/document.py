"""Checks a SKILL.md against the Agent Skills specification, and mends or writes one."""

import json
import re
import unicodedata

import yaml

from shadowclone.core.front_matter import find_front_matter, front_matter
from shadowclone.core.text import as_plain_text

_SCOPE = re.compile(rb'^(  shadowclone-scope: )(".*")', re.MULTILINE)
_LIMITS = {"description": 1024, "compatibility": 500}


def faults_of(name: str, content: bytes) -> list[str]:
    """Return the ways in which a SKILL.md breaks the specification.

    Fields that the specification lacks are no fault, since agents define their own.
    """
    try:
        text = content.decode()
        if text.startswith("\ufeff"):
            return ["it starts with a byte order mark"]
        fields = front_matter(text)
    except UnicodeDecodeError:
        return ["it is not UTF-8"]
    except ValueError as error:
        return [str(error)]
    faults = ["its front matter gives a field twice"] * _repeats_a_field(text)
    if unicodedata.normalize("NFKC", name) != unicodedata.normalize(
        "NFKC", str(fields.get("name"))
    ):
        faults.append("its name is not that of its folder")
    if not re.fullmatch(r"[^\W_]+(-[^\W_]+)*", name) or name != name.lower() or len(name) > 64:
        faults.append("a name has at most 64 small letters, digits and single hyphens")
    if not isinstance(fields.get("description"), str) or not fields["description"].strip():
        faults.append("it has no description")
    for key, limit in _LIMITS.items():
        if len(fields.get(key, "")) > limit:
            faults.append(f"its {key} is over {limit:,} characters")
    return faults


def _repeats_a_field(text: str) -> bool:
    """Return whether the front matter gives a field twice.

    PyYAML takes the last, where stricter parsers refuse the file.
    """
    header = find_front_matter(text)
    top = yaml.compose(header[1] if header else "", yaml.BaseLoader)
    keys = [str(key.value) for key, _ in top.value] if top else []
    return len(set(keys)) < len(keys)


def mended(name: str, text: str) -> str:
    """Return the text of a SKILL.md with the faults that have only one cure put right."""
    text = text.removeprefix("\ufeff").lstrip("\r\n")
    if not (header := find_front_matter(text)):
        return text
    newline = "\r\n" if "\r\n" in header[0] else "\n"
    fields = re.sub(
        r"""(?m)^([\w-]+:[ \t]+)(?![|>"'])([^\r\n]*: [^\r\n]*)""",
        lambda field: field[1] + quoted(field[2].strip()),
        header[1],
    )
    fields, named = re.subn(r"(?m)^name:[^\r\n]*", lambda _: f"name: {name}", fields, count=1)
    fields = fields if named else f"name: {name}{newline}{fields}"
    return text[: header.start(1)] + fields + text[header.end(1) :]


def render(name: str, description: str, scope: str, body: str) -> str:
    return (
        f"---\nname: {quoted(name)}\ndescription: {quoted(escape_for_skill(description)[:1024])}\n"
        f"metadata:\n  shadowclone-scope: {quoted(scope)}\n---\n\n{body}"
    )


def scope_in(content: bytes) -> str | None:
    """Return the scope that a SKILL.md states, if any.

    A generated skill names its scope, so that losing our records cannot make it global.
    """
    found = _SCOPE.search(content)
    return str(yaml.safe_load(found[2])) if found else None


def with_scope(content: bytes, scope: str) -> bytes:
    return _SCOPE.sub(lambda found: found[1] + quoted(scope).encode(), content, count=1)


def escape_for_skill(text: str) -> str:
    """Return the text changed so that no agent runs or expands any of it.

    Claude Code runs !`command` when it loads a skill, and fills in $ARGUMENTS and $1.
    """
    text = re.sub(r"(?<=!)(?=`)|(?<=```)(?=!)", " ", as_plain_text(text))
    return re.sub(r"\$(?=ARGUMENTS|\d|\{CLAUDE_)", "$\N{WORD JOINER}", text)


def quoted(text: str) -> str:
    # The reference validator ends the front matter at any three hyphens.
    return json.dumps(text, ensure_ascii=False).replace("---", "-\\x2d-")


def name_from(words: list[str]) -> str:
    ascii_words = re.findall(r"[a-z0-9]+", " ".join(words).lower())
    return "-".join(ascii_words)[:48].rstrip("-") or "procedure"
