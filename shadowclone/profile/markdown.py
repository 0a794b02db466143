"""Edits one Markdown file of the profile, and leaves every line that it need not touch."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from shadowclone.core.errors import UserError
from shadowclone.core.user_files import decode, encode_like, newline_of, read_text
from shadowclone.profile.blocks import MARKER, indent_of, lines_with_ends
from shadowclone.profile.bullets import Bullet, content_indent, setting_lines, write_item
from shadowclone.profile.guard_lines import GuardSpec
from shadowclone.profile.ids import ID_COMMENT, id_for
from shadowclone.profile.layout import file_of
from shadowclone.profile.outline import OPENING_LINE, OWN_SECTION, Outline, read_outline
from shadowclone.profile.trigger_lines import TriggerSpec

_GAP = "<!-- removed -->"


class Wanted(NamedTuple):
    """What a rule's bullet is to say."""

    id: str
    text: str
    provenance: str
    guard: GuardSpec | None
    trigger: TriggerSpec | None = None
    notes: Sequence[str] = ()
    """The user's comments in the bullet that it replaces."""

    @property
    def comment(self) -> str:
        return " ".join([*self.notes, f"<!-- rule {self.id} {self.provenance} -->"])


class ProfileFile:
    """The file of one scope, read into bullets and edited in memory."""

    def __init__(
        self, path: Path, scope: str, original: bytes | None, instead: bytes | None = None
    ) -> None:
        """`instead` is read and written in place of the original, as after an accident."""
        self.path, self.scope, self.original = path, scope, original
        self.start = original if instead is None else instead
        self.text = decode(path, self.start)
        self.outline = read_outline(path, self.text)
        self.bullets = self.outline.bullets
        self._changes: dict[int, Wanted | None] = {}
        self._added: list[Wanted] = []

    def id_of(self, bullet: Bullet) -> str:
        return bullet.id or id_for(self.scope, bullet.text)

    def last_bullets(self) -> list[Bullet]:
        """Return the unbroken run of plain bullets that ends our own section."""
        found, end = [], self.outline.own_end or 0
        for bullet in (each for each in reversed(self.bullets) if each.first < end):
            if bullet.condition or bullet.notes or max(bullet.every_line) + 1 < end:
                break
            found.append(bullet)
            end = bullet.first
        return found[::-1]

    def add(self, wanted: Wanted) -> None:
        """Add a rule to our own section, where nothing above it changes its meaning."""
        self._added.append(wanted)

    def replace(self, bullet: Bullet, wanted: Wanted) -> None:
        """Rewrite a bullet where it stands, unless the new text lacks the condition there."""
        if wanted.text != bullet.text:
            wanted = wanted._replace(notes=bullet.notes)
        if wanted.text.startswith(bullet.condition.rstrip()) and _body(bullet, wanted):
            self._changes[bullet.first] = wanted
        else:
            self.remove(bullet)
            self.add(wanted)

    def remove(self, bullet: Bullet) -> None:
        self._changes[bullet.first] = None

    @cached_property
    def content(self) -> bytes | None:
        """What the file should hold after the edits. None if that is only our own heading."""
        if not self._changes and not self._added:
            return self.start
        text = self._checked_text()
        return None if text == self._heading() else encode_like(self.start, text)

    @property
    def edited_outline(self) -> Outline:
        return read_outline(self.path, decode(self.path, self.content))

    def _checked_text(self) -> str:
        """Return the edited text, having read it back to see that no rule changed its meaning.

        Taking an item out can hand its lead-in to the next list, or leave a nested rule without
        its condition. Then a gap is left in its place, or else that rule moves, with its condition.
        """
        for _ in range(3):
            staying = [each for each in self.bullets if self._changes.get(each.first, each)]
            kept = [self._changes.get(each.first) or each for each in staying]
            expected = _tally([*kept, *self._added])
            for is_careful in (False, True):
                text = self._edited(is_careful)
                found = _tally(read_outline(self.path, text).bullets)
                if found == expected:
                    return text
            lacking = expected - found
            for bullet, each in zip(staying, kept, strict=True):
                if _essence(each) in lacking:
                    self.remove(bullet)
                    provenance = each.provenance or "declared"
                    self.add(
                        Wanted(
                            each.id or self.id_of(bullet),
                            each.text,
                            provenance,
                            each.guard,
                            each.trigger,
                            bullet.notes,
                        )
                    )
        raise UserError(
            f"That would change the meaning of other rules in {self.path}, so nothing was "
            "changed. Edit the file yourself: shadowclone profile edit"
        )

    def _edited(self, is_careful: bool) -> str:
        draft = _Draft(self.text or self._heading())
        for bullet in (each for each in self.bullets if each.first in self._changes):
            wanted = self._changes[bullet.first]
            if wanted is None:
                draft.remove(bullet, leaves_gap=is_careful)
            elif wanted.text == bullet.text:
                draft.set_settings(bullet, wanted)
            else:
                draft.rewrite(bullet, wanted)
        if self._added and not self.text:
            draft.append(_items("- ", self._added))
        elif self._added and (is_careful or self.outline.own_end is None):
            draft.append([f"# {OWN_SECTION}", "", *_items("- ", self._added)])
        elif self._added:
            marker = self.outline.own_marker
            items = _items(marker or "- ", self._added)
            draft.insert(self.outline.own_end or 0, items if marker else ["", *items])
        return draft.text()

    def _heading(self) -> str:
        return heading_of(self.scope).replace("\n", newline_of(self.text))


def heading_of(scope: str) -> str:
    """Return how a new file starts."""
    title = "Everywhere" if scope == "global" else " ".join(scope.split())
    return f"# {title}\n\n{OPENING_LINE}\n\n"


def as_written(text: str) -> Bullet:
    """Return the bullet that a text becomes, or raise `UserError` if it would not be one rule."""
    probe = GuardSpec(mode="warn", commands=["probe"], paths=[], paused=False)
    lines = _items("- ", [Wanted("0" * 8, text, "declared", probe)])
    found = read_outline(Path("The rule"), "\n".join(lines)).bullets
    if any(each.trigger for each in found):
        raise UserError(
            "Leave out the line with the trigger, and set it with: shadowclone rules when"
        )
    if len(found) != 1 or found[0].guard != probe:
        raise UserError(
            "That would not read as one rule. Close its block of code, and give it a guard "
            "with: shadowclone guard on"
        )
    return found[0]


class _Draft:
    """A file's lines as they are edited. Each keeps its number, so that edits do not disturb."""

    def __init__(self, text: str) -> None:
        self._newline = newline_of(text)
        self._source = lines_with_ends(text)
        self._lines = list(self._source)
        self._after: dict[int, list[str]] = {}

    def remove(self, bullet: Bullet, leaves_gap: bool) -> None:
        self._cut(bullet.every_line)
        following = max(bullet.every_line) + 1
        if leaves_gap:
            self._put(bullet.first, [self._marker(bullet) + _GAP])
        elif self._is_blank(bullet.first - 1) and self._is_blank(following):
            self._cut([following])

    def rewrite(self, bullet: Bullet, wanted: Wanted) -> None:
        self._cut(bullet.every_line)
        body, settings = _body(bullet, wanted), setting_lines(wanted.guard, wanted.trigger)
        self._put(bullet.first, write_item(self._marker(bullet), body, wanted.comment, settings))

    def set_settings(self, bullet: Bullet, wanted: Wanted) -> None:
        """Change a bullet's guard and trigger, make sure of its comment, and keep its spelling."""
        if bullet.id != wanted.id:
            line = ID_COMMENT.sub("", self._source[bullet.head_end]).rstrip()
            self._put(bullet.head_end, [f"{line} {wanted.comment}"])
        new_guard, new_trigger = wanted.guard != bullet.guard, wanted.trigger != bullet.trigger
        every = sorted([*bullet.guard_lines, *bullet.trigger_lines])
        old = {*[*bullet.guard_lines] * new_guard, *[*bullet.trigger_lines] * new_trigger}
        new = setting_lines(
            wanted.guard if new_guard else None, wanted.trigger if new_trigger else None
        )
        self._cut(old)
        if staying := [number for number in every if number not in old]:
            # Indented as the line beside it, or it would be nested in that.
            indent = " " * indent_of(self._source[staying[0]])
            self.insert(min(old, default=staying[-1] + 1), [indent + each for each in new])
            return
        self._cut([n - 1 for n in every[:1] if self._is_blank(n - 1)])
        if new:
            new = [" " * content_indent(self._source[bullet.first]) + each for each in new]
            self.insert(bullet.lines[-1] + 1, ["", *new] if "\n" in bullet.body else new)

    def insert(self, before: int, lines: list[str]) -> None:
        self._after.setdefault(before - 1, []).extend(lines)

    def append(self, lines: list[str]) -> None:
        last = next((each for each in reversed(self._lines) if each), "")
        self.insert(len(self._lines), ["", *lines] if last.strip() else lines)

    def text(self) -> str:
        pieces = []
        for number, line in enumerate(self._lines):
            more = self._after.get(number, ())
            is_open = more and line and not line.endswith(("\n", "\r"))
            pieces += [line, self._newline * bool(is_open), *(m + self._newline for m in more)]
        return "".join(pieces)

    def _put(self, number: int, lines: list[str]) -> None:
        self._lines[number] = "".join(line + self._newline for line in lines)

    def _cut(self, numbers: Iterable[int]) -> None:
        for number in numbers:
            self._lines[number] = ""

    def _is_blank(self, number: int) -> bool:
        return 0 <= number < len(self._source) and not self._source[number].strip()

    def _marker(self, bullet: Bullet) -> str:
        marker = MARKER.match(self._source[bullet.first].rstrip("\r\n"))
        return f"{marker[0].rstrip()} " if marker else "- "


def _body(bullet: Bullet, wanted: Wanted) -> str:
    return wanted.text.removeprefix(bullet.condition.rstrip()).strip()


def _items(marker: str, rules: list[Wanted]) -> list[str]:
    items = (
        write_item(marker, e.text, e.comment, setting_lines(e.guard, e.trigger)) for e in rules
    )
    return [line for item in items for line in item]


def _essence(rule: Bullet | Wanted) -> tuple[str, str]:
    return " ".join(rule.text.split()), "\n".join(setting_lines(rule.guard, rule.trigger))


def _tally(rules: Iterable[Bullet | Wanted]) -> Counter[tuple[str, str]]:
    return Counter(map(_essence, rules))


def condition_of(profile: Path, scope: str, text: str) -> str:
    """Return the start of a rule's text that stands above its bullet, in headings or a lead-in."""
    path = file_of(profile, scope)
    bullets = read_outline(path, read_text(path)).bullets
    return next((each.condition for each in bullets if each.text == text), "")
