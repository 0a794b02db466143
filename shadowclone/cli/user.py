"""The user at the terminal, as the library sees them."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import typer

from shadowclone.cli import terminal
from shadowclone.cli.changes import show_changes
from shadowclone.cli.keyboard import ENTER, ESCAPE, press
from shadowclone.cli.wrapping import size_of, wrap
from shadowclone.core.config.paths import Paths
from shadowclone.core.errors import UserError
from shadowclone.core.progress import Progress
from shadowclone.core.revisions.plan import Change
from shadowclone.core.user import User

_HABIT_SECONDS = 0.4


class DeclinedError(UserError):
    """The user has said no to an offer."""


class TerminalUser(User):
    def __init__(self, paths: Paths, yes: bool = False) -> None:
        self._paths, self.yes = paths, yes
        self._announced: set[str] = set()

    @property
    def can_answer(self) -> bool:
        return terminal.is_interactive()

    def say(self, text: str) -> None:
        terminal.say(text)

    def tell(self, text: str) -> None:
        terminal.warn(text)

    def narrate(self, line: str) -> None:
        terminal.say(line, dim=True, err=True)

    def preview(self, changes: Iterable[Change], diffs: bool) -> int:
        return show_changes(self._paths, changes, diffs)

    def confirm(self, question: str, default: bool = False) -> bool:
        return self.can_answer and typer.confirm(_wrapped(question), default=default, err=True)

    def choose(self, question: str, keys: str) -> str | None:
        while self.can_answer:
            key = (
                str(typer.prompt(_wrapped(question), default=keys[0], err=True)).strip().lower()[:1]
            )
            if key and key in keys:
                return key
        return None

    @contextmanager
    def progress(self) -> Iterator[Progress]:
        """Show progress on stderr: a bar at a terminal, and otherwise one line for each stage."""
        if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
            yield self._announce
            return
        from rich import progress
        from rich.console import Console

        columns = (progress.SpinnerColumn(), "{task.description}", progress.BarColumn())
        with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
            line = bar.add_task("Looking for new history", total=None)
            yield lambda stage, done, total: bar.update(
                line, description=stage, completed=done, total=total + 0.01
            )

    def _announce(self, stage: str, done: int, total: int) -> None:
        if stage not in self._announced:
            self._announced.add(stage)
            self.tell(f"{stage}...")


class OneKeyUser(TerminalUser):
    """The user during `init`, where each answer is one key and Escape declines."""

    def confirm(self, question: str, default: bool = False) -> bool:
        key = self.press(f"{question} [{'Y/n' if default else 'y/N'}]", "yn")
        return key == "y" or (default and key == ENTER)

    def choose(self, question: str, keys: str) -> str | None:
        key = self.press(f"{question}  Enter: {keys[0]}", keys)
        return {ENTER: keys[0], ESCAPE: None}.get(key, key)

    def approve(self, question: str) -> None:
        if not self.confirm(question, default=True):
            raise DeclinedError("Nothing was changed.")

    def press(self, prompt: str, letters: str) -> str:
        """Return the key that answers the prompt: one of the letters, Enter or Escape."""
        return press(prompt, *letters, ENTER, ESCAPE, linger=_HABIT_SECONDS)


def _wrapped(question: str) -> str:
    """Wrap a question, leaving room for the hint and the answer that follow it."""
    width = size_of(sys.stderr).columns - len(" [y/N]: yes")
    return "\n".join(part for line in question.split("\n") for part in wrap(line, width))


def user_of(context: typer.Context, yes: bool = False) -> TerminalUser:
    return TerminalUser(terminal.workspace_of(context).paths, yes)
