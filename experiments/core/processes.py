"""Programs that we start: their output is capped, and they end with all that they started."""

import math
import queue
import signal
import subprocess
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from io import BufferedReader
from pathlib import Path
from typing import Any, cast

from experiments.core.groups import APART, Group
from experiments.core.keeper import end_strays, end_trees
from tetrisai.errors import InputError
from tetrisai.usercode.errors import end_of
from tetrisai.usercode.pulse import Stopwatch, beat

MOST_OUTPUT = 2**30  # bytes on one stream, in one call
KEPT_OUTPUT = 2**16
KILLED_BY = "was killed by"

_GLANCE_SECONDS = 0.05
_LAST_WORDS_SECONDS = 1.0  # a process that has escaped us may hold a pipe open for good
_MOST_UNREAD = 16  # messages, after which the program has to wait for us
_LONGEST_LINE = 2**22
_WINDOWS_FAULTS = 0xC0000000  # the first of them. 0xC0000005 is what others call SIGSEGV.


class TimedOut(InputError):
    """A program gave no answer in time."""


def next_line(output: BufferedReader) -> bytes:
    return output.readline(_LONGEST_LINE)


def next_chunk(output: BufferedReader) -> bytes:
    return output.read1(KEPT_OUTPUT)


class Program:
    """A running program, whose output `read` cuts into messages. Its faults are `InputError`s."""

    def __init__(
        self,
        words: Sequence[str],
        name: str,
        read: Callable[[BufferedReader], bytes] = next_line,
        folder: Path | None = None,
        env: Mapping[str, str] | None = None,
        is_timed: bool = False,
    ) -> None:
        self.name, self._is_timed = name, is_timed
        self.cpu_seconds = 0.0  # with its children's, as last read
        pipe = subprocess.PIPE
        try:
            self.process = subprocess.Popen(
                words, cwd=folder, env=env, stdin=pipe, stdout=pipe, stderr=pipe, **APART
            )
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", error)
            raise InputError(f"cannot run {name or words[0]}: {reason}") from None
        self._group: Group | None = Group(self.process.pid)
        self._input = cast(Any, self.process.stdin)
        self._messages: queue.Queue[bytes] = queue.Queue(_MOST_UNREAD)
        self.stopped = self._silent = False
        self._errors = b""  # the end of them
        self._error_bytes = self._output_bytes = 0
        self._listener = threading.Thread(target=self._keep_errors, daemon=True)
        self._listener.start()
        threading.Thread(target=self._keep_messages, args=[read], daemon=True).start()

    def send(self, message: bytes) -> None:
        with suppress(OSError, ValueError):  # it has ended, as the next attempt to read will say
            self._input.write(message)
            self._input.flush()

    def receive(self) -> bytes | None:
        """The next message; None if none comes at once, and empty once the program has ended."""
        if max(self._error_bytes, self._output_bytes) > MOST_OUTPUT:
            raise self.fault(f"printed more than the limit of {MOST_OUTPUT // 2**30} GiB")
        if not self._silent:
            if ended := self.process.poll() is not None:
                self._end()  # what it has left running holds its pipes open
            wait = _LAST_WORDS_SECONDS if ended else _GLANCE_SECONDS
            try:
                if message := self._messages.get(timeout=wait):
                    return message
            except queue.Empty:
                if not ended:
                    return None
            self._silent = True
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(_GLANCE_SECONDS)
            return b""
        return None

    def messages(self, timeout: float | None, cpu_limit: float = math.inf) -> Iterator[bytes]:
        """All that it says until it ends, which must be within both numbers of seconds."""
        waited, timed = Stopwatch(), 0.0
        while (message := self.receive()) != b"":
            beat()  # this wait has a timeout of its own, and the better message
            if message:
                yield message
            if waited.read() > (timeout or math.inf):
                raise self.fault("gave no answer", timeout)
            if waited.read() > timed + _GLANCE_SECONDS / 2:
                timed = waited.read()
                if self._read_clock() > cpu_limit:
                    raise self.fault("gave no answer", cpu_limit)
        self._read_clock()

    def read_line(self, timeout: float | None) -> bytes:
        self.note_progress()
        if line := next(self.messages(timeout), None):
            return line
        raise self.fault(ending(self.process.returncode))

    def close_input(self) -> None:
        with suppress(OSError):
            self._input.close()

    def note_progress(self) -> None:
        """Begin to count its output afresh."""
        self._error_bytes = self._output_bytes = 0

    def fault(self, what: str, timeout: float | None = None) -> InputError:
        """Stop it, and return the error that says what it did, with the end of its error output."""
        self.stop()
        self._listener.join(_LAST_WORDS_SECONDS)
        if timeout:
            what += f" within the timeout of {timeout:g} s"
        if errors := end_of(self._errors.decode(errors="replace")):
            what += f":\n{errors}"
        return (TimedOut if timeout else InputError)(f"{self.name} {what}")

    def stop(self) -> None:
        self._end()
        self.stopped = True
        self.close_input()
        with suppress(queue.Empty):
            while True:  # which frees the thread that fills the queue
                self._messages.get_nowait()

    def _read_clock(self) -> float:
        """It never falls, though an orphan's time is lost from the group's when that ends."""
        if self._is_timed and self._group:
            self.cpu_seconds = max(self.cpu_seconds, self._group.seconds())
        return self.cpu_seconds

    def _end(self) -> None:
        self._read_clock()
        end_trees(lambda: [self.process.pid] if self.process.poll() is None else [])
        group, self._group = self._group, None
        with suppress(OSError):
            if group:
                group.end()
        self.process.wait()
        end_strays()

    def _keep_messages(self, read: Callable[[BufferedReader], bytes]) -> None:
        with cast(BufferedReader, self.process.stdout) as output:
            while not self.stopped and (message := read(output)):
                self._output_bytes += len(message)
                self._messages.put(message)
        self._messages.put(b"")

    def _keep_errors(self) -> None:
        with cast(BufferedReader, self.process.stderr) as errors:
            while chunk := next_chunk(errors):
                self._errors = (self._errors + chunk)[-KEPT_OUTPUT:]
                self._error_bytes += len(chunk)


def ending(code: int) -> str:
    """How a process with that exit code ended, in words."""
    with suppress(ValueError):
        if code < 0:  # on Windows, 0 is the number of Ctrl-C
            return f"{KILLED_BY} {signal.Signals(-code).name}"
    if code >= _WINDOWS_FAULTS:
        return f"crashed with status 0x{code:X}"
    return f"ended with exit code {code}"
