"""Files that appear whole or not at all, and names for them."""

import hashlib
import json
import os
import secrets
from contextlib import suppress
from pathlib import Path

# Hidden, because pandas skips hidden files when it reads a folder of Parquet.
TEMPORARY_FILES = ".*.tmp"


def write_file(path: Path, content: bytes) -> bool:
    """Replace a file in one step, unless it already holds `content`. Returns whether it did."""
    with suppress(OSError):
        if path.stat().st_size == len(content) and path.read_bytes() == content:
            return False
    temporary = path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")
    try:
        path.parent.mkdir(exist_ok=True)
        with temporary.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    except OSError as error:
        with suppress(OSError):
            temporary.unlink()
        raise OSError(error.errno, error.strerror, str(path)) from None
    return True


def short_hash(*parts: object) -> str:
    """A name for plain data."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]
