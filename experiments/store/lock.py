"""One writer for each folder. The system frees the lock when its holder dies, however it dies."""

import errno
import os
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from filelock import BaseFileLock, FileLock, SoftFileLock, Timeout

from experiments.core.files import write_file
from tetrisai.errors import InputError
from tetrisai.inputs import printable

STATUS = "status.json"
_LOCK = ".lock"
_SOFT_LOCK = ".lock-soft"
_HOLDER = ".holder"
_WATCHING = 10.0  # seconds: a live run rewrites its status about once a second
_PATIENCE = 1.0  # seconds: a reader takes the lock for an instant, to see if the run is alive


@contextmanager
def hold_lock(folder: Path) -> Iterator[None]:
    """Make the folder if need be, and keep other writers out of it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = _take(folder, _PATIENCE)
    except Timeout:
        raise InputError(_refusal(folder)) from None
    except OSError as error:
        raise InputError(f"cannot write results to {folder}: {error.strerror}") from None
    try:
        if _is_written_elsewhere(folder):
            raise InputError(_refusal(folder))
    except BaseException:
        lock.release()
        raise
    try:
        now = f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC"
        holder = f"process {os.getpid()} on {socket.gethostname()}, since {now}"
        write_file(folder / _HOLDER, holder.encode())
        yield
    finally:
        with suppress(OSError):
            (folder / _HOLDER).unlink()
        lock.release()


def _is_written_elsewhere(folder: Path) -> bool:
    """Some shared file systems keep locks within a node, so a holder on another is watched."""
    with suppress(OSError):
        if f" on {socket.gethostname()}," not in (folder / _HOLDER).read_text(errors="replace"):
            before = (folder / STATUS).read_bytes()
            deadline = time.monotonic() + _WATCHING
            while time.monotonic() < deadline and (folder / STATUS).read_bytes() == before:
                time.sleep(0.1)
            return (folder / STATUS).read_bytes() != before
    return False


def is_locked(folder: Path) -> bool:
    if not (folder / _HOLDER).exists():
        return False
    try:
        _take(folder, timeout=0).release()
    except OSError:  # held, or not ours to try: then the holder's note is all that we know
        return True
    return False


def _take(folder: Path, timeout: float) -> BaseFileLock:
    lock: BaseFileLock = FileLock(folder / _LOCK)
    try:
        lock.acquire(timeout)
    except OSError as error:
        if error.errno not in (errno.ENOLCK, errno.EOPNOTSUPP):  # as on NFS without a lock daemon
            raise
        lock = SoftFileLock(folder / _SOFT_LOCK)
        lock.acquire(timeout)
    return lock


def _refusal(folder: Path) -> str:
    holder = "another process"
    with suppress(OSError):
        holder = printable((folder / _HOLDER).read_text(errors="replace")[:200])
    # Without locks in the file system, filelock goes by the file's presence, which outlives a kill.
    file = folder / (_SOFT_LOCK if (folder / _SOFT_LOCK).exists() else _LOCK)
    return (
        f"{folder} is in use by {holder}. Wait for it, or choose another folder with --out. "
        f"If that process is gone for certain, delete {file}"
    )
