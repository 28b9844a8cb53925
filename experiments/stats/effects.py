"""Scores as an optimiser sees them, and how much of their spread each parameter explains."""

import numpy as np
import pandas as pd
from scipy import stats

from experiments.core.problem import BAD_LUCK, Metric
from experiments.stats.estimates import TAIL, Floats
from experiments.stats.luck import shows_luck, without_luck

_MOST_BINS = 8


def outcomes_of(sums: pd.DataFrame, metric: Metric) -> Floats:
    """Scores on the scale on which effects add up: real ones as they are, others as logarithms."""
    if metric.paired:
        return np.asarray(sums["numerator"] / sums["denominator"], float)
    return _logarithm(sums["numerator"]) - _logarithm(sums["denominator"])


def _logarithm(sums: pd.Series) -> Floats:
    """A sum of 0 counts as half the least that was seen. So players that never lose come first,
    and players that never score are still told apart by how often they lose."""
    values = sums.to_numpy(float)
    if not (values > 0).any():
        return np.zeros_like(values)
    return np.asarray(np.log(np.maximum(values, values[values > 0].min() / 2)))


def fitness(sums: pd.DataFrame, metric: Metric) -> Floats:
    """Outcomes, signed so that higher is better. Last come the `disqualified`, then the failed."""
    if (failed := sums["numerator"].isna().to_numpy()).any():
        scores = np.zeros(len(sums))
        if not failed.all():
            scores[~failed] = rest = fitness(sums[~failed], metric)
            scores[failed] = rest.min() - (rest.std() or 1)
        return scores
    scores = _deserved_outcomes(sums) if shows_luck(sums) else outcomes_of(sums, metric)
    scores = scores * (1 if metric.higher_is_better else -1)
    if "disqualified" not in sums or not sums["disqualified"].any():
        return scores
    loss_rates = sums[metric.losses] / (sums["denominator"] + 1)
    return np.where(sums["disqualified"], scores.min() - 1 - loss_rates, scores)


def _deserved_outcomes(sums: pd.DataFrame) -> Floats:
    """Samples are too short for slopes of their own, and so share one.

    Luck adds to their few losses, so the logarithm of those is taken to first order.
    """
    losses = sums["denominator"] / (sums["denominator"].mean() or 1)
    return without_luck(-losses + _logarithm(sums["numerator"]), sums[BAD_LUCK]).to_numpy(float)


def agreement(first: Floats, second: Floats) -> float:
    """The rank correlation of two measurements of the same candidates; 0 if either is flat."""
    if np.ptp(first) == 0 or np.ptp(second) == 0:
        return 0.0
    return float(stats.spearmanr(first, second).statistic)


def spread(response: pd.DataFrame, metric: Metric) -> float:
    """The variance of the logarithm of `score`, less the noise that `low` and `high` show.

    Of real scores it is the plain variance.
    """
    scores = response["score"].to_numpy(float)
    if metric.paired:
        return float(scores.var(ddof=1)) if len(scores) > 1 else 0.0
    seen = scores[np.isfinite(scores) & (scores > 0)]
    if len(scores) < 2 or len(seen) == 0:
        return 0.0
    logs = np.log(response[["score", "low", "high"]].clip(seen.min() / 2, seen.max() * 2))
    score, low, high = np.asarray(logs).T
    noise = ((high - low) / (2 * stats.norm.isf(TAIL))) ** 2
    return max(float(score.var(ddof=1) - noise.mean()), 0.0)


def main_effect(values: pd.Series, outcomes: Floats, metric: Metric) -> pd.DataFrame:
    """The score of the mean outcome in bins of a parameter's values, while the others vary too.

    The columns are `value`, `score`, `low` and `high`.
    """
    bins = min(max(int(np.sqrt(len(values))), 2), _MOST_BINS)
    ordered = values.dtype.kind in "fi"  # a switch or a text has a bin for each of its values
    position = np.floor((values.rank() - 0.5) / len(values) * bins) if ordered else values
    groups = values.to_frame("value").assign(outcome=outcomes).groupby(np.asarray(position))
    mean, error, count = groups["outcome"].agg(["mean", "sem", "size"]).to_numpy(float).T
    margin = np.nan_to_num(stats.t.isf(TAIL, count - 1) * error, nan=np.inf)
    bounded = np.array([mean, mean - margin, mean + margin])
    with np.errstate(over="ignore"):
        score, low, high = bounded if metric.paired else np.exp(bounded)
    value = groups["value"].agg("median" if ordered else "first").to_numpy()
    return pd.DataFrame({"value": value, "score": score, "low": low, "high": high})
