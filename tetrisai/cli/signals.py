"""Makes Ctrl-C and SIGTERM unwind a command, so that it can print its scores and tidy up."""

import _thread
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

_RETRY_SECONDS = 0.005


class Terminated(KeyboardInterrupt):
    """SIGTERM told the command to end."""


@contextmanager
def stopping_on_signals() -> Iterator[None]:
    def terminate(*_: object) -> None:
        raise Terminated

    def send_again(unraisable: "sys.UnraisableHookArgs") -> None:
        # While numba compiles, a signal can land in a callback from LLVM, which cannot raise.
        if isinstance(stop := unraisable.exc_value, KeyboardInterrupt):
            number = signal.SIGTERM if isinstance(stop, Terminated) else signal.SIGINT
            threading.Timer(_RETRY_SECONDS, _thread.interrupt_main, [number]).start()
        else:
            previous_hook(unraisable)

    with ExitStack() as restoring:
        if threading.current_thread() is threading.main_thread():  # no other hears of signals
            previous_hook, sys.unraisablehook = sys.unraisablehook, send_again
            restoring.callback(setattr, sys, "unraisablehook", previous_hook)
            previous = signal.signal(signal.SIGTERM, terminate)
            restoring.callback(signal.signal, signal.SIGTERM, previous)
        yield
