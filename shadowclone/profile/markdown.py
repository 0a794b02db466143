"""One Markdown file of the profile. Standard library only.

A bullet is a rule. Everything else is the user's own, and is kept as it stands.
"""

import re
import zlib
from collections.abc import Container
from pathlib import Path
from typing import NamedTuple

from shadowclone.core.errors import UserError
from shadowclone.core.user_files import decode, encode_like, newline_of, read_bytes

_BULLET = re.compile(r"([ \t]*)(?:[-*+•]|\d{1,3}[.)])[^\S\r\n]+(?=\S)")
_MARK = re.compile(r"<!--\s*rule\s([0-9a-f]{8})(?:\s(\w+))?\s*-->", re.IGNORECASE)
_CONFLICT = ("<<<<<<< ", ">>>>>>> ")
_CLOSERS = {"```": "```", "~~~": "~~~", "<!--": "-->"}


class Bullet(NamedTuple):
    """One rule as it is written in a file, with the numbers of its first and last lines."""

    id: str
    text: str
    provenance: str | None
    """None for a bullet that carries no mark of ours."""
    first: int
    last: int


class ProfileFile:
    """The file of one scope, parsed into bullets and edited in memory."""

    def __init__(self, path: Path, scope: str) -> None:
        self.path, self.scope = path, scope
        self.original = read_bytes(path)
        text = decode(path, self.original)
        self._newline = newline_of(text)
        self._lines = re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text)
        self.bullets = self._parse()
        self._added: list[str] = []

    def add(self, rule_id: str, text: str, provenance: str) -> None:
        self._added.append(self._render(rule_id, text, provenance))

    def replace(self, bullet: Bullet, rule_id: str, text: str, provenance: str) -> None:
        self.remove(bullet)
        self._lines[bullet.first] = self._render(rule_id, text, provenance)

    def remove(self, bullet: Bullet) -> None:
        # Blanked rather than deleted, so that the other bullets keep their line numbers.
        for number in range(bullet.first, bullet.last + 1):
            self._lines[number] = ""

    def content(self) -> bytes | None:
        """Return what the file should now hold, or None if that is nothing but our own heading."""
        heading = self._heading()
        text = "".join(self._lines)
        if self._added:
            text = text or heading
            text += "" if text.endswith(("\n", "\r")) else self._newline
            text += "".join(self._added)
        if self.original is None and not text:
            return None
        return None if text == heading else encode_like(self.original, text)

    def _heading(self) -> str:
        title = "Everywhere" if self.scope == "global" else " ".join(self.scope.split())
        note = "Each bullet is a rule. Add, edit or delete them as you like."
        return self._newline.join([f"# {title}", "", note, "", ""])

    def _render(self, rule_id: str, text: str, provenance: str) -> str:
        text = text.replace("<!--", "<\\!--")
        return f"- {text} <!-- rule {rule_id} {provenance} -->{self._newline}"

    def _parse(self) -> list[Bullet]:
        spans: list[list[int]] = []
        closer, opened, indent = "", 0, -1
        for number, line in enumerate(self._lines):
            bare = line.strip()
            if line.startswith(_CONFLICT):
                cause = "a merge conflict is unresolved"
                raise UserError(f"{self.path}, line {number + 1}: {cause}. Mend the file.")
            depth = len(line.expandtabs(4)) - len(line.expandtabs(4).lstrip())
            is_marked = _MARK.search(line) is not None
            opener = next((each for each in _CLOSERS if bare.startswith(each)), "")
            if closer:
                closer = "" if closer in bare else closer
            elif opener and not _MARK.match(bare):
                closer = "" if _CLOSERS[opener] in bare[len(opener) :] else _CLOSERS[opener]
                opened, indent = number, -1
            elif not bare or re.fullmatch(r"(?:[-*_] ?){3,}|#+ .*", bare):
                indent = -1
            elif indent >= 0 and not _BULLET.match(line) and (depth > indent or is_marked):
                spans[-1][1] = number  # A wrapped line.
            elif 0 <= indent < depth - 1 and not is_marked:
                spans[-1][1] = number  # A sub-bullet, which means little without its parent.
            elif _BULLET.match(line) or is_marked:
                spans.append([number, number])
                indent = depth
            else:
                indent = -1
        if closer:
            # Every rule below the unclosed fence or comment would otherwise look deleted.
            raise UserError(f"{self.path}, line {opened + 1}: this is never closed. Add {closer}")
        bullets = (self._bullet(first, last) for first, last in spans)
        return [bullet for bullet in bullets if bullet.text]

    def _bullet(self, first: int, last: int) -> Bullet:
        text = " ".join(self._lines[first : last + 1])
        mark, prefix = _MARK.search(text), _BULLET.match(text)
        text = _MARK.sub(" ", text[prefix.end() if prefix else 0 :]).replace("<\\!--", "<!--")
        text = " ".join(text.split())
        if mark:
            return Bullet(mark[1].lower(), text, (mark[2] or "declared").lower(), first, last)
        return Bullet(id_for(self.scope, text), text, None, first, last)


def id_for(scope: str, text: str) -> str:
    """Return a checksum of a scope and a text, which is also a rule's default id."""
    return f"{zlib.crc32(f'{scope} {text}'.encode()):08x}"


def new_id(scope: str, text: str, taken: Container[str]) -> str:
    rule_id = id_for(scope, text)
    while rule_id in taken:
        rule_id = id_for(rule_id, text)
    return rule_id


def marks_in(content: bytes) -> set[str]:
    """Return the ids of the rules whose bullets are in a file."""
    return {rule_id.lower() for rule_id, _ in _MARK.findall(content.decode(errors="replace"))}
