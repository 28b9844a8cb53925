"""Tells when a few trees carry so much of a weighted count that heavier ones may be missing."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from experiments.core.trees import HEAVIEST

_FEWEST_BLOCKS = 4
_FEWEST_TREES = 16  # with a loss; fewer show that the games seldom climbed that far
_FINITE_VARIANCE = 0.5  # a Pareto tail has none from this index on
_STANDARD_ERRORS = 3.5  # of that index, for a tail that looks heavier in few blocks than it is
_USABLE_INDEX = 0.7  # up to here a mean is reliable in practice (Vehtari et al., 2024)
# An outlier is a tree with this share of all the loss, and more than so many average blocks.
_OUTLIER_SHARE, _OUTLIER_BLOCKS = 0.05, 4


def heavy_tails(
    blocks: pd.DataFrame, counts: NDArray[np.float64], losses: NDArray[np.float64]
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """For each `blocks.request`, the Pareto index of its trees, and whether its tail is heavy.

    `counts` are the requests' numbers of blocks, and `losses` their denominators. The index is
    Hill's (1975): the mean logarithm of the heaviest trees over the next. It is NaN without trees.
    """
    weights = blocks.reindex(columns=HEAVIEST).to_numpy(float).ravel()
    request = blocks["request"].to_numpy(np.intp).repeat(len(HEAVIEST))
    weights, request = weights[weights > 0], request[weights > 0]
    order = np.lexsort((-weights, request))
    weights, request = np.append(weights[order], np.nan), request[order]
    known = np.bincount(request, minlength=len(counts))
    first = known.cumsum() - known

    used = np.minimum(3 * np.sqrt(counts) + 10, known / 2).astype(np.intp)
    used[counts < _FEWEST_BLOCKS] = 0
    logs = np.append(0.0, np.log(weights).cumsum())
    with np.errstate(all="ignore"):
        index = (logs[first + used] - logs[first]) / used - np.log(weights[first + used])
        limit = np.maximum(_FINITE_VARIANCE * (1 + _STANDARD_ERRORS / np.sqrt(used)), _USABLE_INDEX)
        outlier = weights[first] / losses > np.maximum(_OUTLIER_SHARE, _OUTLIER_BLOCKS / counts)
    judged = (counts >= _FEWEST_BLOCKS) & (known > 0)
    return index, judged & ((index > limit) | outlier | (known < _FEWEST_TREES))
