"""Makes the losses of samples fit for least squares, whatever their scale, tails and luck."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from experiments.search.axes import Floats

_SOFTNESS = 3.2  # the bend, in distances from a good sample to a middling one
_GOOD_SIDE = 2.0  # times as far off, since that is where a search is going
_FAILED = 0.5  # beyond a bad sample
_PROGRESS = 4.0  # times the variance that chance alone puts between groups, which is not yet luck


class Groups:
    """The samples of a group play the same seeds, and so may share their luck.

    If they do, only their differences count. If not, their level is worth a tenth of the calls. It
    is a random effect, taken out by the partial centring of Fuller and Battese (1973).
    """

    def __init__(self, numbers: NDArray[np.intp], losses: Floats, recent: int) -> None:
        """The last `recent` samples show how much is shared."""
        _, self._of = np.unique(numbers, return_inverse=True)
        order, sizes = np.lexsort((losses, self._of)), np.bincount(self._of)
        starts = sizes.cumsum() - sizes
        sound = np.bincount(self._of, ~np.isnan(losses)).astype(int)  # failures are sorted last
        middles = starts + np.array([np.maximum(sound - 1, 0) // 2, sound // 2])
        self._medians = losses[order][middles].mean(axis=0)

        self._shared = 0.0
        telling = np.flatnonzero(sound > 2)
        telling = telling[telling >= min(self._of[-recent:].min(), *telling[-8:][:1], len(sizes))]
        if len(telling) > 1:
            offsets = (losses - self._medians[self._of])[np.isin(self._of, telling)]
            within = np.nanmedian(np.abs(offsets)) ** 2 * np.pi / 2 / sound[telling].mean()
            between = np.median(np.abs(np.diff(self._medians[telling]))) ** 2 / 2
            if between > _PROGRESS * within:
                self._shared = 1 - np.sqrt(_PROGRESS * within / between)

    def levelled(self, losses: Floats) -> Floats:
        """Luck that dwarfs all else must go before anything is bent."""
        return np.asarray(losses - self._shared**2 * self._medians[self._of])

    def without_luck(self, columns: Floats, weights: Floats) -> Floats:
        if not self._shared:
            return columns
        shares = weights / np.bincount(self._of, weights)[self._of]
        means = sparse.csr_array((shares, (self._of, np.arange(len(shares))))) @ columns
        return np.asarray(columns - self._shared * np.asarray(means)[self._of])


def softened(losses: Floats, recent: int) -> Floats:
    """Linear among the `recent` samples, and logarithmic far from them. A failure (NaN) is bad.

    So a huge penalty cannot blind a model to all else.
    """
    if not len(sound := losses[~np.isnan(losses)][-recent:]):
        return np.zeros(len(losses))
    good, middling = np.quantile(sound, [0.1, 0.5])
    gaps = np.abs(sound[sound != good] - good)  # most may tie, as where losses are rare
    scale = _SOFTNESS * (middling - good or (np.median(gaps) if len(gaps) else abs(good) or 1))
    bend = np.where(losses > good, 1.0, -_GOOD_SIDE)
    soft = bend * np.log1p((losses - good) / scale / bend)
    bad = np.quantile(soft[~np.isnan(soft)][-recent:], 0.9)
    return np.asarray(np.nan_to_num(soft, nan=bad + _FAILED))
