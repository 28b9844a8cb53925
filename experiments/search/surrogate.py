"""A smooth model of noisy fitness, in which each sample's neighbours correct its luck."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist

from experiments.search.axes import Floats

_LENGTHS = np.array([0.25, 0.7, 2.0])  # over which fitness bends, in mean distances between points
_NOISES = np.geomspace(1e-4, 3, 12)[:, np.newaxis]  # variances, as multiples of the fitness's own
_SHARED_LUCK = 10.0  # the same, of what a generation's seeds add to all of its samples
_FENCE = 5  # typical deviations, beyond which a sample is an outlier


class Surrogate:
    """A Gaussian process, with the likeliest of a few lengths and noises.

    See Rasmussen and Williams (2006), chapters 2 and 5.
    """

    def __init__(self, generations: Sequence[tuple[Floats, Floats]]) -> None:
        """Each generation is its points, and their fitness."""
        self._points = np.concatenate([points for points, _ in generations])
        fitness = _without_outliers(np.concatenate([y - np.median(y) for _, y in generations]))
        number = np.repeat(range(len(generations)), [len(each) for _, each in generations])
        luck = _SHARED_LUCK * np.equal.outer(number, number)
        distances = cdist(self._points, self._points)

        fits = []
        for length in _LENGTHS * (distances.mean() or 1):
            # In the eigenvectors' basis the samples are independent, whatever the noise.
            variances, basis = np.linalg.eigh(_matern(distances / length) + luck)
            variances, parts = variances + _NOISES, fitness @ basis
            with np.errstate(divide="ignore"):  # all may have scored alike
                scale = np.log((parts**2 / variances).sum(axis=1))
            misfits = len(fitness) * scale + np.log(variances).sum(axis=1)
            fits.append((misfits.min(), length, basis @ (parts / variances[misfits.argmin()])))
        _, self._length, self._weights = min(fits, key=lambda fit: fit[0])

    def predict(self, points: Floats) -> Floats:
        return np.asarray(_matern(cdist(points, self._points) / self._length) @ self._weights)


def _without_outliers(deviations: Floats) -> Floats:
    """Or a huge penalty for bad weights would leave the model blind to all else."""
    sizes = np.abs(deviations[deviations != 0])
    fence = _FENCE * np.median(sizes) if len(sizes) else 0
    return np.asarray(np.clip(deviations, -fence, fence))


def _matern(distances: Floats) -> Floats:
    """The correlation of Matérn's 5/2 kernel."""
    return np.asarray((1 + distances + distances**2 / 3) * np.exp(-distances))
