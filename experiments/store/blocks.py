"""The blocks of a run: on disk a row each, in memory one array for each series."""

import logging
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from experiments.core.problem import Played, Sums
from experiments.store.journal import Journal, read_journal

log = logging.getLogger(__name__)

BLOCKS = "blocks"
HISTOGRAMS = "histograms"

# A histogram is a hundred times the size of a row, so only the first blocks of a series keep one.
BLOCKS_WITH_HISTOGRAM = 4


class Series(NamedTuple):
    """The blocks of one candidate in one stage, which are numbered from 0."""

    digest: str
    stage: str
    estimator: str
    method: str  # see `Metric.methods`
    variant: str  # how its size and settings differ from the run's own, if they do


_SERIES = list(Series._fields)
_KEY = [*_SERIES, "number"]
_KEY_SCHEMA = pa.schema([*((name, pa.string()) for name in _SERIES), ("number", pa.int64())])
_NO_BLOCKS = np.empty((0, 1))


class Block(NamedTuple):
    series: Series
    number: int
    seed: int
    played: Played


class BlockStore:
    """Looks blocks up a range at a time, so that a resumed run makes no object for each."""

    def __init__(self, folder: Path) -> None:
        self._blocks = Journal(folder / BLOCKS)
        self._histograms = Journal(folder / HISTOGRAMS)
        self._columns: list[str] = []
        self._sums: dict[Series, NDArray[np.float64]] = {}  # row n is block n, or all NaN
        self._unsaved: list[Block] = []
        # Blocks that must be played again for a histogram that was in a damaged file.
        self._lacking_histogram: set[tuple[Series, int]] = set()
        blocks, histograms = self._blocks.recover(), self._histograms.recover()
        if blocks is not None:
            self._index(_keyed(blocks), _keyed(histograms))

    def count(self, series: Series, numbers: range) -> int:
        """How many of these blocks are stored."""
        return int(self._present(series, numbers).sum())

    def has(self, series: Series, number: int) -> bool:
        stored = self._sums.get(series, _NO_BLOCKS)
        return number < len(stored) and not np.isnan(stored[number]).all()

    def counts(self) -> dict[Series, int]:
        """For each series, the blocks before its first gap."""
        return {series: next(self.missing(series, sys.maxsize)) for series in self._sums}

    def missing(self, series: Series, count: int) -> Iterator[int]:
        """Those of the first so many blocks that are not stored now."""
        present = self._present(series, range(count))
        return chain(np.flatnonzero(~present).tolist(), range(len(present), count))

    def sums(self, series: Series, number: int) -> Sums:
        return dict(zip(self._columns, self._sums[series][number].tolist(), strict=True))

    def table(self, wanted: Sequence[tuple[Series, int]]) -> pd.DataFrame:
        """The first so many blocks of each series, in the form that answers a `Measure`."""
        counts = np.array([count for _, count in wanted], dtype=np.int64)
        sums = [self._sums[series][:count] for series, count in wanted if count]
        values = np.concatenate(sums) if sums else np.empty((0, len(self._columns)))
        requests = np.repeat(np.arange(len(wanted)), counts)
        numbers = np.arange(len(values)) - (counts.cumsum() - counts)[requests]
        columns = dict(zip(self._columns, values.T, strict=True))
        return pd.DataFrame({"request": requests, "number": numbers, **columns}, copy=False)

    def add(self, block: Block) -> None:
        series, number, _, played = block
        if new := [column for column in played.sums if column not in self._columns]:
            self._add_columns(new)
        stored = self._sums.get(series)
        if stored is None or number >= len(stored):
            grown = np.full((2 * number + 1, len(self._columns)), np.nan)
            if stored is not None:
                grown[: len(stored)] = stored
            stored = self._sums[series] = grown
        stored[number] = [played.sums.get(column, np.nan) for column in self._columns]
        self._unsaved.append(block)

    def save(self) -> None:
        # Histograms go first, so that a kill between the two leaves no block without its own.
        if first := [block for block in self._unsaved if block.number < BLOCKS_WITH_HISTOGRAM]:
            weights = pa.array([block.played.histogram for block in first], pa.list_(pa.float64()))
            self._histograms.append(_keys(first).append_column("weights", weights))
        new = [block for block in self._unsaved if block[:2] not in self._lacking_histogram]
        if new:
            rows = _keys(new).append_column("seed", pa.array([b.seed for b in new], pa.int64()))
            for column in self._columns:
                sums = [block.played.sums.get(column, np.nan) for block in new]
                rows = rows.append_column(column, pa.array(np.array(sums, np.float64)))
            self._blocks.append(rows)
        self._unsaved.clear()

    def _present(self, series: Series, numbers: range) -> NDArray[np.bool_]:
        """Which of these blocks are stored, up to the last that there is room for."""
        stored = self._sums.get(series, _NO_BLOCKS)[numbers.start : numbers.stop]
        return np.asarray(~np.isnan(stored).all(axis=1))

    def _add_columns(self, columns: list[str]) -> None:
        """A sum that only some estimators or releases give is NaN in the other blocks."""
        self._columns += columns
        padding = (0, 0), (0, len(columns))
        for series, stored in self._sums.items():
            self._sums[series] = np.pad(stored, padding, constant_values=np.nan)

    def _index(self, blocks: pd.DataFrame, histograms: pd.DataFrame) -> None:
        self._columns = list(blocks.columns.drop([*_KEY, "seed"]))
        sums, numbers = blocks[self._columns].to_numpy(float), blocks["number"].to_numpy()
        for series, rows in _rows_by_series(blocks).items():
            stored = np.full((numbers[rows].max() + 1, len(self._columns)), np.nan)
            stored[numbers[rows]] = sums[rows]
            self._sums[series] = stored

        need = blocks.loc[numbers < BLOCKS_WITH_HISTOGRAM, _KEY]
        joined = need.merge(histograms[_KEY], how="left", indicator=True)
        for *names, number in joined.loc[joined["_merge"] == "left_only", _KEY].to_numpy():
            self._sums[Series(*names)][number] = np.nan
            self._lacking_histogram.add((Series(*names), number))


def asked_table(asked: Mapping[Series, int]) -> pd.DataFrame:
    """How many blocks of each series a run asked for, in the order in which it first did."""
    return pd.DataFrame(list(asked), columns=_SERIES).assign(blocks=list(asked.values()))


def asked_counts(asked: pd.DataFrame) -> dict[Series, int]:
    rows = asked.reindex(columns=[*_SERIES, "blocks"], fill_value="").to_numpy()
    return {Series(*series): blocks for *series, blocks in rows}


def read_blocks(folder: Path, asked: pd.DataFrame | None) -> pa.Table | None:
    """Reads and checks the files. The slow part is to put their rows `in_order`."""
    rows = read_journal(folder / BLOCKS)
    if asked is not None and (lost := asked["blocks"].sum() - len(rows or ())) > 0:
        log.warning("%s lacks %d blocks. Run the experiment again to repair it.", folder, lost)
    return rows


def in_order(rows: pa.Table | None, asked: pd.DataFrame | None) -> pd.DataFrame:
    """Each block once, in an order that owes nothing to when it arrived. None asks for all."""
    table = _keyed(rows)
    numbers, found = table["number"].to_numpy(), _rows_by_series(table)
    limits = dict.fromkeys(sorted(found), sys.maxsize) if asked is None else asked_counts(asked)
    kept = [np.empty(0, np.intp)]
    for series in filter(found.__contains__, limits):
        distinct, first = np.unique(numbers[found[series]], return_index=True)
        kept.append(found[series][first[distinct < limits[series]]])
    return table.take(np.concatenate(kept)).reset_index(drop=True)


def _keyed(rows: pa.Table | None) -> pd.DataFrame:
    """The rows with every column of the key. Format 1 has no `method` and no `variant`."""
    tables = [_KEY_SCHEMA.empty_table(), *([] if rows is None else [rows])]
    table: pd.DataFrame = pa.concat_tables(tables, promote_options="default").to_pandas()
    for column in ("method", "variant"):  # last, so that the others keep their places
        table[column] = table.pop(column).fillna("")
    return table


def _rows_by_series(table: pd.DataFrame) -> dict[Series, NDArray[np.intp]]:
    groups: dict[Any, Any] = table.groupby(_SERIES, sort=False).indices
    return {Series(*key): rows for key, rows in groups.items()}


def _keys(blocks: Iterable[Block]) -> pa.Table:
    columns = zip(*((*block.series, block.number) for block in blocks), strict=True)
    return pa.table(list(map(list, columns)), schema=_KEY_SCHEMA)
