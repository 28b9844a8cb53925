"""Our one kind of child process: a Python that makes calls for us, and may hang or crash.

It is a worker, the home of users' code, the relay to Ray, or where a player of the workbench
thinks. It protects us from accidents, and is no defence against code that means harm.

Pickled calls go to its standard input, and what each returns or raises comes back on its standard
output. How it is getting on shows in shared memory (`pulse`), whatever state it is in.
"""

import faulthandler
import math
import mmap
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from io import BufferedReader
from pathlib import Path
from typing import IO, Any, TypeVar

import cloudpickle

from experiments.core import keeper
from experiments.core.processes import Program, ending
from tetrisai.errors import InputError, RunError
from tetrisai.usercode import pulse

Answer = TypeVar("Answer")

_ENTRY = f"import sys; sys.path[:] = sys.argv[1:]; import {__name__} as child; child.serve()"
_SHIELD = "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:]))"
_LENGTH_BYTES = 8
_CLOSING_SECONDS = 10.0


class Child(Program):
    """`name` begins the messages of its faults. `folder` is removed along with its own."""

    def __init__(self, name: str, env: Mapping[str, str] = {}, folder: str = "") -> None:
        scratch = ""
        try:
            scratch = tempfile.mkdtemp(prefix="tetrisai-", dir=os.environ.get(keeper.SCRATCH))
            Path(scratch, "pulse").write_bytes(bytes(8 * len(pulse.beats)))
        except OSError as error:
            shutil.rmtree(scratch, ignore_errors=True)
            raise no_scratch(error) from None
        self.pulse, self._folders = _shared_pulse(scratch), (scratch, folder)
        keeping = [sys.executable, "-P", keeper.__file__, str(os.getpid()), folder]
        words = [*keeping, sys.executable, "-c", _ENTRY, *map(os.path.abspath, sys.path)]
        # A worker of Ray's kills its children as it ends, so there the keeper is a grandchild.
        self._is_shielded = "ray" in sys.modules and sys.platform != "win32"
        if self._is_shielded:
            words = [sys.executable, "-I", "-S", "-c", _SHIELD, *words]
        super().__init__(words, name, _read, env={**os.environ, **env, keeper.SCRATCH: scratch})

    def call(
        self,
        function: Callable[[], Answer],
        timeout: float | None = None,
        attend: Callable[[], object] = lambda: None,
        *,
        in_all: bool = False,
    ) -> Answer:
        """What `function()` returns or raises there. After a crash or a timeout, it is `stopped`.

        The `timeout` is for the time between two signs of life, or else `in_all`, compiling apart.
        `attend` is called again and again meanwhile, and may raise.
        """
        self.pulse[pulse.POSITION], self.pulse[pulse.EXCUSES] = 0, 1  # until it has its imports
        self._errors = b""
        self.post(function)
        clock, before, silence, beats = pulse.Stopwatch(), 0.0, 0.0, self.pulse[pulse.BEATS]
        while (reply := self.reply()) is None:
            attend()
            now = clock.read()
            if beats != self.pulse[pulse.BEATS] and not in_all:
                beats, silence = self.pulse[pulse.BEATS], 0.0
                self.note_progress()
            elif not self.pulse[pulse.EXCUSES]:
                silence += now - before
            if silence > (timeout or math.inf):
                raise self.fault("gave no answer", timeout)
            before = now
        if isinstance(reply, Exception):
            raise reply
        answer: Answer = reply[0]
        return answer

    def post(self, message: object) -> None:
        self.send(_framed(message))

    def reply(self) -> Any:
        """Its next message, or None if none comes at once."""
        if message := self.receive():
            self.note_progress()
            return pickle.loads(message)
        if message is not None:
            code = self.process.returncode
            raise self.fault(ending(keeper.KILLED - code if code >> 7 == 1 else code))
        return None

    def _end(self) -> None:
        """The keeper clears up, unless it has been killed. On Windows, to ask it is to kill it."""
        self.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(_CLOSING_SECONDS)
        if self._is_shielded:  # the keeper holds this pipe until it has cleared up
            self._listener.join(_CLOSING_SECONDS)
        super()._end()
        if sys.platform == "win32":  # which removes no file that is in memory
            memory, self.pulse = self.pulse, memoryview(bytearray(self.pulse)).cast("q")
            memory.release()
        if Path(self._folders[0]).exists():
            keeper.clear_up(*self._folders)


def no_scratch(error: OSError) -> RunError:
    return RunError(f"cannot write to the temporary folder: {error}")


def _shared_pulse(scratch: str) -> "memoryview[int]":
    with Path(scratch, "pulse").open("r+b") as file:
        return memoryview(mmap.mmap(file.fileno(), 0)).cast("q")


def _framed(message: object) -> bytes:
    pickled: bytes = cloudpickle.dumps(message)
    return len(pickled).to_bytes(_LENGTH_BYTES) + pickled


def _read(stream: BufferedReader) -> bytes:
    """Empty if the stream ends first."""
    length = int.from_bytes(stream.read(_LENGTH_BYTES))
    return message if len(message := stream.read(length)) == length else b""


# What follows happens in the child.

_orders: BufferedReader
_replies: IO[bytes]
_replying = threading.Lock()


def orders() -> Iterator[bytes]:
    """The owner's messages, still pickled, until it has gone."""
    return iter(lambda: _read(_orders), b"")


def tell(message: object) -> None:
    """Send a message to the owner, from any thread."""
    with _replying:
        _replies.write(_framed(message))
        _replies.flush()


def serve() -> None:
    global _orders, _replies
    _orders, _replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # The user's code must neither read our orders nor print among our replies.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout, sys.argv[1:] = sys.stderr, []
    tempfile.tempdir = os.environ[keeper.SCRATCH]  # which is removed however this process ends
    faulthandler.enable(all_threads=False)
    pulse.beats = _shared_pulse(tempfile.tempdir)
    for order in orders():
        try:
            function = pickle.loads(order)
            pulse.beats[pulse.EXCUSES] = 0
            tell([function()])
        except Exception as error:
            tell(with_traceback(error))


def with_traceback(error: Exception) -> Exception:
    """Pickling drops a traceback, which a fault in our own code needs."""
    if not isinstance(error, InputError | RunError):
        error.add_note(f"In a worker:\n{traceback.format_exc()}")
    return error
