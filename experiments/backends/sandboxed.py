"""What happens inside the sandbox, and the forms in which the two sides speak."""

import faulthandler
import mmap
import os
import pickle
import sys
import tempfile
import time
from io import BufferedReader
from pathlib import Path

import cloudpickle

from experiments.backends.base import Jobs, Timed
from experiments.core.jobs import Failure
from experiments.core.problem import Problem
from tetrisai.errors import InputError
from tetrisai.usercode import pulse
from tetrisai.usercode.errors import explained

PROBLEM = "problem.pickle"

_LENGTH_BYTES = 8
# One candidate may be far slower than those by which its task was sized.
_LONGEST_TASK_SECONDS = 1.0


class Gauges:
    """Two numbers in shared memory, which can be read whatever state the child is in."""

    def __init__(self, folder: Path) -> None:
        with (folder / "gauges").open("a+b") as file:
            if not file.tell():
                file.write(bytes(16))
                file.flush()
            self._memory = mmap.mmap(file.fileno(), 0)
        with memoryview(self._memory) as view:
            self.beats, self.position = view[:8].cast("q"), view[8:].cast("q")

    def close(self) -> None:
        self.beats.release()
        self.position.release()
        self._memory.close()


def framed(message: bytes) -> bytes:
    return len(message).to_bytes(_LENGTH_BYTES) + message


def read_message(stream: BufferedReader) -> bytes:
    """Empty if the stream ends first."""
    length = int.from_bytes(stream.read(_LENGTH_BYTES))
    return message if len(message := stream.read(length)) == length else b""


def serve() -> None:
    """Answer tasks until there are no more."""
    folder, sys.argv[1:] = Path(sys.argv[1]), []
    tasks, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # The user's code must neither read our tasks nor print among our replies.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    tempfile.tempdir = str(folder)  # which is removed however this process ends
    faulthandler.enable(all_threads=False)
    gauges = Gauges(folder)

    def reply(message: Timed | InputError) -> None:
        replies.write(framed(cloudpickle.dumps(message)))
        replies.flush()

    try:
        problem: Problem = pickle.loads((folder / PROBLEM).read_bytes())
        problem.load()
    except BaseException as error:
        return reply(InputError(explained(error)))
    pulse.beats = gauges.beats
    while task := read_message(tasks):
        reply(_run(problem, pickle.loads(task), gauges))


def _run(problem: Problem, jobs: Jobs, gauges: Gauges) -> Timed:
    """Jobs are timed by the clock on the wall, since their work may be another process's."""
    results, seconds = [], []
    began = last = time.perf_counter()
    try:
        for position, (job, candidate) in enumerate(jobs):
            gauges.position[0] = position
            pulse.beat()
            results.append(job.run(problem, candidate))
            seconds.append((now := time.perf_counter()) - last)
            if (last := now) - began > _LONGEST_TASK_SECONDS:
                break
    except BaseException as error:  # sys.exit() too
        results.append(Failure(explained(error)))
        seconds.append(time.perf_counter() - last)
    return results, seconds
