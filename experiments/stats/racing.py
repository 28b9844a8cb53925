"""The rules of a race: its rounds, its order of merit, and who may stop."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from experiments.core.problem import Metric
from experiments.stats import samples
from experiments.stats.comparisons import gains
from experiments.stats.estimates import ERROR_RATE, FEWEST_BLOCKS, intervals, shares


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


def outclassed(estimates: pd.DataFrame, metric: Metric, tail: float) -> NDArray[np.bool_]:
    """Which rows are shown to be worse than the one with the best guaranteed score.

    In pairs it is the best score itself, since most of each one's doubt may be shared by all.
    """
    if metric.paired:
        champion = np.argmax(samples.levelled(estimates) * (1 if metric.higher_is_better else -1))
    else:
        bounds = shares(estimates, tail)
        champion = np.argmin(bounds.most) if metric.higher_is_better else np.argmax(bounds.least)
    return gains(estimates, estimates.iloc[[int(champion)]], metric, tail)["high"].to_numpy() < 0


def precise(estimates: pd.DataFrame, metric: Metric, precision: float) -> NDArray[np.bool_]:
    """Which rows have both ends of their interval within a share `precision` of their score."""
    table = intervals(estimates, metric)
    margin = np.maximum(table["high"] - table["score"], table["score"] - table["low"])
    return np.asarray(np.isfinite(table["score"]) & (margin <= precision * table["score"].abs()))


def ranked(estimates: pd.DataFrame, metric: Metric) -> pd.DataFrame:
    """Best first. Infinite scores go by their lower bounds, and ties stay in their order."""
    score = samples.levelled(estimates) if metric.paired else estimates["score"].to_numpy(float)
    bound = np.zeros(len(score))
    if (unbounded := np.isinf(score)).any():
        bound[unbounded] = intervals(estimates[unbounded], metric)["low"]
    sign = -1 if metric.higher_is_better else 1
    return estimates.iloc[np.lexsort((sign * bound, sign * score))]
