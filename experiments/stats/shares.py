"""The noise of a score that is a ratio of sums, such as lines over lost games.

Every score is restated as a *share* between 0 and 1 that falls as the score rises, and its blocks
as an effective number of binomial *trials*. One exact interval, Clopper and Pearson's, then serves
every estimator, and stays finite and one-sided where nothing was lost or nothing was scored. For
lines per game the share is games / (games + lines), which is all but the rate of losing.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import special

from experiments.core.problem import Metric, Noise
from experiments.core.trees import UNFINISHED, VARIANCE
from experiments.stats import luck
from experiments.stats.noise import DIFFERENCE, ERROR_RATE, TAIL, Floats, NoiseModel
from experiments.stats.tails import LEAST_ROOM, judge_tails

# A sample of skewed trees that lacks its heaviest looks both too good and too steady.
_SKEW = 1.5  # so their variance is taken to be this many times what they show
# One in twenty sets of independent counts looks overdispersed, and so overstates its spread
# already. With two blocks, Student's factor of 12.7 on top of that would leave no interval. So
# counts get this many more degrees of freedom, divided by their dispersion.
_SPARE_FREEDOM = 16
_MOST_EVENTS = 1e10  # beta quantiles get slow beyond this, where an interval is ±0.002%
_WORTH_PROVING = 0.1  # a gain, as a share of the score
_OF_A_GAP = 0.25  # or so much of a large one, which is then known well enough to be quoted
_SINES = np.sin(np.linspace(0, np.pi / 2, 17))[:, np.newaxis]
_COSINES = _SINES[::-1]  # unlike np.cos, exactly 0 at the end


@dataclass(frozen=True)
class Shares:
    """Estimated shares with their bounds at some level of confidence."""

    least: Floats
    estimate: Floats
    most: Floats


class Ratios(NoiseModel):
    def summarise(self, blocks: pd.DataFrame, estimators: Sequence[str]) -> pd.DataFrame:
        metric = self.metric
        noise = np.array([metric.estimators[estimator] for estimator in estimators], dtype=str)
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

        score = _divide(numerator, denominator, np.where(numerator > 0, np.inf, 0.0))
        return pd.DataFrame(
            {
                "score": score,
                "numerator": numerator,
                "denominator": denominator,
                "blocks": count.astype(int),
                "share": share,
                "trials": whole / dispersion,
                "freedom": freedom,
                "unfinished": _divide(total(trees[UNFINISHED]), whole, 0.0),
                **judge_tails(blocks, count, score, denominator),
            }
        )

    def shares(self, estimates: pd.DataFrame, tail: float = TAIL) -> Shares:
        """Bounds that the true share passes with a chance of `tail` on each side."""
        share, trials, freedom, unfinished = (
            estimates[name].to_numpy(float) for name in ("share", "trials", "freedom", "unfinished")
        )
        # Korn and Graubard (1998): a spread that is itself estimated is worth fewer trials.
        distinct, position = np.unique(freedom, return_inverse=True)
        worth = np.nan_to_num((special.ndtri(tail) / special.stdtrit(distinct, tail)) ** 2)[
            position
        ]
        least = _clopper_pearson(share, trials * worth, tail, upper=False)
        # At worst every unfinished game was about to be lost, and at best they would have lasted.
        most = _clopper_pearson(
            np.minimum(share + unfinished, 1.0), trials * worth, tail, upper=True
        )
        least /= np.where(_is_withheld(estimates), LEAST_ROOM, 1.0)
        most *= estimates["room"].to_numpy(float)
        return Shares(
            least=np.minimum(least, share), estimate=share, most=np.clip(most, share, 1.0)
        )

    def intervals(self, estimates: pd.DataFrame, tail: float = TAIL) -> pd.DataFrame:
        bounds, score = self.shares(estimates, tail), estimates["score"].to_numpy(float)
        low = np.minimum(score_of(bounds.most, self.metric), score)
        high = np.maximum(score_of(bounds.least, self.metric), score)
        score = np.where(_is_withheld(estimates), np.nan, score)
        return pd.DataFrame({"score": score, "low": low, "high": high}, index=estimates.index)

    def differences(
        self, estimates: pd.DataFrame, reference: pd.DataFrame, tail: float = TAIL
    ) -> pd.DataFrame:
        ours, theirs = self.shares(estimates, tail), self.shares(reference, tail)
        difference = _plain_difference(estimates, reference)
        low = np.minimum(_least_difference(ours, theirs, self.metric), difference)
        high = np.maximum(-_least_difference(theirs, ours, self.metric), difference)
        difference[_is_withheld(estimates) | _is_withheld(reference)] = np.nan
        return pd.DataFrame(np.column_stack([difference, low, high]), estimates.index, DIFFERENCE)

    def ranked(self, estimates: pd.DataFrame) -> pd.DataFrame:
        """Infinite scores go by their lower bounds."""
        score, bound = estimates["score"].to_numpy(float), np.zeros(len(estimates))
        if (unbounded := np.isinf(score)).any():
            bound[unbounded] = self.intervals(estimates[unbounded])["low"]
        return estimates.iloc[np.lexsort((-self.sign * bound, -self.sign * score))]

    def champion(self, estimates: pd.DataFrame, tail: float) -> int:
        """The one with the best guaranteed score."""
        bounds = self.shares(estimates, tail)
        return int(np.argmin(bounds.most) if self.sign > 0 else np.argmax(bounds.least))

    def outcomes(self, estimates: pd.DataFrame) -> Floats:
        return logarithm(estimates["numerator"]) - logarithm(estimates["denominator"])

    def losses(self, numerators: Floats, denominators: Floats) -> Floats:
        parts, wholes = _parts_and_wholes(numerators, denominators, self.metric)
        return self.sign * np.where(wholes == 0, 1.0, parts / wholes)

    def scores_of(self, outcomes: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return np.exp(outcomes)

    def spread(self, response: pd.DataFrame) -> float:
        """Less the noise that `low` and `high` show."""
        response = response.dropna(subset="score")
        scores = response["score"].to_numpy(float)
        seen = scores[np.isfinite(scores) & (scores > 0)]
        if len(scores) < 2 or len(seen) == 0:
            return 0.0
        logs = np.log(response[["score", "low", "high"]].clip(seen.min() / 2, seen.max() * 2))
        score, low, high = np.asarray(logs).T
        noise = ((high - low) / (2 * special.ndtri(TAIL))) ** 2
        return max(float(score.var(ddof=1) - noise.mean()), 0.0)

    def gap_and_margin(self, pair: pd.DataFrame) -> tuple[float, float]:
        """In shares, which are finite."""
        lesser, greater = sorted(
            map(self.shares, (pair[:1], pair[1:])), key=lambda row: row.estimate[0]
        )
        margin = np.hypot(lesser.most - lesser.estimate, greater.estimate - greater.least)
        return (greater.estimate - lesser.estimate).item(), margin.item()

    def resolution(self, pair: pd.DataFrame) -> float:
        table = self.intervals(pair)
        margins = (table["high"] - table["low"]) / 2 / table["score"].abs()
        with np.errstate(all="ignore"):
            gap, margin = abs(np.diff(np.log(table["score"].abs())).item()), np.hypot(*margins)
        return float(margin / max(np.log1p(_WORTH_PROVING), _OF_A_GAP * (gap - margin / 2)))


class Exact(Ratios):
    """Every block is the same, so one gives the score without error."""

    def intervals(self, estimates: pd.DataFrame, tail: float = TAIL) -> pd.DataFrame:
        return pd.DataFrame(dict.fromkeys(("score", "low", "high"), estimates["score"]))

    def differences(
        self, estimates: pd.DataFrame, reference: pd.DataFrame, tail: float = TAIL
    ) -> pd.DataFrame:
        difference = _plain_difference(estimates, reference)
        return pd.DataFrame(dict.fromkeys(DIFFERENCE, difference), index=estimates.index)

    def growth_to_settle(self, pair: pd.DataFrame, tail: float = TAIL) -> float:
        return np.inf


def score_of(share: Floats, metric: Metric) -> Floats:
    lowest, highest = metric.bounds
    if np.isfinite(highest):
        return highest - share * (highest - lowest)
    return lowest + _divide(1 - share, share, np.inf)


def logarithm(sums: pd.Series) -> Floats:
    """A sum of 0 counts as half the least that was seen. So players that never lose come first,
    and players that never score are still told apart by how often they lose."""
    values = sums.to_numpy(float)
    if not (values > 0).any():
        return np.zeros_like(values)
    return np.asarray(np.log(np.maximum(values, values[values > 0].min() / 2)))


def _is_withheld(estimates: pd.DataFrame) -> NDArray[np.bool_]:
    """Such a score still orders candidates and guides optimisers, but only its bounds are shown."""
    return estimates["heavy_tail"].to_numpy(bool)


def _plain_difference(estimates: pd.DataFrame, reference: pd.DataFrame) -> Floats:
    score, other = estimates["score"].to_numpy(float), reference["score"].to_numpy(float)
    with np.errstate(invalid="ignore"):
        return np.where(score == other, 0.0, score - other)  # as two infinite scores do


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
    clumped = special.chdtrc(np.maximum(freedom, 1), excess * freedom) < ERROR_RATE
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
        return np.asarray(np.nan_to_num(special.betainccinv(hits + 1, misses, tail), nan=1.0))
    return np.asarray(np.nan_to_num(special.betaincinv(hits, misses + 1, tail), nan=0.0))


def _divide(dividend: ArrayLike, divisor: Floats, otherwise: ArrayLike) -> Floats:
    with np.errstate(all="ignore"):
        return np.where(divisor > 0, np.divide(dividend, divisor), otherwise)
