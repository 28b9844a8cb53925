"""Files that appear whole or not at all, in formats that can hold no code."""

import hashlib
import io
import json
import os
import secrets
import zipfile
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pydantic
import pydantic_core

from experiments.problems.base import Arrays

Record = TypeVar("Record")

# Hidden, because pandas skips hidden files when it reads a folder of Parquet.
TEMPORARY_FILES = ".*.tmp"

_adapter: Callable[[type], pydantic.TypeAdapter[Any]] = cache(pydantic.TypeAdapter)


class Damaged(ValueError):
    """Bytes that are not what was written."""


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


def pack_table(table: pa.Table) -> bytes:
    sink = io.BytesIO()
    pq.write_table(table, sink, compression="zstd", write_page_checksum=True)
    return sink.getvalue()


def unpack_table(content: bytes) -> pa.Table:
    try:
        file = pq.ParquetFile(pa.BufferReader(content), page_checksum_verification=True)
        return file.read(use_threads=False)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise Damaged(str(error)) from None


def pack_arrays(arrays: Arrays) -> bytes:
    """In NumPy's .npz format. `np.savez` would take an array named "file" for its argument."""
    sink = io.BytesIO()
    with zipfile.ZipFile(sink, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
    return sink.getvalue()


def unpack_arrays(content: bytes) -> Arrays:
    try:
        with np.load(io.BytesIO(content), allow_pickle=False) as archive:
            return dict(archive)
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise Damaged(str(error)) from None


def pack_record(record: object) -> bytes:
    """A dataclass as standard JSON, in which infinity has to be a string."""
    return pydantic_core.to_json(record, indent=2, inf_nan_mode="strings", fallback=_plain) + b"\n"


def unpack_record(kind: type[Record], content: bytes) -> Record:
    try:
        record: Record = _adapter(kind).validate_json(content)
    except pydantic.ValidationError as error:
        raise Damaged(str(error)) from None
    return record


def short_hash(*parts: object) -> str:
    """A name for plain data."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def _plain(value: Any) -> object:
    return dict(value) if isinstance(value, Mapping) else value.item()  # a NumPy scalar
