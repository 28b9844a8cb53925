"""The blocks in which users' code has failed through a fault of the candidate."""

import logging
import re
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
import pandas as pd

from experiments.core.files import short_hash
from experiments.core.jobs import Failure
from experiments.core.masking import masked
from experiments.core.problem import Problem
from experiments.store.arrays import Memory
from experiments.store.blocks import Series

log = logging.getLogger(__name__)

_MOST_ANNOUNCED = 3


class FailedBlock(NamedTuple):
    number: int
    message: str


class Failures:
    """A series ends at its first failed block, so which that is owes nothing to the workers.

    Failures are stored, and stand until the `timeout` is another or one is seen to have healed.
    """

    def __init__(self, memory: Memory, problem: Problem) -> None:
        self._memory, self._problem = memory, problem
        self._pardons = next(number for number in count() if f"pardon-{number}" not in memory)
        self._first: dict[Series, FailedBlock | None] = {}
        self._announced: set[str] = set()
        # A block for each cause that was found in the store, unless it takes a whole timeout.
        self.recalled: dict[str, tuple[Series, int]] = {}

    @property
    def era(self) -> str:
        """Ends the stored names of failures, and of all that may have followed from them."""
        return f"-era-{self._pardons}" if self._pardons else ""

    def pardon(self) -> None:
        """Have the next lab of this store try every failure again."""
        self._memory[f"pardon-{self._pardons}"] = {}

    def first(self, series: Series) -> FailedBlock | None:
        if series not in self._first:
            self._first[series] = None
            if (name := self._name(series)) in self._memory:
                stored = self._memory[name]
                message = masked(str(stored["message"]), self._problem.game)  # 0.2.0 did not
                failed = FailedBlock(int(stored["number"]), message)
                self._first[series] = failed
                if not stored.get("timed_out"):
                    self.recalled.setdefault(_cause(failed.message), (series, failed.number))
        return self._first[series]

    def precedes(self, series: Series, number: int) -> bool:
        """Whether this block comes before any failure, and so is worth playing."""
        return (failed := self.first(series)) is None or number < failed.number

    def before_any(self, series: Series, blocks: int) -> int:
        """How many of the first so many blocks do."""
        return min(blocks, failed.number) if (failed := self.first(series)) else blocks

    def added_to(self, blocks: pd.DataFrame, wanted: Sequence[tuple[Series, int]]) -> pd.DataFrame:
        """`blocks` with a row for each failure among those wanted, as `Measure` has it."""
        rows = [
            {"request": position, "number": failed.number, "failure": failed.message}
            for position, (series, stop) in enumerate(wanted)
            if (failed := self.first(series)) and failed.number < stop
        ]
        if not rows:
            return blocks
        joined = pd.concat([blocks, pd.DataFrame(rows)])
        return joined.sort_values(["request", "number"], ignore_index=True)

    def add(self, series: Series, number: int, failure: Failure) -> None:
        # Half of a surrogate pair, as from a file's name, could be written to no table.
        message = failure.message.encode(errors="backslashreplace").decode().replace("\0", "")
        self._first[series] = FailedBlock(number, message)
        if (cause := _cause(message)) not in self._announced and len(
            self._announced
        ) < _MOST_ANNOUNCED:
            self._announced.add(cause)
            headline = message.partition("\n")[0].removesuffix(":")
            log.warning("A candidate failed, and the run goes on: %s", headline)
        self._memory[self._name(series)] = {
            "number": np.array(number),
            "message": np.array(message),
            "timed_out": np.array(failure.timed_out),
        }

    def _name(self, series: Series) -> str:
        return f"failure-{short_hash(series, self._problem.timeout)}{self.era}"


def _cause(message: str) -> str:
    """What the failures of one kind have in common, whatever their weights and seeds."""
    return re.sub(r"[-\d.]+", "", message)
