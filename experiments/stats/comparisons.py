"""Differences between scores, whichever estimators measured them.

Each comparison is of the rows of one table of estimates with the single row of another.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats

from experiments.core.problem import Metric
from experiments.stats import samples
from experiments.stats.estimates import TAIL, Floats, Shares, intervals, score_of, shares

POWER = 0.8
_WITH_POWER = 1 + stats.norm.ppf(POWER) / stats.norm.isf(TAIL)  # a gap that shows, in margins
FAR_MORE_OFTEN = 2

_DIFFERENCE = ["difference", "difference_low", "difference_high"]
_SINES = np.sin(np.linspace(0, np.pi / 2, 17))[:, np.newaxis]
_COSINES = _SINES[::-1]  # unlike np.cos, exactly 0 at the end


def differences(
    estimates: pd.DataFrame, reference: pd.DataFrame, metric: Metric, tail: float = TAIL
) -> pd.DataFrame:
    """Each score less the reference's: `difference`, `difference_low` and `difference_high`."""
    if metric.paired:
        found = samples.differences(estimates, reference, metric, tail)
        return pd.DataFrame(found.T, estimates.index, _DIFFERENCE)
    ours, theirs = shares(estimates, tail), shares(reference, tail)
    score, other = estimates["score"].to_numpy(float), reference["score"].to_numpy(float)
    with np.errstate(invalid="ignore"):
        difference = np.where(score == other, 0.0, score - other)
    if metric.exact:
        return pd.DataFrame(dict.fromkeys(_DIFFERENCE, difference), index=estimates.index)
    return pd.DataFrame(
        {
            "difference": difference,
            "difference_low": np.minimum(_least_difference(ours, theirs, metric), difference),
            "difference_high": np.maximum(-_least_difference(theirs, ours, metric), difference),
        },
        index=estimates.index,
    )


def gains(
    estimates: pd.DataFrame, reference: pd.DataFrame, metric: Metric, tail: float = TAIL
) -> pd.DataFrame:
    """The differences as `gain`, `low` and `high`, signed so that above 0 is better."""
    gain, low, high = differences(estimates, reference, metric, tail).to_numpy().T
    if not metric.higher_is_better:
        gain, low, high = 0 - gain, -high, -low  # 0 - x, because -0.0 would be printed
    return pd.DataFrame({"gain": gain, "low": low, "high": high}, index=estimates.index)


def loses_far_more(
    estimates: pd.DataFrame, reference: pd.DataFrame, metric: Metric
) -> NDArray[np.bool_]:
    """Which rows are shown to lose over `FAR_MORE_OFTEN` times as often as the reference.

    Given the sum of two Poisson counts, either is binomial, which makes the test exact.
    """
    (losses, play), (their_losses, their_play) = (
        rows[[metric.losses, "denominator"]].to_numpy(float).T for rows in (estimates, reference)
    )
    if metric.exact:
        return np.asarray(losses * their_play > their_losses * play)
    with np.errstate(invalid="ignore"):
        chance = FAR_MORE_OFTEN * play / (FAR_MORE_OFTEN * play + their_play)
    return np.asarray(stats.binom.sf(losses - 1, losses + their_losses, chance) < TAIL)


def blocks_to_settle(first: pd.DataFrame, second: pd.DataFrame, metric: Metric) -> float | None:
    """The further blocks, in all, that would tell two rows apart if their gap is as it looks.

    None if they show no gap, or too little of their spread.
    """
    gap, margin = _gap_and_margin(first, second, metric)
    if gap == 0 or min(first["freedom"].item(), second["freedom"].item()) == 0:
        return None
    growth = (margin / gap * _WITH_POWER) ** 2
    return float(max(growth - 1, 0) * (first["blocks"].item() + second["blocks"].item()))


def share_to_prove(pair: pd.DataFrame, metric: Metric, gain: float) -> float:
    """How many times their work two rows need, to prove a gain of that share of a score.

    A real score has no natural zero, so there the gain is half of the gap that they show.
    """
    if metric.paired:
        gap, margin = _gap_and_margin(pair[:1], pair[1:], metric)
        return float((_WITH_POWER * margin / (gap / 2)) ** 2) if gap else np.inf
    table = intervals(pair, metric)
    margins = (table["high"] - table["low"]) / 2 / table["score"].abs()
    return float((_WITH_POWER * np.hypot(*margins) / np.log1p(gain)) ** 2)


def _gap_and_margin(
    first: pd.DataFrame, second: pd.DataFrame, metric: Metric
) -> tuple[float, float]:
    """How far apart two rows look, and by how much that may be too far."""
    if metric.paired:
        gap, low, high = differences(first, second, metric).to_numpy()[0]
        return abs(gap), gap - low if gap > 0 else high - gap
    lesser, greater = sorted((shares(first), shares(second)), key=lambda row: row.estimate[0])
    margin = np.hypot(lesser.most - lesser.estimate, greater.estimate - greater.least)
    return (greater.estimate - lesser.estimate).item(), margin.item()


def _least_difference(ours: Shares, theirs: Shares, metric: Metric) -> Floats:
    """The least that our score may exceed theirs by, on the ellipse that joins the two intervals.

    For symmetric intervals this adds the margins in quadrature. It is Zou and Donner's (2008)
    recovery of variances, made on the shares so that it holds for skewed and infinite scores.
    """
    our_scores = score_of(ours.estimate + _COSINES * (ours.most - ours.estimate), metric)
    their_scores = score_of(theirs.estimate + _SINES * (theirs.least - theirs.estimate), metric)
    with np.errstate(invalid="ignore"):
        gaps = np.where(np.isinf(their_scores), -np.inf, our_scores - their_scores)
    return np.asarray(gaps.min(axis=0))
