"""Programs that are not ours: their output is capped, and they end with all that they started."""

import math
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from io import BufferedReader
from pathlib import Path
from typing import Any, cast

from experiments.core.groups import Group
from experiments.core.guard import end_tree
from tetrisai.errors import InputError
from tetrisai.usercode.errors import end_of
from tetrisai.usercode.pulse import beat

MOST_OUTPUT = 2**30  # bytes on one stream, in one call
KEPT_OUTPUT = 2**16

# A signal that is meant for us, such as Ctrl-C at a terminal, must not look like their crash.
APART: dict[str, Any] = {"start_new_session": True}
if sys.platform == "win32":
    APART = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}

_GLANCE_SECONDS = 0.05
_LAST_WORDS_SECONDS = 1.0  # a process that has escaped us may hold a pipe open for good
_MOST_UNREAD = 16  # messages, after which the program has to wait for us
_LONGEST_LINE = 2**22
_WINDOWS_FAULTS = 0xC0000000  # the first of them. 0xC0000005 is what others call SIGSEGV.


def next_line(output: BufferedReader) -> bytes:
    return output.readline(_LONGEST_LINE)


def next_chunk(output: BufferedReader) -> bytes:
    return output.read1(KEPT_OUTPUT)


class Program:
    """A running program, whose output `read` cuts into messages. Its faults are `InputError`s."""

    def __init__(
        self,
        words: Sequence[str],
        folder: Path | None = None,
        read: Callable[[BufferedReader], bytes] = next_line,
        name: str | None = None,
    ) -> None:
        self.name = words[0] if name is None else name
        pipe = subprocess.PIPE
        try:
            self.process = subprocess.Popen(
                words, cwd=folder, stdin=pipe, stdout=pipe, stderr=pipe, **APART
            )
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", error)
            raise InputError(f"cannot run {self.name}: {reason}") from None
        self._group = Group(self.process.pid)
        self._input = cast(Any, self.process.stdin)
        self._messages: queue.Queue[bytes] = queue.Queue(_MOST_UNREAD)
        self._stopped = self._silent = False
        self._errors = b""  # the end of them
        self._error_bytes = self._output_bytes = 0
        self._listener = threading.Thread(target=self._keep_errors, daemon=True)
        self._listener.start()
        threading.Thread(target=self._keep_messages, args=[read], daemon=True).start()

    def send(self, message: bytes) -> None:
        with suppress(OSError):  # it has ended, as the next attempt to read will say
            self._input.write(message)
            self._input.flush()

    def receive(self, wait: float = _GLANCE_SECONDS) -> bytes | None:
        """The next message; None if there is none yet, and empty once the program has ended."""
        if max(self._error_bytes, self._output_bytes) > MOST_OUTPUT:
            raise self.fault(f"printed more than the limit of {MOST_OUTPUT // 2**30} GiB")
        if not self._silent:
            if ended := self.process.poll() is not None:
                self._group.end()  # what it has left running holds its pipes open
            try:
                if message := self._messages.get(timeout=_LAST_WORDS_SECONDS if ended else wait):
                    return message
            except queue.Empty:
                if not ended:
                    return None
            self._silent = True
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(wait)
            return b""
        return None

    def messages(self, timeout: float | None) -> Iterator[bytes]:
        """All that it says until it ends, which must be within `timeout` seconds."""
        deadline = time.monotonic() + (timeout or math.inf)
        while (message := self.receive()) != b"":
            beat()  # this wait has a timeout of its own, and the better message
            if message:
                yield message
            if timeout and time.monotonic() > deadline:
                raise self.fault(overdue(timeout))

    def read_line(self, timeout: float | None) -> bytes:
        self.note_progress()
        if line := next(self.messages(timeout), None):
            return line
        raise self.fault(self.ending)

    def close_input(self) -> None:
        with suppress(OSError):
            self._input.close()

    def note_progress(self) -> None:
        """Begin to count its output afresh."""
        self._error_bytes = self._output_bytes = 0

    def forget_errors(self) -> None:
        self._errors = b""

    @property
    def ending(self) -> str:
        """How it ended, in words."""
        code = self.process.returncode
        with suppress(ValueError):
            return f"was killed by {signal.Signals(-code).name}"
        if code >= _WINDOWS_FAULTS:
            return f"crashed with status 0x{code:X}"
        return f"ended with exit code {code}"

    def fault(self, what: str) -> InputError:
        """Stop it, and return the error that says what it did, with the end of its error output."""
        self.stop()
        self._listener.join(_LAST_WORDS_SECONDS)
        errors = end_of(self._errors.decode(errors="replace"))
        return InputError(f"{self.name} {what}" + (f":\n{errors}" if errors else ""))

    def stop(self) -> None:
        if self._stopped:
            return
        if self.process.poll() is None:
            end_tree(self.process.pid)
        self._group.end()
        self._stopped = True
        self.process.wait()
        self.close_input()
        while not self._messages.empty():  # which frees the thread that fills it
            self._messages.get()

    def _keep_messages(self, read: Callable[[BufferedReader], bytes]) -> None:
        with cast(BufferedReader, self.process.stdout) as output:
            while not self._stopped and (message := read(output)):
                self._output_bytes += len(message)
                self._messages.put(message)
        self._messages.put(b"")

    def _keep_errors(self) -> None:
        with cast(BufferedReader, self.process.stderr) as errors:
            while chunk := next_chunk(errors):
                self._errors = (self._errors + chunk)[-KEPT_OUTPUT:]
                self._error_bytes += len(chunk)


def overdue(timeout: float) -> str:
    return f"gave no answer within the timeout of {timeout:g} s"
