"""Where a loss betters the score, a candidate must not win by losing."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats

from experiments.core.problem import Metric
from experiments.stats.noise import TAIL

FAR_MORE_OFTEN = 2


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
