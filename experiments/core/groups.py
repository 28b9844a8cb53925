"""A program with all that it starts: how to end them, and how much processor time they took.

In a group of its own, a signal that is meant for us, such as Ctrl-C at a terminal, does not look
like its crash, and what it started can be found after it has gone.
"""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from typing import Any

import psutil

if sys.platform == "win32":
    import _winapi
    import ctypes
    from ctypes.wintypes import HANDLE

    APART: dict[str, Any] = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
    _kernel = ctypes.WinDLL("kernel32")
    _kernel.CreateJobObjectW.restype = HANDLE
    _BASIC_ACCOUNTING, _TICK_SECONDS = 1, 1e-7

    class Group:
        """A job object, which its leader's children join as they start."""

        def __init__(self, leader: int) -> None:
            self._job = HANDLE(_kernel.CreateJobObjectW(None, None))
            process = _winapi.OpenProcess(_winapi.PROCESS_ALL_ACCESS, False, leader)
            _kernel.AssignProcessToJobObject(self._job, HANDLE(process))
            _winapi.CloseHandle(process)

        def seconds(self) -> float:
            account = (ctypes.c_int64 * 6)()  # which begins with the user's and the kernel's time
            size = ctypes.sizeof(account)
            query = _kernel.QueryInformationJobObject
            if not query(self._job, _BASIC_ACCOUNTING, account, size, None):
                raise ctypes.WinError()
            return float(account[0] + account[1]) * _TICK_SECONDS

        def end(self) -> None:
            """It is called once."""
            _kernel.TerminateJobObject(self._job, 1)
            _kernel.CloseHandle(self._job)

else:
    import resource

    APART: dict[str, Any] = {"start_new_session": True}

    class Group:
        """A session. Its `seconds` hold only while this process has no other child that ends."""

        def __init__(self, leader: int) -> None:
            self._leader, self._before = leader, self._of_the_ended()

        def seconds(self) -> float:
            total = self._of_the_ended() - self._before
            for pid in psutil.pids():
                with suppress(OSError, psutil.Error):
                    if pid and os.getsid(pid) == self._leader:
                        total += sum(psutil.Process(pid).cpu_times()[:4])  # with its ended children
            return total

        def end(self) -> None:
            os.killpg(self._leader, signal.SIGKILL)

        @staticmethod
        def _of_the_ended() -> float:
            usage = resource.getrusage(resource.RUSAGE_CHILDREN)
            return usage.ru_utime + usage.ru_stime
