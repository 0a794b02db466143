"""Shows a checklist at the terminal, and lets the user work it."""

import os
import sys
from typing import NamedTuple

from rich.cells import set_cell_size
from rich.console import Console
from rich.control import Control
from rich.text import Text

from shadowclone.cli.checklist import DIGITS, Checklist, Row
from shadowclone.cli.keyboard import ENTER, ESCAPE, Keyboard, open_keyboard
from shadowclone.cli.terminal import encodable, say
from shadowclone.cli.wrapping import size_of, width_of, wrap
from shadowclone.core.text import one_line

_RESIZE_SECONDS = 0.2
_FEWEST_LIST_LINES = 4
_MOST_DETAIL_LINES = 5


class _Line(NamedTuple):
    text: str
    style: str = ""


def show_checklist(checklist: Checklist) -> str:
    """Let the user switch rows. Return the key that ended it: Enter, Escape or an action's."""
    with open_keyboard() as keyboard:
        console = Console(stderr=True, force_terminal=True)
        if console.is_dumb_terminal or not os.environ.get("TERM"):
            return _show_line_by_line(checklist, keyboard)
        layout, drawn, key = _Layout(checklist), None, None
        with console.screen() as screen:
            while not (ending := _ending(checklist, key or "")):
                checklist.take(key or "")
                if (size := size_of(sys.stderr)) != drawn or key:
                    # The last column stays free, since a terminal may wrap on reaching it.
                    console.size = (size.columns - 1, size.lines)
                    lines = layout.lines(*console.size)
                    with console:
                        console.control(*[Control.clear()] * (size != drawn), Control.home())
                        screen.update(*(Text(text, style, no_wrap=True) for text, style in lines))
                drawn, key = size, keyboard.read(_RESIZE_SECONDS)
        return ending


def _ending(checklist: Checklist, key: str) -> str | None:
    key = ESCAPE if key == "q" else key
    return key if key in (ENTER, ESCAPE, *checklist.actions) else None


def _show_line_by_line(checklist: Checklist, keyboard: Keyboard) -> str:
    """Print the list once and then what each key did, for a terminal that cannot redraw."""
    rows = checklist.rows

    def show(number: int, with_detail: bool) -> None:
        row = rows[number]
        parts = (_box(checklist, number), one_line(row.label), _note(checklist, row))
        say("{}{}  {}".format(*parts).rstrip(), err=True)
        if with_detail and row.detail:
            say(f"        {one_line(row.detail)}", err=True)

    say(f"\n{checklist.title}\n{checklist.introduction}", err=True)
    for number in range(len(rows)):
        if heading := _heading(rows, number):
            say(f"\n{heading}", err=True)
        show(number, with_detail=number == checklist.cursor)
    say("\n".join(["", *_key_lines(checklist, size_of(sys.stderr).columns)]), err=True)
    while not (ending := _ending(checklist, key := keyboard.read() or "")):
        before = checklist.cursor
        changed = checklist.take(key)
        for number, row in enumerate(rows):
            if row in changed or number == checklist.cursor != before:
                show(number, with_detail=number == checklist.cursor)
    return ending


class _Layout:
    """Arranges a checklist for a screen, and scrolls it so that the highlighted row is in view."""

    def __init__(self, checklist: Checklist) -> None:
        self._list = checklist
        self._first = 0
        self._label_width = max(
            (width_of(e.label) + 2 * e.depth for e in checklist.rows), default=0
        )
        self._longest_detail = max((row.detail for row in checklist.rows), key=width_of, default="")

    def lines(self, width: int, height: int) -> list[_Line]:
        checklist, blank = self._list, _Line("")
        title = [_Line(text, "bold") for text in _fitted(checklist.title, width)]
        introduction = [_Line(text) for text in _fitted(checklist.introduction, width)]
        keys = [_Line(text, "bold") for text in _key_lines(checklist, width)]
        shown = checklist.rows[checklist.cursor].detail if checklist.rows else ""
        detail = [_Line(text) for text in _fitted(shown, width)]
        # Room is kept for the longest detail, so that the list does not jump about.
        kept = min(len(_fitted(self._longest_detail, width)), _MOST_DETAIL_LINES)
        detail += [blank] * (kept - len(detail))
        # On a small screen the introduction gives way first, and then the detail.
        spare = height - len(title) - len(keys) - 3 - _FEWEST_LIST_LINES
        detail = detail[: max(spare, 0)]
        if len(introduction) > spare - len(detail):
            introduction = []
        above, below = [*title, *introduction, blank], [*detail, blank, *keys]
        return [*above, *self._window(width, max(height - len(above + below) - 1, 1)), *below]

    def _window(self, width: int, height: int) -> list[_Line]:
        """Return the rows that are in view, and a line that says how many are not."""
        cursor, total = self._list.cursor, len(self._list.rows)
        self._first = max(min(self._first, cursor), cursor - height + 1)
        while self._first < cursor and self._filled(self._first, width, height)[1] <= cursor:
            self._first += 1
        # A screen that has grown has room for earlier rows again.
        while self._first and self._filled(self._first - 1, width, height)[1] == total:
            self._first -= 1
        lines, end = self._filled(self._first, width, height)
        hidden = {"above": self._first, "below": total - end}
        more = ", ".join(f"{number:,} more {where}" for where, number in hidden.items() if number)
        if more:
            lines += [_Line("")] * (height - len(lines))
        more = f"    {more}" if len(more) + 4 <= width else more.replace(" more", "")
        return [*lines[:height], _Line(more, "dim")]

    def _filled(self, first: int, width: int, height: int) -> tuple[list[_Line], int]:
        """Return the lines of the rows that fit from `first` on, and the number of the next."""
        lines: list[_Line] = []
        for number in range(first, len(self._list.rows)):
            row = self._row(number, width, is_first=number == first)
            if lines and len(lines) + len(row) > height:
                return lines, number
            lines += row
        return lines, len(self._list.rows)

    def _row(self, number: int, width: int, is_first: bool) -> list[_Line]:
        checklist = self._list
        row, box = checklist.rows[number], _box(checklist, number)
        label, note = one_line(row.label), _note(checklist, row)
        column = min(self._label_width, width * 3 // 5) - 2 * row.depth
        texts = _fitted(box + label, width, len(box))
        if note:
            padded = texts[-1] + " " * (len(box) + column - width_of(texts[-1]))
            texts[-1:] = _fitted(f"{padded}  {note}", width, min(len(box) + column + 2, width // 2))
        heading = row.heading if is_first else _heading(checklist.rows, number)
        style = "reverse" if number == checklist.cursor else ""
        return [
            *(_Line(text, "bold") for text in _fitted(heading, width)),
            *(_Line(text, style) for text in texts),
        ]


def _box(checklist: Checklist, number: int) -> str:
    """Return what stands before a row's label, such as `> 1 [x] `."""
    row, digit = checklist.rows[number], DIGITS[number] if number < len(DIGITS) else " "
    pointer = ">" if number == checklist.cursor else " "
    return f"{pointer} {digit} {'  ' * row.depth}[{'x' if row.is_on else ' '}] "


def _note(checklist: Checklist, row: Row) -> str:
    return row.note if row.is_on else checklist.when_off or row.note


def _heading(rows: list[Row], number: int) -> str:
    return (
        "" if number and rows[number - 1].heading == rows[number].heading else rows[number].heading
    )


def _key_lines(checklist: Checklist, width: int) -> list[str]:
    lines: list[str] = []
    for key in checklist.hints():
        if lines and len(f"{lines[-1]}   {key}") <= width:
            lines[-1] += f"   {key}"
        else:
            lines.append(key)
    return lines


def _fitted(text: str, width: int, indent: int = 0) -> list[str]:
    """Wrap the text. A word that no line can hold, such as a long path, loses its middle."""
    parts = encodable(text, sys.stderr).splitlines()
    return [_elided(line, width) for part in parts for line in wrap(part, width, indent)]


def _elided(line: str, width: int) -> str:
    if width_of(line) <= width:
        return line
    start = max(width - 3, 0) // 3
    end = set_cell_size(line[::-1], max(width - 3 - start, 0))[::-1]
    return f"{set_cell_size(line, start)}...{end}"
