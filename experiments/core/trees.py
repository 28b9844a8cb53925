"""What a block with `Noise.FLOW` says of its trees: the independent parts of its weighted count."""

import math

import numpy as np
from numpy.typing import NDArray

VARIANCE = "loss_variance"  # of the block's denominator, for its numerator
UNFINISHED = "unfinished"  # the weight that was still in play when the block's time ran out
HEAVIEST = [f"heaviest_{place}" for place in range(1, 9)]  # the largest denominators of trees


def tree_sums(
    numerators: NDArray[np.float64], denominators: NDArray[np.float64], unfinished: float
) -> dict[str, float]:
    """Those columns, from the sums of each tree."""
    whole = total(numerators)
    residuals = denominators - numerators * (total(denominators) / whole if whole else 0.0)
    heaviest = np.sort(np.append(denominators[denominators > 0], np.zeros(len(HEAVIEST))))[::-1]
    return {
        VARIANCE: total(residuals * residuals),
        UNFINISHED: unfinished,
        **dict(zip(HEAVIEST, heaviest.tolist(), strict=False)),
    }


def total(values: NDArray[np.float64]) -> float:
    """Not numpy's sum, which adds in an order that depends on the processor."""
    return math.fsum(values[values != 0].tolist())
