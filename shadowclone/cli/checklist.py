"""A list of rows that the user switches on and off."""

from collections.abc import Callable
from dataclasses import dataclass, field

_STEPS = {"up": -1, "k": -1, "down": 1, "j": 1, "page up": -10, "page down": 10}
DIGITS = list("1234567890")
"""The keys of the first ten rows."""


@dataclass(eq=False)
class Row:
    """One thing to choose. Its `name` is for the caller, and the rest is shown."""

    name: str
    label: str
    is_on: bool
    note: str = ""
    """Shown beside the label."""
    detail: str = ""
    """Shown while the row is highlighted."""
    heading: str = ""
    """Shown above the first of the rows that share it."""
    depth: int = 0


@dataclass
class Checklist:
    """The rows of one screen, its texts, and which row is highlighted."""

    title: str
    introduction: str
    rows: list[Row]
    when_off: str = ""
    """Shown in place of the note of a row that is off."""
    holds: Callable[[Row, Row], bool] = lambda _outer, _inner: False
    """Whether the second row cannot be on while the first is off."""
    actions: dict[str, str] = field(default_factory=dict)
    """Further keys that end the screen, each with what it does."""
    cursor: int = 0

    def take(self, key: str) -> list[Row]:
        """Move or switch as the key says, and return the rows that have changed."""
        last = len(self.rows) - 1
        if not self.rows:
            return []
        if key in DIGITS[: last + 1]:
            self.cursor = DIGITS.index(key)
        elif key != " ":
            step = {"home": -last, "end": last, **_STEPS}.get(key, 0)
            self.cursor = max(0, min(last, self.cursor + step))
            return []
        row = self.rows[self.cursor]
        is_on = not row.is_on
        changed = [
            each
            for each in self.rows
            if each.is_on != is_on
            if each is row or self.holds(row, each) or (is_on and self.holds(each, row))
        ]
        for each in changed:
            each.is_on = is_on
        return changed

    def hints(self) -> list[str]:
        """Return what each key does, in a few words."""
        digits = {1: "1", 10: "0-9"}.get(count := min(len(self.rows), 10), f"1-{count}")
        switching = [f"{digits} or Space: switch", "Up, Down: move"] if self.rows else []
        actions = [f"{key}: {action}" for key, action in self.actions.items()]
        return [*switching, *actions, "Enter: go on", "Esc: quit"]
