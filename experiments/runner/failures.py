"""The blocks in which users' code has failed through a fault of the candidate."""

import logging
import re
import sys
from itertools import count

import numpy as np

from experiments.core.files import short_hash
from experiments.core.jobs import Failure
from experiments.core.masking import masked
from experiments.core.problem import Problem
from experiments.store.arrays import Memory
from experiments.store.blocks import Series

log = logging.getLogger(__name__)

_MOST_ANNOUNCED = 3


class Failures:
    """A series ends at its first failed block, so which that is owes nothing to the workers.

    Failures are stored, and stand until the `timeout` is another or one is seen to have healed.
    """

    def __init__(self, memory: Memory, problem: Problem) -> None:
        self._memory, self._problem = memory, problem
        self._pardons = next(number for number in count() if f"pardon-{number}" not in memory)
        self._first: dict[Series, tuple[int, str]] = {}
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

    def first(self, series: Series) -> tuple[int, str]:
        """The number of its first failed block, and the message. It is huge if none has failed."""
        if series not in self._first:
            self._first[series] = sys.maxsize, ""
            if (name := self._name(series)) in self._memory:
                stored = self._memory[name]
                message = masked(str(stored["message"]), self._problem.game)  # 0.2.0 did not
                self._first[series] = int(stored["number"]), message
                if not stored.get("timed_out"):
                    self.recalled.setdefault(_cause(message), (series, int(stored["number"])))
        return self._first[series]

    def precedes(self, series: Series, number: int) -> bool:
        """Whether this block comes before any failure, and so is worth playing."""
        return number < self.first(series)[0]

    def add(self, series: Series, number: int, failure: Failure) -> None:
        # Half of a surrogate pair, as from a file's name, could be written to no table.
        message = failure.message.encode(errors="backslashreplace").decode().replace("\0", "")
        self._first[series] = number, message
        self.announce(f"A candidate failed, and the run goes on: {message}")
        facts = {"number": number, "message": message, "timed_out": failure.timed_out}
        self._memory[self._name(series)] = {name: np.array(fact) for name, fact in facts.items()}

    def announce(self, warning: str) -> None:
        """Only the first few kinds are logged."""
        is_due = warning and len(self._announced) < _MOST_ANNOUNCED
        if is_due and _cause(warning) not in self._announced:
            self._announced.add(_cause(warning))
            log.warning("%s", warning.partition("\n")[0].removesuffix(":"))

    def _name(self, series: Series) -> str:
        return f"failure-{short_hash(series, self._problem.timeout)}{self.era}"


def _cause(message: str) -> str:
    """What the failures of one kind have in common, whatever their weights and seeds."""
    return re.sub(r"[-\d.]+", "", message)
