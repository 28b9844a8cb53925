"""Stored arrays: what a search asked to have remembered, and how far each fit has come."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from experiments.core.files import write_file
from experiments.core.problem import Arrays, Sums
from experiments.store.formats import Damaged, pack_arrays, unpack_arrays
from experiments.store.journal import Journal, set_aside

MEMORY = "memory"
FITS = "fits"


class Memory:
    """Small sets of arrays, by name. They share files, since a search may leave thousands."""

    def __init__(self, folder: Path) -> None:
        self._journal = Journal(folder / MEMORY)
        self._packed: dict[str, bytes] = {}
        self._unsaved: dict[str, bytes] = {}
        if (rows := self._journal.recover()) is not None:
            self._packed.update(zip(rows["name"].to_pylist(), rows["npz"].to_pylist(), strict=True))

    def __contains__(self, name: str) -> bool:
        return name in self._packed

    def __iter__(self) -> Iterator[str]:
        return iter(self._packed)

    def __getitem__(self, name: str) -> Arrays:
        return unpack_arrays(self._packed[name])

    def __setitem__(self, name: str, arrays: Arrays) -> None:
        self._packed[name] = self._unsaved[name] = pack_arrays(arrays)

    def get(self, name: str) -> Arrays | None:
        return self[name] if name in self._packed else None

    def setdefault(self, name: str, arrays: Arrays) -> Arrays:
        """Always by way of its bytes, as after a resume."""
        if name not in self:
            self[name] = arrays
        return self[name]

    def save(self) -> None:
        if self._unsaved:
            rows = {"name": list(self._unsaved), "npz": list(self._unsaved.values())}
            self._journal.append(pa.table(rows))
            self._unsaved.clear()


class Checkpoint(NamedTuple):
    """A fit after some steps: the last state, and the sums of every step."""

    state: Arrays | None = None
    curve: Sequence[Sums] = ()


class Checkpoints:
    """One file for each fit, replaced at each step: resuming needs no earlier state."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder / FITS

    def read(self, key: str) -> Checkpoint:
        path = self._folder / f"{key}.npz"
        try:
            arrays = dict(unpack_arrays(path.read_bytes()))
        except FileNotFoundError:
            return Checkpoint()
        except Damaged:
            set_aside(path)
            return Checkpoint()
        columns, rows = arrays.pop(".columns").tolist(), arrays.pop(".curve").tolist()
        return Checkpoint(arrays, [dict(zip(columns, row, strict=True)) for row in rows])

    def write(self, key: str, checkpoint: Checkpoint) -> None:
        columns = list(dict.fromkeys(column for sums in checkpoint.curve for column in sums))
        rows = [[sums.get(column, np.nan) for column in columns] for sums in checkpoint.curve]
        curve: Arrays = {".columns": np.array(columns, str), ".curve": np.array(rows, float)}
        write_file(self._folder / f"{key}.npz", pack_arrays({**(checkpoint.state or {}), **curve}))
