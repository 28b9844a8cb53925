"""Tables, arrays and records as bytes, in formats that can hold no code."""

import base64
import hashlib
import io
import json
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

from experiments.core.files import short_hash
from experiments.core.problem import Arrays

Record = TypeVar("Record")

_CHECKSUM = b"tetrisai.sha256"
_BLANK = b"-" * 64  # in its place while it is worked out

_adapter: Callable[[type], pydantic.TypeAdapter[Any]] = cache(pydantic.TypeAdapter)


class Damaged(ValueError):
    """Bytes that are not what was written."""


def pack_table(table: pa.Table) -> bytes:
    """Parquet, with a checksum of the whole file in its footer, which Parquet's own leave out."""
    sink = io.BytesIO()
    with pq.ParquetWriter(sink, table.schema, compression="zstd") as writer:
        writer.write_table(table)
        writer.add_key_value_metadata({_CHECKSUM: _BLANK})
    return _replace_last(sink.getvalue(), _BLANK, _checksum(sink.getvalue()))


def unpack_table(content: bytes) -> pa.Table:
    try:
        file = pq.ParquetFile(pa.BufferReader(content), page_checksum_verification=True)
        notes = file.metadata.metadata or {}
        if stated := notes.get(_CHECKSUM):
            if stated != _checksum(_replace_last(content, stated, _BLANK)):
                raise Damaged("its checksum is wrong")
            return file.read(use_threads=False)
        # Format 1 has checksums of the pages alone, but says twice what its table is like.
        table = file.read(use_threads=False)
        schema = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(notes[b"ARROW:schema"])))
        if not table.schema.equals(schema) or table.num_rows != file.metadata.num_rows:
            raise Damaged("its footer contradicts itself")
        return table
    except (pa.ArrowException, OSError, ValueError, KeyError) as error:
        raise Damaged(str(error)) from None


def _checksum(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest().encode()


def _replace_last(content: bytes, old: bytes, new: bytes) -> bytes:
    return new.join(content.rsplit(old, 1))


def pack_arrays(arrays: Arrays) -> bytes:
    sink = io.BytesIO()
    np.savez(sink, allow_pickle=False, **arrays)
    return sink.getvalue()


def unpack_arrays(content: bytes) -> Arrays:
    try:
        with np.load(io.BytesIO(content), allow_pickle=False) as archive:
            return dict(archive)
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise Damaged(str(error)) from None


def pack_record(record: object) -> bytes:
    """A dataclass as standard JSON, in which infinity has to be a string, with a checksum."""
    data = json.loads(pydantic_core.to_json(record, inf_nan_mode="strings", fallback=_plain))
    data["checksum"] = short_hash(data)
    return json.dumps(data, indent=2, ensure_ascii=False).encode() + b"\n"


def unpack_record(kind: type[Record], content: bytes) -> Record:
    try:
        data = dict(json.loads(content))
        stated = data.pop("checksum", None)  # formats 1 and 2 have none
        if stated not in (None, short_hash(data)):
            raise Damaged("its checksum is wrong")
        record: Record = _adapter(kind).validate_json(content)
    except (ValueError, TypeError, RecursionError) as error:
        raise Damaged(str(error)) from None
    return record


def _plain(value: Any) -> object:
    return dict(value) if isinstance(value, Mapping) else value.item()  # a NumPy scalar
