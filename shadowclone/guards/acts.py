"""What a shell command would run, and which files it would write."""

import os
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from shadowclone.shell import parse, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

MAX_CHARACTERS = 200_000
_DEEPEST = 4
# Programs that run the rest of their line, and those of their options that take a value.
_WRAPPERS = {
    "sudo": "-u -g -D --user",
    "doas": "-u",
    "env": "-u -C --unset",
    "time": "",
    "command": "",
    "exec": "",
    "nohup": "",
    "nice": "-n",
    "timeout": "-k -s",
    "xargs": "-I -n -P -L -d -a",
    "stdbuf": "",
    "corepack": "",
    "cross-env": "",
}
_SHELLS = ("sh", "bash", "zsh", "dash")


class Run(NamedTuple):
    words: tuple[str, ...]
    """Unquoted, and with the program's bare name first."""
    folder: str
    """Relative to where the command starts, unless it is absolute."""


class Acts(NamedTuple):
    runs: list[Run]
    written: list[str]


def acts_of(command: str) -> Acts:
    acts = Acts([], [])
    if len(command) <= MAX_CHARACTERS:
        _walk(parse(command.encode(errors="replace")), ".", acts, 0)
    return acts


def _walk(node: "Node", folder: str, acts: Acts, depth: int) -> str:
    """Return the folder that the shell is in afterwards."""
    inner = folder
    for child in node.named_children:
        inner = _walk(child, inner, acts, depth)
    if node.type == "command":
        return _note(list(_words(node)), folder, acts, depth)
    if node.type == "file_redirect" and re.match(r"[\d&]?>(?!&)", text_of(node)):
        acts.written.append(os.path.join(folder, _value(node.child_by_field_name("destination"))))
    return folder if node.type in ("subshell", "command_substitution") else inner


def _words(command: "Node") -> Iterator[str]:
    name = command.child_by_field_name("name")
    yield _value(name.named_children[0] if name and name.named_children else None)
    yield from map(_value, command.children_by_field_name("argument"))
    # The grammar gives the words after `> file` to the redirection.
    while command.parent and command.parent.type in ("list", "pipeline"):
        if command.next_named_sibling:
            return
        command = command.parent
    if command.parent and command.parent.type == "redirected_statement":
        for redirect in command.parent.children_by_field_name("redirect"):
            yield from map(_value, redirect.children_by_field_name("destination")[1:])


def _value(node: "Node | None") -> str:
    text = text_of(node)
    if node is None or node.type == "concatenation":
        return "".join(map(_value, node.children if node else ()))
    if node.type in ("raw_string", "ansi_c_string"):
        return text.removeprefix("$")[1:-1]
    if node.type == "string":
        return re.sub(r'\\(["\\$`])', r"\1", text[1:-1])
    return re.sub(r"\\(.)", r"\1", text) if "\\" in text else text


def _note(words: list[str], folder: str, acts: Acts, depth: int) -> str:
    while words:
        program, *rest = os.path.basename(words[0]), *words[1:]
        acts.runs.append(Run((program, *rest), folder))
        plain = [word for word in rest if not word.startswith("-")]
        if program in ("cd", "pushd"):
            target = plain[0] if plain else "~"
            return folder if "$" in target else os.path.join(folder, os.path.expanduser(target))
        if program == "tee" or (
            program == "sed" and any(w.startswith(("-i", "--in-")) for w in rest)
        ):
            acts.written.extend(os.path.join(folder, w) for w in plain[program == "sed" :])
        is_script = program in _SHELLS and any(re.fullmatch(r"-\w*c", word) for word in rest)
        if (is_script or program == "eval") and plain and depth < _DEEPEST:
            script = plain[0] if is_script else " ".join(rest)
            _walk(parse(script.encode(errors="replace")), folder, acts, depth + 1)
        words = _wrapped(program, rest)
    return folder


def _wrapped(program: str, rest: list[str]) -> list[str]:
    if program.startswith("python") and rest[:1] == ["-m"]:
        return rest[1:]
    if program not in _WRAPPERS or (program == "command" and rest[:1] in (["-v"], ["-V"])):
        return []
    start = 0
    while start < len(rest) and re.match(r"-|\w+=|[\d.]+[smhd]?$", rest[start]):
        start += 1 + (rest[start] in _WRAPPERS[program].split())
    return rest[start:]
