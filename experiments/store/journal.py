"""A table that only grows, kept as a folder of Parquet files.

Each append is a file with the next serial number. A file is named for the range of appends that it
holds, and whenever the count of appends carries over in base 16 the newest files become one:

    00000001-00000256.parquet  00000257-00000272.parquet  00000273-00000273.parquet

So n appends leave at most 15 log16(n) files. A merged file is in place before its parts go, and a
reader skips any file whose range lies within another's, so that it sees each row once. An append
may bring new columns, which are null in the other rows.
"""

import errno
import logging
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from experiments.core.files import read_file, write_file
from experiments.store.formats import Damaged, pack_table, unpack_table

log = logging.getLogger(__name__)

_MERGED_AT_ONCE = 16
_NAME = re.compile(r"(\d+)-(\d+)\.parquet")
_MOST_READS = 100


class _Part(NamedTuple):
    first: int
    last: int
    path: Path


def read_journal(folder: Path) -> pa.Table | None:
    """All rows, or None if there are none. It changes nothing, and is safe beside the writer."""
    attempts = 0
    while True:
        try:
            return _read(_outermost(_parts(folder)), _pass_over)
        except OSError as error:  # a merge took a file away; NFS calls that a stale handle
            attempts += 1
            if error.errno not in (errno.ENOENT, errno.ESTALE) or attempts == _MOST_READS:
                raise


class Journal:
    """The writer's side. Only the holder of the run's lock may have one."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._appends = max((part.last for part in _parts(folder)), default=0)

    def recover(self) -> pa.Table | None:
        """All rows, after finishing an interrupted merge and setting damaged files aside."""
        parts = _parts(self._folder)
        needed = _outermost(parts)
        _drop(set(parts).difference(needed))
        return _read(needed, set_aside)

    def append(self, rows: pa.Table) -> None:
        self._appends += 1
        self._write(rows, first=self._appends)
        span = 1
        while self._appends % (span * _MERGED_AT_ONCE) == 0:
            span *= _MERGED_AT_ONCE
        if span > 1:
            self._merge(first=self._appends - span + 1)

    def _merge(self, first: int) -> None:
        parts = [part for part in _parts(self._folder) if part.first >= first]
        self._write(_read(_outermost(parts), set_aside), first)
        _drop(parts)

    def _write(self, rows: pa.Table, first: int) -> None:
        write_file(self._folder / f"{first:08}-{self._appends:08}.parquet", pack_table(rows))


def set_aside(path: Path) -> None:
    """Hide a damaged file from every reader, without destroying it."""
    hidden = path.replace(path.with_name(f".{path.name}.damaged"))
    log.warning("%s is damaged; its work will be done again. It is kept as %s", path, hidden.name)


def _drop(merged: Iterable[_Part]) -> None:
    for part in merged:
        with suppress(PermissionError):  # open on Windows: readers skip it, and it goes later
            part.path.unlink(missing_ok=True)


def _pass_over(path: Path) -> None:
    log.warning("%s is damaged and was left out. Run the experiment again to repair it.", path)


def _parts(folder: Path) -> list[_Part]:
    matches = ((_NAME.fullmatch(path.name), path) for path in folder.glob("*.parquet"))
    return [_Part(int(match[1]), int(match[2]), path) for match, path in matches if match]


def _outermost(parts: Iterable[_Part]) -> list[_Part]:
    kept: list[_Part] = []
    for part in sorted(parts, key=lambda part: (part.first, -part.last)):
        if not kept or part.last > kept[-1].last:
            kept.append(part)
    return kept


def _read(parts: Iterable[_Part], on_damage: Callable[[Path], None]) -> pa.Table | None:
    # All bytes are fetched before any is parsed, to give a merge little time to interfere.
    contents = {part.path: read_file(part.path) for part in parts}
    tables = []
    for path, content in contents.items():
        try:
            tables.append(unpack_table(content))
        except Damaged:
            on_damage(path)
    return pa.concat_tables(tables, promote_options="default") if tables else None
