"""The instances that a user's code is called on, and which of them each block has."""

import json
import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from experiments.core.seeds import draw_seed

# Columns of a block: its instance's place among the `names`, and 1 if the call was cut short.
INSTANCE, CUT = "instance", "cut"
INSTANCE_KEYS = ("instances", "test_instances", "instance_files")  # of a problem's `game`
FEWEST_TESTS = 6  # even if each of five shows a gain, one coin in 32 does as well


@dataclass(frozen=True)
class Instances:
    """The last of the `names`, so many `tests`, are kept for the confirmation."""

    names: tuple[str, ...] = ()
    tests: int = 0

    def __bool__(self) -> bool:
        return bool(self.names)

    def pool(self, is_test: bool) -> range:
        """The places of those that are played. A problem without instances has one place."""
        searched = len(self.names) - self.tests
        return range(searched, len(self.names)) if is_test and self.tests else range(searched or 1)

    def place(self, seed: int, turn: int, test: str = "") -> int:
        """They take turns in a random order, so any run of turns is an even and a fair sample.

        A `test` has an order of its own. Or it would begin with the instances that chose the
        leader, which a fresh seed does not make fresh.
        """
        order = _shuffled(self.pool(is_test=bool(test)), seed, test)
        return order[turn % len(order)]


class Call(NamedTuple):
    """What a block of one call is given beside its seed."""

    instance: int = 0
    limit: float = math.inf  # the processor seconds after which it is cut short


def name_of(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)


@lru_cache
def _shuffled(pool: range, seed: int, test: str) -> list[int]:
    return sorted(pool, key=lambda place: draw_seed(seed, f"{test} {INSTANCE}", place))
