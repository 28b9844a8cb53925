"""Tables, arrays and records as bytes, in formats that can hold no code."""

import io
import zipfile
import zlib
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pydantic
import pydantic_core

from experiments.core.problem import Arrays

Record = TypeVar("Record")

_adapter: Callable[[type], pydantic.TypeAdapter[Any]] = cache(pydantic.TypeAdapter)


class Damaged(ValueError):
    """Bytes that are not what was written."""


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


def _plain(value: Any) -> object:
    return dict(value) if isinstance(value, Mapping) else value.item()  # a NumPy scalar
