"""A process and all that it starts, which can be ended even after the process itself has gone."""

import sys

if sys.platform == "win32":
    import _winapi
    import ctypes
    from ctypes.wintypes import HANDLE

    _kernel = ctypes.WinDLL("kernel32")
    _kernel.CreateJobObjectW.restype = HANDLE

    class Group:
        """A job object, which the process's children join as they start."""

        def __init__(self, leader: int) -> None:
            self._job = HANDLE(_kernel.CreateJobObjectW(None, None))
            process = _winapi.OpenProcess(_winapi.PROCESS_ALL_ACCESS, False, leader)
            _kernel.AssignProcessToJobObject(self._job, HANDLE(process))
            _winapi.CloseHandle(process)

        def end(self) -> None:
            if self._job:
                _kernel.TerminateJobObject(self._job, 1)
                _kernel.CloseHandle(self._job)
                self._job = HANDLE()

else:
    from experiments.core.guard import end_group

    class Group:
        """The process group of a process that was started in a session of its own."""

        def __init__(self, leader: int) -> None:
            self._leader = leader

        def end(self) -> None:
            end_group(self._leader)
