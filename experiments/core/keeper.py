"""The keeper: a small process that starts our child, and clears up after it.

It needs no help from the child, which may be stuck in compiled code, nor from the owner of both,
which may have been killed. On Linux it adopts every process that loses its parent, so none escapes.
Elsewhere such a process is known by the variable SCRATCH, which it has inherited.

Its arguments: the owner's id, a second folder to remove or "", and the child's command.
"""

import ctypes
import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress

import psutil

SCRATCH = "TETRISAI_SCRATCH"  # names the child's folder
KILLED = 128  # the keeper's exit code is this plus the signal that ended the child, as in a shell

_KEEPER = "TETRISAI_KEEPER"  # the variable that holds its id
_PR_SET_CHILD_SUBREAPER = 36
_GLANCE_SECONDS = 0.05
_MOST_ROUNDS, _ROUND_SECONDS = 200, 0.005

_spared: set[int] | None = None


def end_trees(find_roots: Callable[[], Iterable[int]]) -> None:
    """Kill some processes with their descendants, until no more are found.

    It takes several rounds, because a process may start another as it dies.
    """
    for _ in range(_MOST_ROUNDS):
        doomed: dict[int, psutil.Process] = {}
        for pid in find_roots():
            with suppress(psutil.Error):
                if pid not in doomed and is_alive(root := psutil.Process(pid)):
                    doomed |= {each.pid: each for each in (root, *root.children(recursive=True))}
        if not doomed:
            return
        for process in doomed.values():
            with suppress(psutil.Error):
                process.kill()
        time.sleep(_ROUND_SECONDS)


def clear_up(scratch: str, other_folder: str) -> None:
    """End whatever stems from the child that has this scratch folder, and remove the folders."""
    spared = {os.getpid(), *(parent.pid for parent in psutil.Process().parents())}

    def find() -> Iterable[int]:
        for process in psutil.process_iter(["environ"]):
            # The folder of a child's own child lies within its folder.
            theirs = (process.info["environ"] or {}).get(SCRATCH, "")
            if theirs.startswith(scratch) and process.pid not in spared:
                yield process.pid

    end_trees(find)
    for folder in filter(None, (scratch, other_folder)):
        shutil.rmtree(folder, ignore_errors=True)


def spare_those_running() -> None:
    """In a child, once its code is loaded: what runs now is no call's, and may stay."""
    global _spared
    _spared = _abandoned()


def end_strays() -> None:
    """In a child, after a call: end the processes that it has left, and keeps no hold of."""
    if (spared := _spared) is not None:
        end_trees(lambda: _abandoned() - spared)


def _abandoned() -> set[int]:
    dropped = getattr(subprocess, "_active", None) or ()  # each `Popen` that was thrown away
    # If the keeper has been killed, our parent is a process whose children are not ours to end.
    orphans = _children_of(os.getppid()) if os.environ[_KEEPER] == str(os.getppid()) else set()
    return orphans | {each.pid for each in dropped if each.poll() is None}


def _children_of(keeper: int) -> set[int]:
    """Its child and the orphans, on Linux. Unlike psutil, this is quick enough for every call."""
    with suppress(OSError), open(f"/proc/{keeper}/task/{keeper}/children", "rb", 0) as listing:  # noqa: PTH123
        return set(map(int, listing.read().split()))
    return set()


def is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _has_lost_shield() -> bool:
    """A keeper leads its session, unless a process stands between it and the owner."""
    return sys.platform != "win32" and os.getsid(0) not in (os.getpid(), os.getppid())


def _keep(owner: psutil.Process, words: list[str]) -> int:
    """Run the child until it ends, the owner has gone, or SIGTERM comes."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    os.environ[_KEEPER] = str(os.getpid())
    child = subprocess.Popen(words, stdin=sys.stdin, stdout=sys.stdout, stderr=sys.stderr)
    signal.signal(signal.SIGTERM, lambda *_: child.kill())
    while child.returncode is None and is_alive(owner) and not _has_lost_shield():
        with suppress(subprocess.TimeoutExpired):
            child.wait(_GLANCE_SECONDS)
        if sys.platform == "linux":
            for orphan in _children_of(os.getpid()) - {child.pid}:
                os.waitpid(orphan, os.WNOHANG)  # or it would stay as a zombie
    end_trees(lambda: (each.pid for each in psutil.Process().children()))
    code = child.wait()
    return KILLED - code if code < 0 else ctypes.c_int(code).value  # Windows' codes have 32 bits


if __name__ == "__main__":
    try:
        sys.exit(_keep(psutil.Process(int(sys.argv[1])), sys.argv[3:]))
    finally:
        clear_up(os.environ[SCRATCH], sys.argv[2])
