"""Scores as an optimiser sees them, and how they depend on each parameter of a design."""

import numpy as np
import pandas as pd
from scipy import special

from experiments.core.problem import BAD_LUCK
from experiments.stats.luck import shows_luck, without_luck
from experiments.stats.noise import TAIL, Floats, NoiseModel
from experiments.stats.shares import logarithm

_MOST_BINS = 8


def fitness(sums: pd.DataFrame, noise: NoiseModel) -> Floats:
    """Outcomes, signed so that higher is better. Last come those with an `excess`.

    Behind even those come the `disqualified`, and then the failed.
    """
    if (failed := sums["numerator"].isna().to_numpy()).any():
        scores = np.zeros(len(sums))
        if not failed.all():
            scores[~failed] = rest = fitness(sums[~failed], noise)
            scores[failed] = rest.min() - (rest.std() or 1)
        return scores
    scores = _deserved_outcomes(sums) if shows_luck(sums) else noise.outcomes(sums)
    scores = scores * noise.sign
    if "excess" in sums:
        behind = sums["excess"].rank(pct=True) * (scores.std() or 1)
        scores = np.where(sums["excess"] > 0, scores.min() - behind, scores)
    if "disqualified" not in sums or not sums["disqualified"].any():
        return scores
    loss_rates = sums[noise.metric.losses] / (sums["denominator"] + 1)
    return np.where(sums["disqualified"], scores.min() - 1 - loss_rates, scores)


def scores_and_losses(blocks: pd.DataFrame, count: int, noise: NoiseModel) -> tuple[Floats, Floats]:
    """Of so many requests. Losses are means, and so unbiased however short the play is.

    Both are NaN for a request that has no blocks.
    """
    numerators = totals(blocks, noise.metric.numerator, count)
    denominators = totals(blocks, noise.metric.denominator, count)
    with np.errstate(all="ignore"):
        scores, losses = numerators / denominators, noise.losses(numerators, denominators)
    if shows_luck(blocks):
        luck = pd.Series(totals(blocks, BAD_LUCK, count) / (numerators + denominators))
        losses = without_luck(pd.Series(losses), luck).to_numpy() if luck.std() > 0 else losses
    return scores, losses


def totals(blocks: pd.DataFrame, column: str, count: int) -> Floats:
    requests = blocks["request"].to_numpy(np.intp)
    sums = np.bincount(requests, blocks[column].to_numpy(), count) if len(blocks) else 0.0
    return np.where(np.bincount(requests, minlength=count), sums, np.nan)


def _deserved_outcomes(sums: pd.DataFrame) -> Floats:
    """Samples are too short for slopes of their own, and so share one.

    Luck adds to their few losses, so the logarithm of those is taken to first order.
    """
    losses = sums["denominator"] / (sums["denominator"].mean() or 1)
    return without_luck(-losses + logarithm(sums["numerator"]), sums[BAD_LUCK]).to_numpy(float)


def agreement(blocks: pd.DataFrame, noise: NoiseModel) -> float:
    """The rank correlation of the requests' fitness in their odd and in their even blocks."""
    metric = noise.metric
    sums = blocks.assign(numerator=blocks[metric.numerator], denominator=blocks[metric.denominator])
    halves = sums.groupby(blocks["number"] % 2)
    even, odd = (pd.Series(fitness(half.groupby("request").sum(), noise)) for _, half in halves)
    return float(even.rank().corr(odd.rank())) if np.ptp(even) and np.ptp(odd) else 0.0


def main_effect(values: pd.Series, outcomes: Floats, noise: NoiseModel) -> pd.DataFrame:
    """The score of the mean outcome in bins of a parameter's values, while the others vary too.

    The columns are `value`, `score`, `low` and `high`.
    """
    bins = min(max(int(np.sqrt(len(values))), 2), _MOST_BINS)
    ordered = values.dtype.kind in "fi"  # a switch or a text has a bin for each of its values
    position = np.floor((values.rank() - 0.5) / len(values) * bins) if ordered else values.map(repr)
    groups = values.to_frame("value").assign(outcome=outcomes).groupby(np.asarray(position))
    mean, error, count = groups["outcome"].agg(["mean", "sem", "size"]).to_numpy(float).T
    margin = np.nan_to_num(-special.stdtrit(count - 1, TAIL) * error, nan=np.inf)
    score, low, high = noise.scores_of(np.array([mean, mean - margin, mean + margin]))
    value = (
        groups["value"].median() if ordered else groups["value"].first(skipna=False)
    ).to_numpy()
    return pd.DataFrame({"value": value, "score": score, "low": low, "high": high})
