"""A small process that outlives the driver, to clear up after its private Ray.

Ray alone leaves its logs for good, a busy worker until its task ends, and its agents for a minute
after the driver is killed. This file is run as a script, with the instance's folder.
"""

import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil


@contextmanager
def janitor(folder: Path) -> Iterator[None]:
    """Once this block or this process ends, end the Ray that works in `folder`, and remove it."""
    command = [sys.executable, "-P", __file__, str(folder)]
    # In a session of its own, it is spared by signals to the driver's process group.
    process = subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)
    try:
        yield
    finally:
        process.communicate(b"\n")


def _clear_up(folder: str) -> None:
    # Look again after each round, because a process may have started another as it died.
    while doomed := [process for process in psutil.process_iter() if _works_in(process, folder)]:
        for process in doomed:
            with suppress(psutil.Error):
                process.kill()
        psutil.wait_procs(doomed, timeout=0.05)
    shutil.rmtree(folder, ignore_errors=True)


def _works_in(process: psutil.Process, folder: str) -> bool:
    try:
        command = " ".join(process.cmdline())
        if command.startswith("ray::"):  # Ray has written a title over the arguments
            return any(file.path.startswith(f"{folder}/") for file in process.open_files())
        # The servers are given a directory in the folder, and a worker the raylet's socket.
        ours = any(f"{option}={folder}/" in command for option in ("dir", "--raylet-name"))
        return ours and process.uids() == psutil.Process().uids()
    except psutil.Error:
        return False


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a batch system sends it to every process
    sys.stdin.readline()
    _clear_up(sys.argv[1])
