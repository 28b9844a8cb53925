"""The statistics of pairs of games, from the five counts of their scores.

The sequential test is Michel Van den Bergh's generalised SPRT: it compares the likeliest
distributions of pairs that have the strengths of its two bounds.
"""

import math
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from experiments.core import formatting
from experiments.core.findings import Sprt
from experiments.core.pairs import OUTCOMES, PENTANOMIAL, REPLACED
from experiments.core.sections import LOGISTIC, NORMALIZED, SprtSettings
from experiments.stats.noise import TAIL, Floats, NoiseModel
from experiments.stats.samples import gaffke
from experiments.stats.shares import Ratios, Shares
from tetrisai.errors import InputError
from tetrisai.inputs import as_integer, describe

EVEN = "even"  # marks the blocks of a player against itself, whose score is known to be a half
TALLIES = [*PENTANOMIAL, *OUTCOMES]

_SCORES = np.linspace(0, 1, 5)
_EMPTY = 0.001  # what an empty cell counts as
_ELO = 800 / math.log(10)
_MOST_PAIRS = 10**12
_MOST_STEPS, _SETTLED, _ROUNDING = 200, 1e-12, 1e-15


class Pairs(Ratios):
    """The first releases' blocks have no pentanomial, and so go by their spread."""

    def summarise(self, blocks: pd.DataFrame, estimators: Sequence[str]) -> pd.DataFrame:
        table = super().summarise(blocks, estimators)
        columns = blocks.reindex(columns=[*TALLIES, REPLACED, EVEN]).to_numpy(float).T
        requests = blocks["request"].to_numpy(np.intp)
        *sums, replaced, even = (np.bincount(requests, each, len(table)) for each in columns)
        table = table.assign(**dict(zip(TALLIES, sums, strict=True)), **{EVEN: even > 0})
        table[REPLACED] = np.nan_to_num(replaced)
        table.loc[table[EVEN] | (sums[0] >= 0), "freedom"] = np.inf
        table.loc[table[EVEN], ["score", "share"]] = 0.5
        return table

    def shares(self, estimates: pd.DataFrame, tail: float = TAIL) -> Shares:
        usual, counts = super().shares(estimates, tail), estimates[PENTANOMIAL].to_numpy(float)
        ends = 1 - _interval(counts, tail, estimates[REPLACED].to_numpy(float))[::-1]
        ends = np.where(np.isnan(counts).any(axis=1), [usual.least, usual.most], ends)
        least, most = np.where(estimates[EVEN].to_numpy(float) > 0, 0.5, ends)
        return Shares(least, usual.estimate, most)

    resolution = NoiseModel.resolution


def sprt(
    counts: Iterable[int],
    bounds: tuple[float, float] = (0, 5),
    *,
    model: str = NORMALIZED,
    alpha: float = 0.05,
    beta: float = 0.05,
) -> Sprt:
    """The sequential test of a match, which may be asked again after every pair of games.

        test = experiments.sprt([372, 17511, 39320, 17934, 399], bounds=(0, 2))
        print(test, test.llr, test.decision, test.elo, test.nelo_low)

    Args:
        counts: The pairs in which the challenger took 0, ½, 1, 1½ and 2 points.
        bounds: The Elo under H0 and under H1.
        model: Whether that Elo is "normalized" or "logistic".
        alpha: The chance of accepting H1 where H0 holds.
        beta: The chance of accepting H0 where H1 holds.
    """
    settings = SprtSettings.parse({"bounds": bounds, "model": model, "alpha": alpha, "beta": beta})
    is_listed = isinstance(counts, Iterable) and not isinstance(counts, str | dict)
    if not is_listed or len(counts := [*map(as_integer, counts)]) != len(PENTANOMIAL):
        raise InputError(
            f"expected five counts of pairs, from 0 to 2 points, not {describe(counts)}"
        )
    if min(counts) < 0 or max(counts) > _MOST_PAIRS:
        raise InputError(f"expected counts from 0 to {_MOST_PAIRS:,}, not {counts}")
    return state_of(np.array(counts, float), settings)


def state_of(tallies: Floats, settings: SprtSettings) -> Sprt:
    """The test after so many pairs. The wins, draws and defeats may follow their five counts."""
    counts = tallies[np.newaxis, :5]
    share = np.average(_SCORES, weights=counts[0]) if counts.any() else 0.5
    shares = np.array([[share, *_interval(counts, TAIL).ravel()]])
    return Sprt(
        settings,
        tuple(map(round, counts[0])),
        tuple(map(round, tallies[5:])),
        log_likelihood_ratios(counts, settings).item(),
        *map(formatting.elo, shares[0]),
        *normalised(shares, counts)[0].tolist(),
    )


def normalised(shares: Floats, counts: Floats) -> Floats:
    """The normalised Elo of each row's shares: their lead in standard deviations of a game."""
    with np.errstate(divide="ignore", invalid="ignore"):
        _, variance = _moments(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))
        return np.where(shares == 0.5, 0.0, _ELO * (shares - 0.5) / np.sqrt(2 * variance))


def log_likelihood_ratios(counts: Floats, settings: SprtSettings) -> Floats:
    """Of the upper bound over the lower, for each row of counts."""
    likeliest = _with_elo if settings.model == LOGISTIC else _with_normalised_elo
    filled = np.maximum(counts, _EMPTY)
    seen = filled / filled.sum(axis=1, keepdims=True)
    lower, upper = (likeliest(seen, bound) for bound in settings.bounds)
    return np.asarray((counts * np.log(upper / lower)).sum(axis=1))


def _with_elo(seen: Floats, elo: float) -> Floats:
    return _tilted(seen, _SCORES - np.full((len(seen), 1), 1 / (1 + 10 ** (-elo / 400))))


def _with_normalised_elo(seen: Floats, elo: float) -> Floats:
    """The condition is not linear, so it is replaced by its tangent until that stays in place."""
    lead, likeliest = elo * math.sqrt(2) / _ELO, np.full_like(seen, 1 / 5)
    for _ in range(_MOST_STEPS):
        before, (mean, variance) = likeliest, _moments(likeliest)
        deviations = (variance + (_SCORES - mean) ** 2) / (2 * np.sqrt(variance))
        likeliest = _tilted(seen, _SCORES - 0.5 - lead * deviations)
        if np.abs(likeliest - before).max() < _SETTLED:
            break
    return likeliest


def _tilted(seen: Floats, values: Floats) -> Floats:
    """The likeliest distributions under which the `values` average 0, by Newton's method."""
    low, high = -1 / values.max(axis=1), -1 / values.min(axis=1)
    tilt = np.zeros(len(seen))
    for _ in range(_MOST_STEPS):
        ratios = values / (1 + tilt[:, np.newaxis] * values)
        mean = (seen * ratios).sum(axis=1)
        low, high = np.where(mean > 0, tilt, low), np.where(mean < 0, tilt, high)
        step = mean / (seen * ratios**2).sum(axis=1)
        is_settled = np.abs(step) < _ROUNDING * (np.abs(tilt) + 1)
        is_inside = is_settled | ((low < tilt + step) & (tilt + step < high))
        tilt = np.where(is_inside, tilt + step, (low + high) / 2)
        if is_settled.all():
            break
    return np.asarray(seen / (1 + tilt[:, np.newaxis] * values))


def _interval(counts: Floats, tail: float, unknown: Floats | int = 0) -> Floats:
    """Gaffke's, since a few pairs may well lack the rare outcomes. The rows are its two ends.

    An engine may fail just where it is losing, so it allows for any result of `unknown` pairs.
    """
    scores, ones = np.broadcast_to(_SCORES, counts.shape), np.ones(len(counts))
    won = np.outer(np.asarray(unknown), _SCORES == 1)
    ends = [gaffke(scores, ones, tail, each + won) for each in (counts[:, ::-1], counts)]
    return np.array([1 - ends[0], ends[1]])


def _moments(frequencies: Floats) -> tuple[Floats, Floats]:
    """Columns of means and of variances."""
    mean = (frequencies @ _SCORES)[:, np.newaxis]
    return mean, (frequencies * (_SCORES - mean) ** 2).sum(axis=1, keepdims=True)
