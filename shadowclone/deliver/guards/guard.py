"""Defines a guard, and matches it against commands and edits."""

import os
import re
from fnmatch import fnmatchcase
from typing import NamedTuple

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
    """`warn` or `block`. Empty for a guard that is only proposed."""
    paused: bool = False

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
