"""The rules of a race: its rounds, and who may stop."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from experiments.stats.noise import ERROR_RATE, FEWEST_BLOCKS, NoiseModel


def rounds(budget: int) -> list[int]:
    """The blocks played by the end of each round: 1, 2, 4 and so on, and at last `budget`."""
    return [*(2**power for power in range((budget - 1).bit_length())), budget]


def risk(blocks: int, entrants: int) -> float:
    """The chance of error allowed to one comparison, in the round that ends at `blocks`.

    Summed over every rival of the true best and over any number of rounds, it is `ERROR_RATE`.
    """
    look = (blocks // FEWEST_BLOCKS).bit_length()
    spent = 4 / ((look + 3) * (look + 4))  # alpha spending: these sum to 1 over all looks
    rivals = max(entrants - 1, 1)  # Bonferroni
    return ERROR_RATE * spent / rivals


def outclassed(estimates: pd.DataFrame, noise: NoiseModel, tail: float) -> NDArray[np.bool_]:
    """Which rows are shown to be worse than the champion."""
    champion = estimates.iloc[[noise.champion(estimates, tail)]]
    return noise.gains(estimates, champion, tail)["high"].to_numpy() < 0


def precise(estimates: pd.DataFrame, noise: NoiseModel, precision: float) -> NDArray[np.bool_]:
    """Which rows have both ends of their interval within a share `precision` of their score."""
    table = noise.intervals(estimates)
    margin = np.maximum(table["high"] - table["score"], table["score"] - table["low"])
    return np.asarray(np.isfinite(table["score"]) & (margin <= precision * table["score"].abs()))
