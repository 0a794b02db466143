"""Reads out of a rule or an instruction the commands and edits that it asks an agent for."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from shadowclone.profile.language.demands import demands_of

_SPAN = re.compile(r"`([^`]+)`")
_RUNS = r"\b(?:use|uses|using|run|running|execute|call|invoke|prefer|with|via|through|stick to)"
# A program, and the words that may be its arguments. A guard matches only the first few.
_PROSE = re.compile(
    rf"(?i)(?:^|{_RUNS} (?:only |the |plain )?)(?=([a-z][\w.-]*(?: [\w./=:-]+){{0,5}}))"
)
_DESCRIBED = re.compile(r"` (?:is|are|was|will|would|fails|breaks|does|has|can|may)\b")
_EDIT = re.compile(r"(?i)(?:hand-)?(?:edit|modify|update|change|write to) (?:the )?`?([\w./*-]+)")
_WARNS = re.compile(r"(?i)\b(?:bad|wrong|never|not|don'?t|avoid|instead of|before)\b|[❌🚫✗]")
_TO_MAIN = r"(?: \w+)?(?: straight| directly)? (?:to|on) `?(main|master)\b"
_IDIOMS = {
    rf"force[- ]push{_TO_MAIN}": r"git push --force origin \1",
    r"force[- ]push(?!.*lease)": "git push --force",
    rf"(?:commit and )?push{_TO_MAIN}": r"git push origin \1",
    r"push\b": "git push",
    r"rebase\b": "git rebase",
    r"amend\b": "git commit --amend",
    r"(?:commit with|use|pass) `?--no-verify": "git commit --no-verify",
}


class Step(NamedTuple):
    """A shell command to run, or the path of a file to edit."""

    text: str
    is_edit: bool = False


def steps_asked(text: str) -> Iterator[Step]:
    """Yield what a text tells an agent to run or edit, and not what it bans or only mentions."""
    for words in (each.words for each in demands_of(text) if each.is_wanted):
        if edit := _EDIT.match(words):
            yield Step(edit[1], is_edit=True)
        for span in _SPAN.finditer(words):
            if span[1].endswith("\n"):
                yield from map(Step, _commands_in(span[1]))
            elif not _DESCRIBED.match(words, span.end() - 1):
                is_named = re.search(rf"(?i)(?:^|{_RUNS} )$", words[: span.start()])
                yield from [Step(span[1])] if is_named or " " in span[1] else []
        prose = _SPAN.sub("`", words)
        for found in _PROSE.finditer(prose):
            program, _, rest = found[1].partition(" ")
            # A sentence may begin with a program's name and only be about it: "npm is slow".
            is_about = re.match(r"(?:is|are|was|has|does|will|can|package|registry)\b", rest)
            if not is_about and (found.end() or rest or len(prose) == len(program)):
                rest = re.split(r"(?:^| )(?:for|to|when|instead|and|as)\b", rest)[0]
                yield Step(f"{program.lower()} {rest}".strip())
        for pattern, command in _IDIOMS.items():
            if idiom := re.match(pattern, words, re.IGNORECASE):
                yield Step(idiom.expand(command))
                break


def _commands_in(block: str) -> Iterator[str]:
    """Yield the lines of a block of code, less those that a comment marks as a bad example."""
    is_bad = False
    for line in map(str.strip, block.replace("\\\n", " ").splitlines()):
        command, comment = re.split(r"(?:^| )#|$", line, maxsplit=1)
        if not command:
            is_bad = bool(_WARNS.search(comment))
        elif not is_bad and not re.match(
            r"(?i)\W*(?:bad|wrong|never|no\b|don'?t|avoid)|\s*[❌🚫✗]", comment
        ):
            yield command.removeprefix("$ ")
