"""Means of real scores, which may have any sign, scale and shape, and their differences.

A row of estimates keeps the `values` of its blocks, so that rows which played the same `seeds` are
compared block by block. An interval is the wider of two. Student's allows for a spread that is
itself estimated. Gaffke's (2005) allows for one more value, at the `floor` or the `ceiling` of what
is possible, since a sample from a skewed distribution that lacks its outlier looks both too low and
too steady. For wins and losses Gaffke's is used alone, and is exactly Clopper and Pearson's.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import special

from experiments.core.problem import Metric

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

_OUTCOMES = ((0.0, 0.5, 1.0), (-1.0, 0.0, 1.0))  # the ways to score a loss, a draw and a win
_FEW = 20  # values: they show about half of their distribution's lean, as the calibration finds
_ROUNDING = 1e-13  # values that differ by less than this share of their size are equal


def summarise(blocks: pd.DataFrame, metric: Metric) -> pd.DataFrame:
    """A row of estimates for each value of `blocks.request`, by which the blocks are ordered."""
    numerators, denominators = blocks[[metric.numerator, metric.denominator]].to_numpy(float).T
    values = numerators / denominators
    starts = np.flatnonzero(np.diff(blocks["request"], prepend=-1))
    count = np.diff(starts, append=len(values))
    least, most = np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)
    numerator, denominator = np.add.reduceat([numerators, denominators], starts, axis=1)
    score = np.clip(numerator / denominator, least, most)

    varied = _differ(least, most)
    floor, ceiling = _limits(least, score, most, count)
    if varied.any():  # a steady candidate may only have been spared what befell the others
        floor = np.where(varied, floor, np.minimum(floor, least[varied].min()))
        ceiling = np.where(varied, ceiling, np.maximum(ceiling, most[varied].max()))
    known = metric.bounds if np.isfinite(metric.bounds).all() else _outcomes(values, any(varied))
    return pd.DataFrame(
        {
            "score": score,
            "numerator": numerator,
            "denominator": denominator,
            "blocks": count,
            "freedom": count - 1,
            "values": pd.Series(np.split(values, starts)[1:], dtype=object),
            "seeds": blocks["stage"].to_numpy()[starts] if "stage" in blocks else "",
            "floor": known[0] if known else floor,
            "ceiling": known[1] if known else ceiling,
            "bounded": known is not None,
            "heavy_tail": False,  # the floor and the ceiling allow for one
        }
    )


def intervals(estimates: pd.DataFrame, metric: Metric, tail: float) -> pd.DataFrame:
    """The columns `score`, `low` and `high`. The truth passes each end with a chance of `tail`."""
    score, floor, ceiling = estimates[["score", "floor", "ceiling"]].to_numpy(float).T
    bounded = estimates["bounded"].to_numpy(bool)
    ends = np.full((2, len(estimates)), np.nan)
    for rows, values in _by_length(estimates):
        ends[:, rows] = _interval(values, floor[rows], ceiling[rows], bounded[rows], tail)
    low, high = np.clip(ends, *metric.bounds)
    columns = {"score": score, "low": np.minimum(low, score), "high": np.maximum(high, score)}
    return pd.DataFrame(columns, index=estimates.index)


def differences(
    estimates: pd.DataFrame, reference: pd.DataFrame, metric: Metric, tail: float
) -> Floats:
    """Three rows: each score less that of the reference's one row, and the ends of its interval.

    Where the two share their seeds, only the blocks that both have played are compared.
    """
    shared = (estimates["seeds"] == reference["seeds"].item()).to_numpy()
    found = np.empty((3, len(estimates)))
    found[:, shared] = _paired(estimates[shared], reference, tail)
    if not shared.all():  # Zou and Donner (2008): the margins add in quadrature
        score, low, high = intervals(estimates[~shared], metric, tail).to_numpy().T
        other, other_low, other_high = intervals(reference, metric, tail).to_numpy()[0]
        below = np.hypot(score - low, other_high - other)
        above = np.hypot(high - score, other - other_low)
        found[:, ~shared] = score - other + np.array([np.zeros(len(score)), -below, above])
    return found


def levelled(estimates: pd.DataFrame) -> Floats:
    """The scores, less the luck of their seeds where some rows stopped before others."""
    score, count = estimates["score"].to_numpy(float), estimates["blocks"].to_numpy(int)
    if estimates["seeds"].nunique() != 1 or len(np.unique(count[count > 0])) == 1:
        return score
    longest = np.stack(estimates["values"][count == count.max()].tolist()).mean(axis=0)
    so_far = longest.cumsum() / np.arange(1, len(longest) + 1)
    return np.asarray(score - (so_far[count - 1] - so_far[-1]))


def _paired(estimates: pd.DataFrame, reference: pd.DataFrame, tail: float) -> Floats:
    found = np.full((3, len(estimates)), np.nan)
    lowest = estimates["floor"].to_numpy(float) - reference["ceiling"].item()
    highest = estimates["ceiling"].to_numpy(float) - reference["floor"].item()
    bounded = estimates["bounded"].to_numpy(bool) & bool(reference["bounded"].item())
    for rows, ours in _by_length(estimates):
        theirs = reference["values"].item()[: ours.shape[1]]
        ours = ours[:, : len(theirs)]
        gaps = np.where(_differ(ours, theirs), ours - theirs, 0.0)
        least, median, most = np.quantile(gaps, [0, 0.5, 1], axis=1)
        mean = np.clip(gaps.mean(axis=1), least, most)
        floor, ceiling = _limits(least, mean, most, len(theirs))
        # Between equals, a rare gap is as likely to fall on the side where none has been seen.
        floor, ceiling = (
            np.minimum(floor, 2 * median - most),
            np.maximum(ceiling, 2 * median - least),
        )
        # Scores that take few values can keep one distance by chance.
        repeats = (np.diff(np.sort(ours), axis=1) == 0).any(axis=1)
        open_ended = bounded[rows] | (repeats & ~_differ(least, most))
        floor = np.where(open_ended, np.minimum(lowest[rows], least), floor)
        ceiling = np.where(open_ended, np.maximum(highest[rows], most), ceiling)
        low, high = _interval(gaps, floor, ceiling, bounded[rows], tail)
        found[:, rows] = mean, np.minimum(low, mean), np.maximum(high, mean)
    return found


def _interval(
    values: Floats, floor: Floats, ceiling: Floats, bounded: Mask, tail: float
) -> tuple[Floats, Floats]:
    """The ends for each row of `values`."""
    count = values.shape[1]
    low, high = -_gaffke(-values, -floor, tail), _gaffke(values, ceiling, tail)
    mean, margin = np.clip(values.mean(axis=1), floor, ceiling), np.full(len(values), np.inf)
    if count > 1:
        spread = np.sqrt(((values - mean[:, np.newaxis]) ** 2).sum(axis=1) / (count - 1))
        margin = -special.stdtrit(count - 1, tail) * spread / np.sqrt(count)
    margin[bounded] = 0
    return np.minimum(low, mean - margin), np.maximum(high, mean + margin)


def _gaffke(values: Floats, ceiling: Floats, tail: float) -> Floats:
    """The upper quantile of the mean of a row and its ceiling, under flat Dirichlet weights.

    It is taken from the beta distribution that has the same range, mean and variance.
    """
    least = values.min(axis=1)
    width = ceiling - least
    with np.errstate(invalid="ignore", divide="ignore"):
        shares = (np.column_stack([values, ceiling]) - least[:, np.newaxis]) / width[:, np.newaxis]
        mean, variance = shares.mean(axis=1), shares.var(axis=1) / (shares.shape[1] + 1)
        trials = mean * (1 - mean) / variance - 1
        quantile = special.betainccinv(mean * trials, (1 - mean) * trials, tail)
    return np.where(width > 0, least + width * quantile, ceiling)


def _limits(least: Floats, mean: Floats, most: Floats, count: ArrayLike) -> tuple[Floats, Floats]:
    """Where an unseen value may lie: the more lopsided a sample, the further on its long side."""
    lean = ((most - mean) - (mean - least)) * (1 + np.divide(_FEW, count))
    return least + np.minimum(lean, 0), most + np.maximum(lean, 0)


def _outcomes(values: Floats, varied: bool) -> tuple[float, float] | None:
    """The scores of a loss and a win, if that is what these values are."""
    for outcomes in _OUTCOMES if varied else [(0.0, 1.0)]:
        if np.isin(values, outcomes).all():
            return outcomes[0], outcomes[-1]
    return None


def _differ(first: Floats, second: Floats) -> Mask:
    return np.abs(first - second) > _ROUNDING * np.maximum(np.abs(first), np.abs(second))


def _by_length(estimates: pd.DataFrame) -> Iterator[tuple[Mask, Floats]]:
    """The rows with equally many blocks, and their values as a matrix."""
    count, values = estimates["blocks"].to_numpy(float), estimates["values"].to_numpy()
    for length in np.unique(count[count > 0]):
        yield (rows := count == length), np.stack(values[rows].tolist())
