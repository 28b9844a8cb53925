"""Makes Ctrl-C and SIGTERM unwind a command, so that it can print its scores and tidy up."""

import _thread
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_RETRY_SECONDS = 0.005


class Stopped(KeyboardInterrupt):
    """A signal told the command to end."""

    def __init__(self, number: int) -> None:
        self.number = signal.Signals(number)


@contextmanager
def stopping_on_signals() -> Iterator[None]:
    def stop(number: int, _: object) -> None:
        raise Stopped(number)

    def send_again(unraisable: "sys.UnraisableHookArgs") -> None:
        # While numba compiles, a signal can land in a callback from LLVM, which cannot raise.
        if isinstance(stopped := unraisable.exc_value, Stopped):
            threading.Timer(_RETRY_SECONDS, _thread.interrupt_main, [stopped.number]).start()
        else:
            previous_hook(unraisable)

    previous_hook, sys.unraisablehook = sys.unraisablehook, send_again
    handlers = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        sys.unraisablehook = previous_hook
        for number, handler in handlers.items():
            signal.signal(number, handler)
