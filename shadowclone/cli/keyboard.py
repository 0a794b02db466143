"""Reads single keys from the terminal."""

import os
import re
import select
import sys
import termios
import tty
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from shadowclone.cli.terminal import say

ENTER, ESCAPE = "enter", "escape"
_KEY = re.compile(rb"\x1b(?:\[[\d;]*|O)?[ -~]|\r\n|.", re.DOTALL)
_UNFINISHED = re.compile(rb"\x1b(?:\[[\d;]*|O)?\Z")
_NAMES = {
    **dict.fromkeys((b"\r", b"\n", b"\r\n"), ENTER),
    **dict.fromkeys((b"\x1b[A", b"\x1bOA"), "up"),
    **dict.fromkeys((b"\x1b[B", b"\x1bOB"), "down"),
    **dict.fromkeys((b"\x1b[H", b"\x1bOH", b"\x1b[1~"), "home"),
    **dict.fromkeys((b"\x1b[F", b"\x1bOF", b"\x1b[4~"), "end"),
    b"\x1b[5~": "page up",
    b"\x1b[6~": "page down",
    b"\x1b": ESCAPE,
}
_SEQUENCE_SECONDS = 0.1


class Keyboard:
    """The keys that the user presses. Unlike `typer.getchar`, it loses none that come fast."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._waiting: list[bytes] = []

    def read(self, seconds: float | None = None) -> str | None:
        """Return a key's name or its character in lower case, or None if the time runs out."""
        if not self._waiting:
            typed = self._typed(seconds)
            # An arrow begins as Escape does, and a slow link may deliver it in pieces.
            while _UNFINISHED.search(typed) and (rest := self._typed(_SEQUENCE_SECONDS)):
                typed += rest
            self._waiting = _KEY.findall(typed)
        if not self._waiting:
            return None
        key = self._waiting.pop(0)
        if key in (b"\x03", b"\x04"):
            raise typer.Abort
        return _NAMES.get(key) or key.decode(errors="replace").lower()

    def _typed(self, seconds: float | None) -> bytes:
        if not select.select([self._descriptor], [], [], seconds)[0]:
            return b""
        if typed := os.read(self._descriptor, 1024):
            return typed
        raise typer.Abort


@contextmanager
def open_keyboard() -> Iterator[Keyboard]:
    """Take keys as they are pressed. Any typed earlier are dropped: they answer nothing seen."""
    descriptor = sys.stdin.fileno()
    before = termios.tcgetattr(descriptor)
    try:
        tty.setcbreak(descriptor, termios.TCSAFLUSH)
        mode = termios.tcgetattr(descriptor)
        # Ctrl-Z would leave the shell on our screen, so it and Ctrl-C arrive as keys.
        mode[tty.LFLAG] &= ~termios.ISIG
        termios.tcsetattr(descriptor, termios.TCSANOW, mode)
        yield Keyboard(descriptor)
    finally:
        termios.tcsetattr(descriptor, termios.TCSADRAIN, before)


def press(prompt: str, *keys: str, linger: float = 0) -> str:
    """Show the prompt, and return the first of these keys that is pressed.

    After a letter it waits `linger` seconds for an Enter typed from habit, and drops that.
    """
    with open_keyboard() as keyboard:
        say(prompt, bold=True, err=True)
        while (key := keyboard.read() or "") not in keys:
            pass
        if linger and len(key) == 1:
            keyboard.read(linger)
    return key
