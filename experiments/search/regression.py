"""From what a critic says of moves to better weights, by least squares.

A *gap* is how far a move's equity is behind the best move's, and its *slopes* are how the gap
changes along each axis of the search.
"""

import math
from typing import NamedTuple

import numpy as np

from experiments.core.problem import Arrays
from experiments.search.axes import Floats

HUGE = 1e30  # an equity this large stands for infinity, and would overflow a sum of squares

_RIDGE, _RELATIVE_RIDGE = 1e-5, 1e-4  # they hold the directions that change no decision
# A weight that bears on this many calls goes half of its way, and one on fewer hardly moves. By
# chance alone, the price of a deep shaft could otherwise fall until the player digs them.
_FEW_CALLS = 20
_ANCHOR = 0.003  # holds the scale of the equities, which changes no decision
_LEAST_RISK_A_GAP = 0.1  # for a poor player it may seem to be nothing, or less
_MOST_CHANGE = 0.4  # of the close gaps in a round, as a root mean square, in mean gaps
_RATE = 0.8  # of Newton's step
_SOFTNESS = 0.1  # of a choice among moves, in spreads of their equities
_MOST_REGRET = 3.0
_MOST_STEPS = 2.0  # along any axis in a round, since the slopes hold only nearby


class Slope(NamedTuple):
    """Of the log risk, for each position."""

    descent: Floats
    curvature: Floats
    stretch: Floats  # the slopes of a mere change of scale
    change: Floats  # the mean square of what a move does to the close gaps, as a quadratic form
    calls: Floats  # how many each weight bears on, in effect


def slope_at(calls: Arrays, positions: int) -> Slope:
    """Weights decide only where a gap is near 0. There a move is right if its risk is the lower.

    So each level regresses the risks on the slopes. `calls` has the columns of `CloseCalls`.
    """
    size = calls["slopes"].shape[1]
    descent, stretch = np.zeros((2, size))
    curvature, change = np.zeros((2, size, size))
    sound = (abs(calls["slopes"]) < HUGE).all(axis=1)
    for level in np.unique(calls["levels"][sound]):
        rows = sound & (calls["levels"] == level)
        gaps, slopes, nearness = (calls[name][rows] for name in ("gaps", "slopes", "nearness"))
        # Positions come up as often as their risk is high. This is then the difference of the two
        # risks, as a share of their mean.
        risks = 2 * np.tanh(calls["risks"][rows] / 2)
        per_gap = nearness * gaps / ((nearness * gaps) @ gaps or 1)
        scaling, risk_a_gap = per_gap @ slopes, max(per_gap @ risks, _LEAST_RISK_A_GAP)
        slopes = slopes - np.outer(gaps, scaling)
        squares = (slopes.T * nearness) @ slopes
        descent += 2 * (nearness * risks) @ slopes / positions
        curvature += 2 * risk_a_gap * squares / positions
        stretch += scaling * rows.sum() / sound.sum()
        change += squares / calls["nearness"].sum()
    sizes = calls["slopes"][sound] ** 2
    counts = sizes.sum(axis=0) ** 2 / (sizes**2).sum(axis=0).clip(1e-300)
    return Slope(descent, curvature, stretch, change, counts.clip(1))


def newton_step(slope: Slope, low: Floats, high: Floats) -> Floats:
    """The best step within those bounds. Weights offset each other, so none is cut short alone."""
    from scipy import linalg, optimize  # which checking a config need not wait for

    curvature = slope.curvature + _ANCHOR * np.outer(slope.stretch, slope.stretch)
    doubt = _RELATIVE_RIDGE + (_FEW_CALLS / slope.calls) ** 2
    curvature += np.diag(_RIDGE + doubt * curvature.diagonal())
    root = linalg.cholesky(curvature)
    target = linalg.solve_triangular(root, _RATE * slope.descent, trans="T")
    bounds = np.maximum(low, -_MOST_STEPS), np.minimum(high, _MOST_STEPS)
    step: Floats = optimize.lsq_linear(root, target, bounds, "bvls").x
    return step / max(math.sqrt(abs(step @ slope.change @ step)) / _MOST_CHANGE, 1)


def imitation(terms: Floats, values: Floats, start: Floats) -> Floats:
    """The factors of the `terms` which, added to the `start`, rank moves most like `values`.

    All have a row for each position and a column for each move. The better moves weigh more.
    """
    gaps = values - values.min(axis=1, keepdims=True)
    weights = (1 + gaps / (np.median(gaps) or 1)) ** -2
    shares = weights / weights.sum(axis=1, keepdims=True)

    def centred(each: Floats) -> Floats:
        means = np.einsum("pm,pm...->p...", shares, each)[:, np.newaxis]
        return np.einsum("pm,pm...->pm...", np.sqrt(weights), each - means)  # type: ignore[no-any-return]

    design = centred(terms).reshape(-1, terms.shape[-1])
    sizes = np.linalg.norm(design, axis=0).clip(1e-300)
    factors = np.linalg.lstsq(design / sizes, centred(values - start).ravel(), rcond=1e-3)[0]
    return np.asarray(factors / sizes)


def least_regret(risks: Floats, terms: Floats, start: Floats) -> tuple[float, Floats]:
    """The least that any sum of the `terms` leaves, and that sum, as found from near `start`.

    A soft choice among the moves gives the regret a slope.
    """
    from scipy import optimize, special

    costs = np.expm1(np.minimum(risks - risks.min(axis=1, keepdims=True), _MOST_REGRET))
    centred = (terms - terms.mean(axis=1, keepdims=True)).reshape(-1, terms.shape[-1])
    axes, sizes, _ = np.linalg.svd(centred / np.linalg.norm(centred, axis=0).clip(1e-300), False)
    axes = axes[:, sizes > 1e-4] * math.sqrt(len(axes))

    def objective(point: Floats) -> tuple[float, Floats]:
        unit = point / (length := np.linalg.norm(point))  # so that mere growth gains nothing
        chances = special.softmax((axes @ unit).reshape(risks.shape) / -_SOFTNESS, axis=1)
        expected = (chances * costs).sum(axis=1, keepdims=True)
        slope = (chances * (expected - costs)).ravel() @ axes / _SOFTNESS / len(risks)
        return float(expected.mean()), (slope - unit * (unit @ slope)) / length

    first = start.ravel() @ axes
    if not first.any():
        return float(costs.mean()), start
    first /= np.linalg.norm(first)
    found = optimize.minimize(
        objective, first, jac=True, method="L-BFGS-B", options={"maxiter": 25}
    )
    return float(found.fun), (axes @ found.x).reshape(risks.shape)


def regret(risks: Floats, equities: Floats) -> float:
    """What the moves that the equities choose add to the least log risk. Ties count alike."""
    chosen = equities == equities.min(axis=1, keepdims=True)
    return float(np.mean(risks.mean(axis=1, where=chosen) - risks.min(axis=1)))
