"""Keeps a cloud within limits on other scores, which are as noisy as its losses.

A penalty on each sample's own excess would punish noise, and so keep far inside. The penalty is
therefore on what a model of the excess expects.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from experiments.search.axes import Floats
from experiments.search.quadratic import Quadratic

# No limit's multiplier is above 1 when losses and excess both have a spread of 1. A penalty must be
# over twice as steep, or a cloud would straddle the limit.
_STEEPNESS = 3.0
# Standard errors of a mean of all the work. So far inside, a confirmation can show that it is.
_MARGIN = 12.0
_MOST_SHARE = 1 / 200  # since even the shortest search has a whole confirmation
_FEWEST_REPEATS = 3


def penalty(
    excess: Floats,
    fit: Callable[[Floats], Quadratic],
    weights: Floats,
    repeats: NDArray[np.intp],
    share: float,
) -> Floats:
    """For each sample, in spreads of the losses. One that failed has no excess, and no penalty.

    The sample after each of the `repeats` is the same again. The latest did a `share` of all work.
    """
    if not (sound := np.isfinite(excess)).any():
        return np.zeros(len(excess))
    excess = np.where(sound, excess, np.average(excess[sound], weights=weights[sound]))
    residuals = excess - fit(excess).fitted
    noise = variance = np.average(residuals**2, weights=weights)
    if len(repeats) >= _FEWEST_REPEATS:
        gaps = excess[repeats] - excess[repeats + 1]
        noise = min(noise, np.average(gaps**2, weights=weights[repeats]) / 2)
    expected = excess - residuals * noise / (variance or 1)
    beyond = np.maximum(expected + _MARGIN * np.sqrt(noise * min(share, _MOST_SHARE)), 0)
    spread = np.sqrt(np.cov(expected, aweights=weights, ddof=0))
    return np.asarray(_STEEPNESS * sound * beyond / (spread or 1))
