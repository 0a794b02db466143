"""Our own edit of a file of the user's. It holds none of their text, since any may be a key.

The file is read as pieces: the strings of a JSON file, or the lines of another. A piece that occurs
as often before the edit as after it is the user's. Their text is referred to by its place in the
edited file, which is all that undoing needs.
"""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from difflib import SequenceMatcher
from hashlib import sha256
from itertools import accumulate

import msgspec

Removed = bytes | tuple[int, int] | None
"""Text of ours, a stretch of the edited file, or None for text that was not kept."""

_JSON_PIECE = re.compile(rb'"(?:[^"\\]|\\.)*+"|\s+|[\w.+-]+|\xef\xbb\xbf|.', re.DOTALL)
_LINE = re.compile(rb"\A\xef\xbb\xbf|[^\n]*\n|[^\n]+")
_LAYOUT = re.compile(rb"[\s{}\[\],:]*|\xef\xbb\xbf")
_NO_KEY = re.compile(r"\d{1,4}|true|false|null")
_LEFT_OUT = b"..."


class Hunk(msgspec.Struct):
    """One changed stretch of a file: where it is, what was added and what was removed."""

    line: int
    start: int
    end: int
    """Where it stands in the edited file."""
    added: bytes
    """The text that was added. It is only for display: undoing does not need it."""
    removed: list[Removed]


class Patch(msgspec.Struct):
    """Our edit of a user's file, stored without any of the user's own text."""

    digest: bytes
    """The SHA-256 of the edited file."""
    hunks: list[Hunk]

    @property
    def is_reversible(self) -> bool:
        return all(None not in hunk.removed for hunk in self.hunks)

    def led_to(self, content: bytes) -> bool:
        """Return whether `content` is exactly the file that this edit produced."""
        return sha256(content).digest() == self.digest

    def reverse(self, edited: bytes) -> bytes:
        """Return the file as it was before."""
        parts, position = [], 0
        for hunk in self.hunks:
            parts.append(edited[position : hunk.start])
            parts += [edited[slice(*p)] if isinstance(p, tuple) else p or b"" for p in hunk.removed]
            position = hunk.end
        return b"".join([*parts, edited[position:]])

    def rewrite(self, change: Callable[[bytes], bytes]) -> None:
        """Pass all the text that it holds through `change`."""
        for hunk in self.hunks:
            hunk.added = change(hunk.added)
            hunk.removed = [change(p) if isinstance(p, bytes) else p for p in hunk.removed]

    def diff_lines(self) -> Iterator[str]:
        """Yield the edit as the body of a diff with no context."""
        growth = 0
        for hunk in self.hunks:
            removed = b"".join(p if isinstance(p, bytes) else _LEFT_OUT for p in hunk.removed)
            old, new = (
                x.decode("utf-8-sig", "replace").splitlines() for x in (removed, hunk.added)
            )
            if old or new:
                yield f"@@ -{hunk.line - growth},{len(old)} +{hunk.line},{len(new)} @@"
                yield from (*(f"-{line}" for line in old), *(f"+{line}" for line in new))
            growth += hunk.added.count(b"\n") - removed.count(b"\n")

    def encode(self) -> bytes:
        return msgspec.msgpack.encode(self)


def decode_patch(stored: bytes) -> Patch:
    return msgspec.msgpack.decode(stored, type=Patch)


def make_patch(before: bytes, after: bytes, earlier: Iterable[Patch]) -> Patch:
    """Return the edit from `before` to `after`. `earlier` are our edits so far, latest first.

    What the edit removes is kept only if those show that we wrote its words: the user may have put
    a key into an entry of ours.
    """
    pattern = _JSON_PIECE if _is_json(before) and _is_json(after) else _LINE
    old, new = pattern.findall(before), pattern.findall(after)
    offsets = [0, *accumulate(map(len, new))]
    lines = list(accumulate((piece.count(b"\n") for piece in new), initial=1))
    places = {_bare(piece): at for piece, at in zip(new, offsets, strict=False)}
    were, are = Counter(map(_bare, old)), Counter(map(_bare, new))
    gone = were - are
    foreign = _never_written({word for piece in gone for word in _words(piece)}, earlier)
    ours = {piece for piece in gone + (are - were) if foreign.isdisjoint(_words(piece))}

    def kept(pieces: list[bytes]) -> Iterator[Removed]:
        for piece in pieces:
            if (bare := _bare(piece)) in ours or _LAYOUT.fullmatch(bare):
                yield piece
            else:
                yield (places[bare], places[bare] + len(bare)) if bare in places else None
                yield piece[len(bare) :]

    hunks = []
    for taken, start, end in _differences(old, new):
        added = b"".join(p if isinstance(p, bytes) else _LEFT_OUT for p in kept(new[start:end]))
        hunks.append(Hunk(lines[start], offsets[start], offsets[end], added, _joined(kept(taken))))
    return Patch(sha256(after).digest(), hunks)


def _differences(old: list[bytes], new: list[bytes]) -> Iterator[tuple[list[bytes], int, int]]:
    """Yield each run of old pieces, with the range of the new ones that replace it."""
    head = _common_length(old, new)
    tail = _common_length(old[head:][::-1], new[head:][::-1])
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    for verb, first, last, start, end in SequenceMatcher(None, old, new).get_opcodes():
        if verb != "equal":
            yield old[first:last], head + start, head + end


def _common_length(one: list[bytes], other: list[bytes]) -> int:
    unlike = (n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(unlike, min(len(one), len(other)))


def _joined(parts: Iterable[Removed]) -> list[Removed]:
    joined: list[Removed] = []
    for part in parts:
        if isinstance(part, bytes) and joined and isinstance(joined[-1], bytes):
            joined[-1] += part
        else:
            joined.append(part)
    return joined


def _never_written(words: set[str], earlier: Iterable[Patch]) -> set[str]:
    unknown = {word for word in words if not _NO_KEY.fullmatch(word)}
    for patch in earlier if unknown else ():
        for hunk in patch.hunks:
            unknown -= _words(hunk.added)
        if not unknown:
            break
    return unknown


def _words(text: bytes) -> set[str]:
    """Return the words of a text, which stay the same if an agent saves it with other escapes."""
    escaped = text.decode(errors="backslashreplace")
    plain = re.sub(r"\\u([0-9a-fA-F]{4})", lambda code: chr(int(code[1], 16)), escaped)
    return set(re.findall(r"\w+", plain))


def _bare(piece: bytes) -> bytes:
    return piece.rstrip(b"\r\n")


def _is_json(content: bytes) -> bool:
    try:
        return isinstance(json.loads(content.decode("utf-8-sig").strip() or "{}"), dict)
    except (ValueError, RecursionError):
        return False
