"""Single key presses from a terminal, which is left as it was found."""

import os
import re
import select
import sys
import termios
import time
import tty
from collections.abc import Iterator
from contextlib import contextmanager

UP, DOWN, RIGHT, ESCAPE = "\x1b[A", "\x1b[B", "\x1b[C", "\x1b"

_KEY = re.compile(r"\x1b\[[\d;]*.|.", re.DOTALL)


@contextmanager
def keys_at_once() -> Iterator[None]:
    """Take keys without echo and without waiting for Enter, if standard input is a terminal."""
    if not sys.stdin.isatty():
        yield
        return
    saved = termios.tcgetattr(sys.stdin)
    try:
        tty.setcbreak(sys.stdin)
        # Ctrl-Z and Ctrl-\ would hand the shell a screen without a cursor.
        *_, special = mode = termios.tcgetattr(sys.stdin)
        disabled = os.fpathconf(sys.stdin.fileno(), "PC_VDISABLE")
        special[termios.VSUSP] = special[termios.VQUIT] = disabled
        termios.tcsetattr(sys.stdin, termios.TCSANOW, mode)
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, saved)


def read_keys(seconds: float) -> list[str]:
    """The keys pressed so far, waiting for one for `seconds` at most."""
    if not sys.stdin.isatty():
        time.sleep(seconds)
    elif select.select([sys.stdin], [], [], seconds)[0]:
        typed = os.read(sys.stdin.fileno(), 1024).decode(errors="ignore")
        # Some terminals send ESC O, not ESC [, before an arrow's letter.
        return _KEY.findall(typed.replace("\x1bO", "\x1b["))
    return []
