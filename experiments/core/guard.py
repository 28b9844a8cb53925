"""Ends a process and all that it started.

Run as a script, with the id of a process and its scratch folder, it clears both away once its own
input closes. That happens however its parent dies, and needs no help from the process, which may
be stuck in compiled code.
"""

import os
import shutil
import signal
import sys
from contextlib import suppress

import psutil


def end_tree(pid: int) -> None:
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        root.suspend()  # or it might start another while we look
        for child in root.children(recursive=True):
            end_group(child.pid)
            with suppress(psutil.Error):
                child.kill()
        root.kill()
    end_group(pid)


def end_group(leader: int) -> None:
    """A group also holds the processes whose parents have gone."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(leader, signal.SIGKILL)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a batch system sends it to every process
    sys.stdin.read()
    end_tree(int(sys.argv[1]))
    shutil.rmtree(sys.argv[2], ignore_errors=True)
