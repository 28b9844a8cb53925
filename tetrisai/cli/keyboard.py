"""Single key presses from a terminal, which is left as it was found."""

import signal
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from blessed import Terminal


class Keyboard:
    """Without a terminal for standard input, no key is ever pressed."""

    def __init__(self) -> None:
        # With styling, blessed asks the terminal about itself, and waits 10 s if that is mute.
        # Windows needs it all the same, for the codes of its arrow keys.
        self._terminal = Terminal(force_styling=False if sys.platform == "win32" else None)

    @contextmanager
    def listening(self) -> Iterator[None]:
        """Take keys without echo and without waiting for Enter."""
        with self._terminal.cbreak(), ExitStack() as restoring:
            # Ctrl-Z and Ctrl-\ would hand the shell a screen without a cursor.
            for number in signal.Signals:
                if number.name in ("SIGTSTP", "SIGQUIT"):
                    restoring.callback(signal.signal, number, signal.signal(number, signal.SIG_IGN))
            yield

    def read(self, seconds: float) -> Iterator[str]:
        """The keys pressed so far, such as `q` or `KEY_UP`. It waits `seconds` for the first."""
        if not sys.stdin.isatty():
            time.sleep(seconds)
            return
        while key := self._terminal.inkey(seconds):
            yield key.name if key.is_sequence and key.name else key.lower()
            seconds = 0
