"""Scores and their intervals, from blocks.

Every score is restated as a *share* between 0 and 1 that falls as the score rises, and its blocks
as an effective number of binomial *trials*. One exact interval, Clopper and Pearson's, then serves
every estimator, and stays finite and one-sided where nothing was lost or nothing was scored. For
lines per game the share is games / (games + lines), which is all but the rate of losing.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import stats

from experiments.core.problem import Metric, Noise
from experiments.core.trees import UNFINISHED, VARIANCE
from experiments.stats import luck, samples
from experiments.stats.tails import heavy_tails

Floats = NDArray[np.float64]

ERROR_RATE = 0.05
TAIL = ERROR_RATE / 2
FEWEST_BLOCKS = 4  # to decide anything on: fewer say too little of their own spread

# A sample of skewed trees that lacks its heaviest looks both too good and too steady.
_SKEW = 1.5  # so their variance is taken to be this many times what they show
_ROOM = 2.0  # where the tail is heavy, the share may be this many times what its bound says
_MUCH_UNFINISHED = 0.05  # as a share of the lost weight
# One in twenty sets of independent counts looks overdispersed, and so overstates its spread
# already. With two blocks, Student's factor of 12.7 on top of that would leave no interval. So
# counts get this many more degrees of freedom, divided by their dispersion.
_SPARE_FREEDOM = 16
_MOST_EVENTS = 1e10  # beta quantiles get slow beyond this, where an interval is ±0.002%


@dataclass(frozen=True)
class Shares:
    """Estimated shares with their bounds at some level of confidence."""

    least: Floats
    estimate: Floats
    most: Floats


def summarise(blocks: pd.DataFrame, noises: ArrayLike, metric: Metric) -> pd.DataFrame:
    """A row of estimates for each value of `blocks.request`, whose `Noise` is given in order."""
    if metric.paired:
        return samples.summarise(blocks, metric)
    noise = np.asarray(noises, dtype=str)
    blocks, corrected = luck.corrected(blocks, metric)
    request = blocks["request"].to_numpy(np.intp)

    def total(values: ArrayLike) -> Floats:
        return np.bincount(request, np.asarray(values, float), len(noise)).astype(float)

    numerators = blocks[metric.numerator].to_numpy(float)
    denominators = blocks[metric.denominator].to_numpy(float)
    parts, wholes = _parts_and_wholes(numerators, denominators, metric)
    count, whole = total(np.ones(len(blocks))), total(wholes)
    numerator, denominator = total(numerators), total(denominators)
    share = np.clip(_divide(total(parts), whole, 1.0), 0, 1)

    # The first release's blocks of splitting have no trees, and so go by their spread alone.
    trees = blocks.reindex(columns=[VARIANCE, UNFINISHED], fill_value=0.0).fillna(0.0)
    by_trees = _divide(_SKEW * (1 - share) * total(trees[VARIANCE]), share * whole, 0.0)
    counted = (noise == Noise.EVENTS) | ((noise == Noise.FLOW) & (denominator == 0))
    counted[corrected] = False
    expected = np.where(counted, 1.0, by_trees)
    squares = total((parts - share[request] * wholes) ** 2)
    dispersion, freedom = _dispersion(expected, count, share, whole, squares)

    unfinished = total(trees[UNFINISHED])
    tail_index, heavy = heavy_tails(blocks, count, denominator)
    return pd.DataFrame(
        {
            "score": _divide(numerator, denominator, np.where(numerator > 0, np.inf, 0.0)),
            "numerator": numerator,
            "denominator": denominator,
            "blocks": count.astype(int),
            "share": share,
            "trials": whole / dispersion,
            "freedom": freedom,
            "unfinished": _divide(unfinished, whole, 0.0),
            "tail_index": tail_index,
            "heavy_tail": heavy | (unfinished > _MUCH_UNFINISHED * denominator),
        }
    )


def shares(estimates: pd.DataFrame, tail: float = TAIL) -> Shares:
    """Bounds that the true share passes with a chance of `tail` on each side."""
    share, trials, freedom, unfinished = (
        estimates[name].to_numpy(float) for name in ("share", "trials", "freedom", "unfinished")
    )
    # Korn and Graubard (1998): a spread that is itself estimated is worth fewer trials.
    distinct, position = np.unique(freedom, return_inverse=True)
    worth = np.nan_to_num((stats.norm.isf(tail) / stats.t.isf(tail, distinct)) ** 2)[position]
    least = _clopper_pearson(share, trials * worth, tail, upper=False)
    # At worst every unfinished game was about to be lost, and at best they would have lasted.
    most = _clopper_pearson(np.minimum(share + unfinished, 1.0), trials * worth, tail, upper=True)
    least /= np.where(unfinished > _MUCH_UNFINISHED * share, _ROOM, 1.0)
    most *= np.where(estimates["heavy_tail"].to_numpy(bool), _ROOM, 1.0)
    return Shares(least=np.minimum(least, share), estimate=share, most=np.clip(most, share, 1.0))


def intervals(estimates: pd.DataFrame, metric: Metric) -> pd.DataFrame:
    """The columns `score`, `low` and `high`, at 95%."""
    if metric.exact:
        return pd.DataFrame(dict.fromkeys(("score", "low", "high"), estimates["score"]))
    if metric.paired:
        return samples.intervals(estimates, metric, TAIL)
    bounds, score = shares(estimates), estimates["score"].to_numpy(float)
    low = np.minimum(score_of(bounds.most, metric), score)
    high = np.maximum(score_of(bounds.least, metric), score)
    return pd.DataFrame({"score": score, "low": low, "high": high}, index=estimates.index)


def score_of(share: Floats, metric: Metric) -> Floats:
    lowest, highest = metric.bounds
    if np.isfinite(highest):
        return highest - share * (highest - lowest)
    return lowest + _divide(1 - share, share, np.inf)


def _dispersion(
    expected: Floats, count: Floats, share: Floats, whole: Floats, squares: Floats
) -> tuple[Floats, Floats]:
    """The variance of each share as a multiple of the binomial's, and its degrees of freedom.

    `expected` is that multiple if the events or trees are independent, and 0 if there are none.
    `squares` is the sum of the blocks' squared residuals.
    """
    part, freedom = share * whole, count - 1
    variance = count * _divide(squares, freedom, 0)
    binomial = part * (1 - share)
    observed = _divide(variance, binomial, 0.0)

    # Blocks that all agree get the spread that one differing block would give them. At a share of
    # 0 or 1 there is none to give, so their trials are taken as independent.
    varied = (variance > 1e-24 * part**2) & (binomial > 0)
    dispersion = np.where(varied, observed, np.where(binomial > 0, 1 / count, 1.0))

    # Events and trees are taken as independent, unless the blocks show more spread than that.
    excess = _divide(observed, expected, 0.0)
    clumped = stats.chi2.sf(excess * freedom, np.maximum(freedom, 1)) < ERROR_RATE
    spare = np.where(clumped, np.ceil(_divide(_SPARE_FREEDOM, excess, 0.0)), np.inf)
    known = expected > 0
    return np.where(known & ~clumped, expected, dispersion), freedom + np.where(known, spare, 0)


def _parts_and_wholes(
    numerators: Floats, denominators: Floats, metric: Metric
) -> tuple[Floats, Floats]:
    """Each block's terms in the share, such that `score_of` turns their ratio into the score."""
    lowest, highest = metric.bounds
    if np.isfinite(highest):
        return denominators - (numerators - lowest * denominators) / (
            highest - lowest
        ), denominators
    return denominators, numerators + (1 - lowest) * denominators


def _clopper_pearson(share: Floats, trials: Floats, tail: float, *, upper: bool) -> Floats:
    trials = np.minimum(trials, _divide(_MOST_EVENTS, np.minimum(share, 1 - share), np.inf))
    hits, misses = share * trials, (1 - share) * trials
    # Without misses there is no upper bound, and without hits no lower one: scipy gives NaN.
    if upper:
        return np.nan_to_num(stats.beta.isf(tail, hits + 1, misses), nan=1.0)
    return np.nan_to_num(stats.beta.ppf(tail, hits, misses + 1), nan=0.0)


def _divide(dividend: ArrayLike, divisor: Floats, otherwise: ArrayLike) -> Floats:
    with np.errstate(all="ignore"):
        return np.where(divisor > 0, np.divide(dividend, divisor), otherwise)
