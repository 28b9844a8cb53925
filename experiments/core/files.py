"""Files that appear whole or not at all, and names for them."""

import hashlib
import json
import os
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from tetrisai.usercode.files import Content

# Hidden, because pandas skips hidden files when it reads a folder of Parquet.
TEMPORARY_FILES = ".*.tmp"

_PATIENCE_SECONDS = 2.0  # for a reader or a virus scanner to let go of a file

Result = TypeVar("Result")


class FileInUse(OSError):
    """Windows and its shares let nobody replace a file that a program has open."""


def write_file(path: Path, content: bytes) -> None:
    """Replace a file in one step, unless it already holds `content`.

    A copy of a user's file is never more readable than the original, not even for a moment.
    """
    mode = content.mode if isinstance(content, Content) else 0o666
    with suppress(OSError):
        if path.stat().st_size == len(content) and path.read_bytes() == content:
            if isinstance(content, Content) and (found := path.stat().st_mode & 0o777) & ~mode:
                path.chmod(found & mode)
            return
    temporary = path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")
    try:
        path.parent.mkdir(exist_ok=True)
        with open(temporary, "xb", opener=partial(os.open, mode=mode)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        try:
            _patiently(lambda: temporary.replace(path))
        except PermissionError as error:
            reason = "Read-only, or open in another program; close it and run the command again"
            raise FileInUse(error.errno, reason) from None
    except OSError as error:
        with suppress(OSError):
            temporary.unlink()
        raise type(error)(error.errno, error.strerror, str(path)) from None


def copy_file(original: Path, copy: Path) -> None:
    copy.parent.mkdir(parents=True, exist_ok=True)
    write_file(copy, Content.read(original))


def read_file(path: Path) -> bytes:
    """Read beside a writer. Windows refuses to open a file at the moment that it is replaced."""
    return _patiently(path.read_bytes)


def _patiently(action: Callable[[], Result]) -> Result:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with suppress(PermissionError):
            return action()
        time.sleep(0.02)
    return action()


def short_hash(*parts: object) -> str:
    """A name for plain data."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]
