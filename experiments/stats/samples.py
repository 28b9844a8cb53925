"""Means of real scores, which may have any sign, scale and shape, and their differences.

A row of estimates keeps the `values` of its blocks, so that rows which played the same `seeds` are
compared block by block. An interval is the wider of two. Student's allows for a spread that is
itself estimated. Gaffke's (2005) allows for one more value, at the `floor` or the `ceiling` of what
is possible, since a sample from a skewed distribution that lacks its outlier looks both too low and
too steady. For wins and losses Gaffke's is used alone, and is exactly Clopper and Pearson's.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import special

from experiments.core.findings import BASELINE
from experiments.stats.noise import DIFFERENCE, TAIL, Floats, NoiseModel

Mask = NDArray[np.bool_]

_OUTCOMES = ((0.0, 0.5, 1.0), (-1.0, 0.0, 1.0))  # the ways to score a loss, a draw and a win
_FEW = 20  # values: they show about half of their distribution's lean, as the calibration finds
_OUTLYING = 5  # times a typical gap and its typical deviation
_ROUNDING = 1e-13  # values that differ by less than this share of their size are equal


class Samples(NoiseModel):
    def summarise(self, blocks: pd.DataFrame, estimators: Sequence[str]) -> pd.DataFrame:
        metric = self.metric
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
        known = (
            metric.bounds if np.isfinite(metric.bounds).all() else _outcomes(values, any(varied))
        )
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
                "reach": 0.0,  # see `reach`
                "heavy_tail": False,  # the floor and the ceiling allow for one
            }
        )

    def intervals(self, estimates: pd.DataFrame, tail: float = TAIL) -> pd.DataFrame:
        score, floor, ceiling = estimates[["score", "floor", "ceiling"]].to_numpy(float).T
        bounded = estimates["bounded"].to_numpy(bool)
        ends = np.full((2, len(estimates)), np.nan)
        for rows, values in _by_length(estimates):
            ends[:, rows] = _interval(values, floor[rows], ceiling[rows], bounded[rows], tail)
        low, high = np.clip(ends, *self.metric.bounds)
        columns = {"score": score, "low": np.minimum(low, score), "high": np.maximum(high, score)}
        return pd.DataFrame(columns, index=estimates.index)

    def differences(
        self, estimates: pd.DataFrame, reference: pd.DataFrame, tail: float = TAIL
    ) -> pd.DataFrame:
        """Where two share their seeds, only the blocks that both have played are compared."""
        shared = (estimates["seeds"] == reference["seeds"].item()).to_numpy()
        found = np.empty((3, len(estimates)))
        found[:, shared] = _paired(estimates[shared], reference, tail)
        if not shared.all():  # Zou and Donner (2008): the margins add in quadrature
            score, low, high = self.intervals(estimates[~shared], tail).to_numpy().T
            other, other_low, other_high = self.intervals(reference, tail).to_numpy()[0]
            below = np.hypot(score - low, other_high - other)
            above = np.hypot(high - score, other - other_low)
            found[:, ~shared] = score - other + np.array([np.zeros(len(score)), -below, above])
        return pd.DataFrame(found.T, estimates.index, DIFFERENCE)

    def ranked(self, estimates: pd.DataFrame) -> pd.DataFrame:
        return estimates.iloc[np.argsort(-self.sign * levelled(estimates), kind="stable")]

    def champion(self, estimates: pd.DataFrame, tail: float) -> int:
        """The best, since most of each one's doubt may be shared by all."""
        return int(np.argmax(self.sign * levelled(estimates)))

    def outcomes(self, estimates: pd.DataFrame) -> Floats:
        return np.asarray(estimates["numerator"] / estimates["denominator"], float)

    def losses(self, numerators: Floats, denominators: Floats) -> Floats:
        return -self.sign * numerators / denominators

    def scores_of(self, outcomes: Floats) -> Floats:
        return outcomes

    def spread(self, response: pd.DataFrame) -> float:
        return float(response["score"].to_numpy(float).var(ddof=1)) if len(response) > 1 else 0.0

    def gap_and_margin(self, pair: pd.DataFrame) -> tuple[float, float]:
        gap, low, high = self.differences(pair[:1], pair[1:]).to_numpy()[0]
        return abs(gap), gap - low if gap > 0 else high - gap

    def comparable(self, table: pd.DataFrame) -> pd.DataFrame:
        """Those that stopped early had other luck, which their differences are free of."""
        score, low, high = (table[DIFFERENCE] + table["score"][BASELINE]).to_numpy().T
        return table.assign(score=score, low=low, high=high, numerator=score * table["denominator"])


def reach(ours: Floats, theirs: Floats) -> float:
    """How far the gap between two candidates' calls on one seed strayed from its usual size.

    It is 0 unless that outlier is large enough to outweigh many usual gaps. Put into a row's column
    `reach`, it makes the row's differences allow for one such call more than they have seen.
    """
    gaps = ours[: len(theirs)] - theirs[: len(ours)]
    deviations = np.abs(gaps - (usual := np.median(gaps)))
    return float(deviations.max() if outlying(deviations, abs(usual)).any() else 0)


def reach_of_sign(ours: Floats, theirs: Floats) -> float:
    """The `reach` by which one more pair may show the usual gap the other way round.

    A few gaps that agree then prove no more than the sign test lets them.
    """
    return float(2 * abs(np.median(ours - theirs)))


def outlying(deviations: Floats, gap: float) -> Mask:
    return np.asarray(deviations > _OUTLYING * (gap + np.median(deviations)))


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
    reaches = estimates["reach"].to_numpy(float)
    for rows, ours in _by_length(estimates):
        theirs = reference["values"].item()[: ours.shape[1]]
        ours = ours[:, : len(theirs)]
        gaps = np.where(_differ(ours, theirs), ours - theirs, 0.0)
        least, median, most = np.quantile(gaps, [0, 0.5, 1], axis=1)
        mean = np.clip(gaps.mean(axis=1), least, most)
        floor, ceiling = _limits(least, mean, most, len(theirs))
        # Between equals, a rare gap is as likely to fall on the side where none has been seen.
        floor = np.minimum(floor, np.minimum(2 * median - most, median - reaches[rows]))
        ceiling = np.maximum(ceiling, np.maximum(2 * median - least, median + reaches[rows]))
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
    low, high = -gaffke(-values, -floor, tail), gaffke(values, ceiling, tail)
    mean, margin = np.clip(values.mean(axis=1), floor, ceiling), np.full(len(values), np.inf)
    if count > 1:
        spread = np.sqrt(((values - mean[:, np.newaxis]) ** 2).sum(axis=1) / (count - 1))
        margin = -special.stdtrit(count - 1, tail) * spread / np.sqrt(count)
    margin[bounded] = 0
    return np.minimum(low, mean - margin), np.maximum(high, mean + margin)


def gaffke(values: Floats, ceiling: Floats, tail: float, counts: ArrayLike = 1) -> Floats:
    """The upper quantile of the mean of a row and its ceiling, under flat Dirichlet weights.

    It is taken from the beta distribution that has the same range, mean and variance. Each value
    occurs `counts` times.
    """
    counts = np.column_stack([np.broadcast_to(counts, values.shape), np.ones(len(values))])
    values = np.column_stack([values, ceiling])
    least, total = np.where(counts > 0, values, np.inf).min(axis=1), counts.sum(axis=1)
    width = ceiling - least
    with np.errstate(invalid="ignore", divide="ignore"):
        shares = (values - least[:, np.newaxis]) / width[:, np.newaxis]
        mean = (counts * shares).sum(axis=1) / total
        variance = (counts * (shares - mean[:, np.newaxis]) ** 2).sum(axis=1) / total / (total + 1)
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
