"""The blocks in which users' code has failed. They are stored, so that none is tried twice."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from experiments.core.files import short_hash
from experiments.store.arrays import Memory
from experiments.store.blocks import Series

log = logging.getLogger(__name__)

Wanted = Sequence[tuple[Series, range]]

_MOST_ANNOUNCED = 3


class FailedBlock(NamedTuple):
    number: int
    message: str


class Failures:
    """A series ends at its first failed block, so which that is owes nothing to the workers.

    Under another `timeout`, they are all tried again.
    """

    def __init__(self, memory: Memory, timeout: float | None) -> None:
        self._memory, self._timeout = memory, timeout
        self._first: dict[Series, FailedBlock | None] = {}
        self._announced: set[str] = set()

    def first(self, series: Series) -> FailedBlock | None:
        if series not in self._first:
            self._first[series] = None
            if (name := self._name(series)) in self._memory:
                stored = self._memory[name]
                self._first[series] = FailedBlock(int(stored["number"]), str(stored["message"]))
        return self._first[series]

    def precedes(self, series: Series, number: int) -> bool:
        """Whether this block comes before any failure, and so is worth playing."""
        return (failed := self.first(series)) is None or number < failed.number

    def cut_short(self, wanted: Wanted) -> Wanted:
        """The blocks that come before any failure."""
        return [
            (series, range(numbers.start, min(numbers.stop, failed.number)))
            if (failed := self.first(series))
            else (series, numbers)
            for series, numbers in wanted
        ]

    def added_to(self, blocks: pd.DataFrame, wanted: Wanted) -> pd.DataFrame:
        """`blocks` with a row for each failure among those wanted, as `Lab.measure` has it."""
        rows = [
            {"request": position, "number": failed.number, "failure": failed.message}
            for position, (series, numbers) in enumerate(wanted)
            if (failed := self.first(series)) and failed.number < numbers.stop
        ]
        if not rows:
            return blocks
        joined = pd.concat([blocks, pd.DataFrame(rows)])
        return joined.sort_values(["request", "number"], ignore_index=True)

    def add(self, series: Series, number: int, message: str) -> None:
        # Half of a surrogate pair, as from a file's name, could be written to no table.
        message = message.encode(errors="backslashreplace").decode().replace("\0", "")
        self._first[series] = FailedBlock(number, message)
        cause = message.partition("\n")[0].removesuffix(":")
        if cause not in self._announced and len(self._announced) < _MOST_ANNOUNCED:
            self._announced.add(cause)
            log.warning("A candidate failed, and the run goes on: %s", cause)
        self._memory[self._name(series)] = {
            "number": np.array(number),
            "message": np.array(message),
        }

    def _name(self, series: Series) -> str:
        return f"failure-{short_hash(series, self._timeout)}"
