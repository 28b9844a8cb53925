"""Tells when splitting has seen too little of a player's losses to estimate them, and bounds them.

A run that misses the heaviest trees looks both too good and too steady, so a score must earn its
estimate. The constants were chosen on pools of real blocks. The check `tails` of
benchmarks/calibration tries them on others.
"""

import numpy as np
import pandas as pd

from experiments.core.trees import HEAVIEST, UNFINISHED, VARIANCE
from experiments.stats.noise import FEWEST_BLOCKS, Floats

# The rarer a loss, the more levels splitting climbs, and the more ways up it can overlook. So the
# effective number of trees that an estimate takes grows with the cube root of the score.
_TREES_FOR_A_MILLION = 15
_FEWEST_TREES, _ENOUGH_TREES = 16, 400
_FINITE_VARIANCE = 0.5  # a Pareto tail has none from this index on
_STANDARD_ERRORS = 3.5  # of that index, for a tail that looks heavier in few blocks than it is
_USABLE_INDEX = 0.7  # up to here a mean is reliable in practice (Vehtari et al., 2024)
# An outlier is a tree that lost more than so many average blocks, kept within these shares of all.
_OUTLIER_BLOCKS, _OUTLIER_SHARES = 4, (0.05, 0.3)
_MUCH_UNFINISHED = 0.05  # as a share of the lost weight
LEAST_ROOM = 2.0
_DOUBT = 1 / 6  # see `_room`


def judge_tails(
    blocks: pd.DataFrame, counts: Floats, scores: Floats, losses: Floats
) -> dict[str, Floats]:
    """Columns for each `blocks.request`, given its number of blocks, score and lost weight.

    `heavy_tail` is whether the score gets no estimate, and `room` is how many times its losses
    may then exceed what its interval says. Blocks without trees are never doubted.
    """
    request = blocks["request"].to_numpy(np.intp)
    sums = blocks.reindex(columns=[VARIANCE, UNFINISHED]).fillna(0.0)
    variance, unfinished = (np.bincount(request, sums[name], len(counts)) for name in sums)
    known, heaviest, index, used = _heaviest_trees(blocks, counts)
    with np.errstate(all="ignore"):
        needed = np.clip(_TREES_FOR_A_MILLION * np.cbrt(scores / 1e6), _FEWEST_TREES, _ENOUGH_TREES)
        # Kish's effective number, without the heaviest tree: to have met one is no fault.
        trees = (losses - heaviest) ** 2 / (variance - heaviest**2)
        short = ~(trees >= needed * np.maximum(FEWEST_BLOCKS / counts, 1))
        limit = np.maximum(_FINITE_VARIANCE * (1 + _STANDARD_ERRORS / np.sqrt(used)), _USABLE_INDEX)
        outlier = heaviest / losses > np.clip(_OUTLIER_BLOCKS / counts, *_OUTLIER_SHARES)
        heavy = (known > 0) & (short | outlier | (index > limit))
        heavy |= unfinished > _MUCH_UNFINISHED * losses
        room = np.where(heavy, _room(losses, known), 1.0)
    return {"tail_index": index, "heavy_tail": heavy, "room": room}


def _room(losses: Floats, trees: Floats) -> Floats:
    """A part of the way, in logarithms, from the lost weight that was seen to one whole game.

    The whole way gives the bound of a count that lost nothing, which needs no faith in splitting.
    It is taken where a single tree lost anything. The room shrinks as a run gets longer.
    """
    doubt = np.maximum(1 / np.sqrt(trees), _DOUBT)
    return np.where(trees > 0, np.maximum(losses**-doubt, LEAST_ROOM), LEAST_ROOM)


def _heaviest_trees(blocks: pd.DataFrame, counts: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """How many trees with a loss are known, the heaviest, the Pareto index, and the trees in that.

    The index is Hill's (1975): the mean logarithm of the heaviest trees over the next.
    """
    weights = blocks.reindex(columns=HEAVIEST).to_numpy(float).ravel()
    request = blocks["request"].to_numpy(np.intp).repeat(len(HEAVIEST))
    weights, request = weights[weights > 0], request[weights > 0]
    order = np.lexsort((-weights, request))
    weights, request = np.append(weights[order], np.nan), request[order]
    known = np.bincount(request, minlength=len(counts))
    first = known.cumsum() - known

    used = np.minimum(3 * np.sqrt(counts) + 10, known / 2).astype(np.intp)
    logs = np.append(0.0, np.log(weights).cumsum())
    with np.errstate(all="ignore"):
        index = (logs[first + used] - logs[first]) / used - np.log(weights[first + used])
    return known.astype(float), weights[first], index, used
