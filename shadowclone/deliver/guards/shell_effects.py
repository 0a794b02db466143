"""Works out which programs a shell command would run, and which files it would write."""

import os
import re
from collections.abc import Iterator
from functools import reduce
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from shadowclone.core.scope.names import UNKNOWN_FOLDER
from shadowclone.core.shell_parser import parse, text_of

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
_TAKE_FOLDER = ("git", "make", "npm", "pnpm", "yarn", "uv")
_FOLDER_OPTIONS = ("-C", "--prefix", "--cwd", "--dir", "--directory")
_SHELLS = ("sh", "bash", "zsh", "dash")


class Invocation(NamedTuple):
    """One run of a program within a shell command."""

    words: tuple[str, ...]
    """Its words, unquoted and with the program's bare name first."""
    folder: str
    """Where it runs: relative to where the command starts, unless it is absolute."""


class Acts(NamedTuple):
    """The programs that a shell command would run, and the files that it would write."""

    runs: list[Invocation]
    written: list[str]
    left: list[str]
    """The folders that the shell has left."""


def acts_of(command: str) -> Acts:
    """Parse a command into what it would run and write. One that is too long gives nothing."""
    acts = Acts([], [], [])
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
        acts.written.append(_entered(folder, _value(node.child_by_field_name("destination"))))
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
        aimed = (b for a, b in pairwise(rest) if a in _FOLDER_OPTIONS and program in _TAKE_FOLDER)
        acts.runs.append(Invocation((program, *rest), reduce(_entered, aimed, folder)))
        plain = [word for word in rest if not word.startswith("-")]
        if program in ("cd", "pushd", "popd"):
            goes_back = program == "popd" or rest == ["-"]
            acts.left.append(folder)
            return acts.left[-2:][0] if goes_back else _entered(folder, plain[0] if plain else "~")
        files = plain if program == "tee" else _edited_by_sed(rest) if program == "sed" else []
        acts.written.extend(_entered(folder, file) for file in files)
        is_script = program in _SHELLS and any(re.fullmatch(r"-\w*c", word) for word in rest)
        if (is_script or program == "eval") and plain and depth < _DEEPEST:
            script = plain[0] if is_script else " ".join(rest)
            _walk(parse(script.encode(errors="replace")), folder, acts, depth + 1)
        words = _wrapped(program, rest)
    return folder


def _entered(folder: str, target: str) -> str:
    """Return the path that `target` names from `folder`.

    Where a variable leads is not known, so that gives `UNKNOWN_FOLDER`, in which only global rules
    hold.
    """
    target = os.path.expanduser(re.sub(r"^\$\{?HOME\b\}?", "~", target))
    return UNKNOWN_FOLDER if "$" in target or "`" in target else os.path.join(folder, target)


def _edited_by_sed(rest: list[str]) -> list[str]:
    if not any(re.match(r"-[nErs]*i|--in-place", word) for word in rest):
        return []
    pairs = pairwise(["", *rest])
    plain = [b for a, b in pairs if b and not b.startswith("-") and a not in ("-e", "-f")]
    return plain if "-e" in rest or "-f" in rest else plain[1:]


def _wrapped(program: str, rest: list[str]) -> list[str]:
    if program.startswith("python") and rest[:1] == ["-m"]:
        return rest[1:]
    if program == "find" and "-exec" in rest:
        return rest[rest.index("-exec") + 1 :]
    if program not in _WRAPPERS or (program == "command" and rest[:1] in (["-v"], ["-V"])):
        return []
    start = 0
    while start < len(rest) and re.match(r"-|\w+=|[\d.]+[smhd]?$", rest[start]):
        start += 1 + (rest[start] in _WRAPPERS[program].split())
    return rest[start:]
