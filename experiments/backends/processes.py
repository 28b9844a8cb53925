"""Ends a relay's processes.

Ray alone leaves its logs for good, a busy worker until its task ends, and its agents for a minute
after its driver is killed.
"""

import os
import shutil
import sys
import time
from contextlib import suppress

import psutil

_MOST_ROUNDS = 100
_ROUND_SECONDS = 0.02


def clear_up(leader: int, folder: str) -> None:
    """Kill every process that stems from `leader`, but for this one, and remove their folder."""
    # Look again after each round, because a process may have started another as it died.
    for _ in range(_MOST_ROUNDS):
        doomed = [each for each in _family(leader) if each.pid != os.getpid() and is_alive(each)]
        if not doomed:
            break
        for process in doomed:
            with suppress(psutil.Error):
                process.kill()
        time.sleep(_ROUND_SECONDS)
    if folder:
        shutil.rmtree(folder, ignore_errors=True)


def _family(leader: int) -> set[psutil.Process]:
    """The leader's session, which keeps its orphans, and the descendants that have left it."""
    family: set[psutil.Process] = set()
    for pid in filter(None, psutil.pids()):  # to `getsid`, 0 means this process
        with suppress(psutil.Error, OSError):
            if _session(pid) == leader and (member := psutil.Process(pid)) not in family:
                family.update([member, *member.children(recursive=True)])
    return family


def _session(pid: int) -> int:
    if sys.platform == "win32":  # which has no such sessions
        return pid
    return os.getsid(pid)


def is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.status() != psutil.STATUS_ZOMBIE
    return False
