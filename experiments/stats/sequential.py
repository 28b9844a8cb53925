"""When races and confirmations look at their blocks, and who may then stop.

One error rate is shared out among any number of looks and of tests. The shares are fixed before any
result is seen, and add up to no more than the whole. So by the union bound, the rate holds wherever
a test stops, and however often a run is extended.
"""

import math
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from experiments.core.problem import Metric
from experiments.stats.noise import ERROR_RATE, FEWEST_BLOCKS, TAIL, NoiseModel

# Before its planned length a test stops only for a gain that is beyond doubt, which costs little.
_EARLY = 0.1
_FIRST_TEST = 0.75  # most runs test one leader


def rounds(budget: int) -> list[int]:
    """The blocks played by the end of each round: 1, 2, 4 and so on, and at last `budget`."""
    return [*(2**power for power in range((budget - 1).bit_length())), budget]


def risk_of_round(blocks: int, entrants: int) -> float:
    """The chance of error allowed to one comparison, in the round that ends at `blocks`.

    Summed over every rival of the true best and over any number of rounds, it is `ERROR_RATE`.
    """
    look = (blocks // FEWEST_BLOCKS).bit_length()
    spent = 4 / ((look + 3) * (look + 4))  # alpha spending: these sum to 1 over all looks
    rivals = max(entrants - 1, 1)  # Bonferroni
    return ERROR_RATE * spent / rivals


def outclassed(estimates: pd.DataFrame, noise: NoiseModel, tail: float) -> NDArray[np.bool_]:
    """Which rows are shown to be worse than the champion of those that meet the limits."""
    if (able := estimates[estimates["meets"]] if "meets" in estimates else estimates).empty:
        return np.zeros(len(estimates), bool)
    champion = able.iloc[[noise.champion(able, tail)]]
    return noise.gains(estimates, champion, tail)["high"].to_numpy() < 0


def precise(estimates: pd.DataFrame, noise: NoiseModel, precision: float) -> NDArray[np.bool_]:
    """Which rows have both ends of their interval within a share `precision` of their score."""
    table = noise.intervals(estimates)
    margin = np.maximum(table["high"] - table["score"], table["score"] - table["low"])
    return np.asarray(np.isfinite(table["score"]) & (margin <= precision * table["score"].abs()))


class Look(NamedTuple):
    blocks: int
    tail: float


def first_look(metric: Metric, size: int) -> int:
    """The blocks of that size before which nothing is decided."""
    return max(math.ceil(metric.fewest / size), FEWEST_BLOCKS)


def looks_up_to(first: int, last: int, risk: float) -> list[Look]:
    """Doubling from `first` blocks, and then at `last`."""
    doubling = (first << power for power in range(last.bit_length()))
    early = [blocks for blocks in doubling if blocks <= 0.75 * last]
    final = Look(last, risk * (1 - _EARLY * bool(early)))
    return [*(Look(blocks, risk * _EARLY / len(early)) for blocks in early), final]


def looks(first: int, planned: int, risk: float) -> Iterator[Look]:
    """Without end: doubling from `first` blocks, then at `planned`, and then doubling again."""
    *early, _ = looks_up_to(first, planned, risk)
    yield from early
    yield Look(planned, risk * ((1 - _EARLY) * _share(0) + (0 if early else _EARLY)))
    yield from (Look(planned << later, risk * (1 - _EARLY) * _share(later)) for later in count(1))


def risk_of_test(unproven: int) -> float:
    """The chance of a false winner that a test may take, after so many that proved nothing.

    A test that proved its leader passes its share on (Wiens, 2003): had it erred, the run's error
    would already have been made.
    """
    return TAIL * ((1 - _FIRST_TEST) * _share(unproven - 1) if unproven else _FIRST_TEST)


def _share(number: int) -> float:
    """A half, a sixth, a twelfth and so on, which add up to 1."""
    return 1 / ((number + 1) * (number + 2))
