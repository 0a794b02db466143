"""Defines a guard, matches it against commands and edits, and reads the file of guards."""

import json
import os
import re
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from shadowclone.core.config.paths import Paths
from shadowclone.core.errors import UserError
from shadowclone.core.user_files import decode, read_bytes

WARN, BLOCK = "warn", "block"
# Options whose value is the next word, which is then neither a subcommand nor a flag.
_TAKES_VALUE = frozenset(
    "-C -c -m -am -F --message --git-dir --work-tree --prefix --cwd --dir --filter --workspace "
    "--context --namespace --profile".split()
)


class Guard(NamedTuple):
    """The commands and paths that break one rule, and whether to warn or to block."""

    rule: str
    commands: list[str]
    """Patterns such as `git push --force|-f`: a program, its subcommand, and required words."""
    paths: list[str]
    """Files and folders that are not to be edited, anywhere in a repository."""
    mode: str = ""
    """`WARN` or `BLOCK`. Empty for a guard that is only proposed."""
    wording: str = ""
    """A checksum of the rule's text. A guard is paused once its rule says something else."""

    def may_match(self, bare_command: str) -> bool:
        """Return False if the command cannot match, so that it need not be parsed.

        `bare_command` is the command without its quotes.
        """
        if self.paths and re.search(">|sed|tee", bare_command):
            return True
        programs = (name for each in self.commands for name in each.split()[0].split("|"))
        return any(name in bare_command or "*" in name for name in programs)

    def forbids_run(self, words: tuple[str, ...]) -> bool:
        return any(_fits(pattern.split(), words) for pattern in self.commands)

    def forbids_edit(self, file: str) -> bool:
        """Return whether the guard protects `file`, a path from the top of its repository."""
        parts = file.split("/")
        for pattern in self.paths:
            wanted = os.path.normpath(pattern).strip("/").split("/")
            for start in range(len(parts) - len(wanted) + 1):
                if all(map(fnmatchcase, parts[start:], wanted)):
                    return True
        return False


def without_quotes(command: str) -> str:
    return command.translate({ord(mark): None for mark in "'\"\\"})


def read_guards(paths: Paths) -> list[Guard]:
    return parse_guards(paths.guards, read_bytes(paths.guards))


def encode_guards(guards: list[Guard]) -> bytes | None:
    return json.dumps([each._asdict() for each in guards], indent=2).encode() if guards else None


def parse_guards(path: Path, content: bytes | None) -> list[Guard]:
    text = decode(path, content)
    try:
        guards = [Guard(**each) for each in json.loads(text.strip() or "[]")]
        lists = [each for guard in guards for each in (guard.commands, guard.paths)]
        if all(guard.mode in (WARN, BLOCK) for guard in guards) and all(
            isinstance(each, list) and all(map(str.split, each)) for each in lists
        ):
            return guards
    except (ValueError, TypeError):
        pass
    raise UserError(f"{path} is damaged, so no guard is on. Mend or delete it.")


def _fits(pattern: list[str], words: tuple[str, ...]) -> bool:
    if not _is_among(pattern[0], [words[0], words[0].rstrip("0123456789.")]):
        return False
    flags, plain = _split(words[1:])
    wanted = [token for token in pattern[1:] if not token.startswith(("-", "!"))]
    return (
        not any(_is_among(token[1:], flags + plain) for token in pattern if token.startswith("!"))
        and all(_is_among(token, flags) for token in pattern[1:] if token.startswith("-"))
        and all(_is_among(token, plain[:1]) for token in wanted[:1])
        and all(_is_among(token, plain[1:]) for token in wanted[1:])
    )


def _split(words: tuple[str, ...]) -> tuple[list[str], list[str]]:
    flags: list[str] = []
    plain: list[str] = []
    rest = iter(words)
    for word in rest:
        if word == "--":
            plain += rest
        elif word.startswith("-"):
            flags.append(word.partition("=")[0])
            is_cluster = word[1:].isalpha() and word not in ("-uno", "-unormal")
            flags += [f"-{letter}" for letter in word[1:]] if is_cluster else []
            if word in _TAKES_VALUE:
                next(rest, None)
        else:
            plain.append(word)
    return flags, plain


def _is_among(token: str, words: list[str]) -> bool:
    return any(
        fnmatchcase(word, choice) if "*" in choice else word == choice
        for choice in token.split("|")
        for word in words
    )
