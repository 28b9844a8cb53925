"""A smooth model of a few noisy losses, in which each sample's neighbours correct its luck."""

import numpy as np

from experiments.search.axes import Floats

_LENGTHS = np.array([0.25, 0.7, 2.0])  # over which losses bend, in mean distances between points
_NOISES = np.geomspace(1e-4, 3, 12)[:, np.newaxis]  # variances, as multiples of the losses' own
_LEVEL = 10.0  # the same, of what all have in common


class Surrogate:
    """A Gaussian process, with the likeliest of a few lengths and noises.

    See Rasmussen and Williams (2006), chapters 2 and 5.
    """

    def __init__(self, points: Floats, losses: Floats) -> None:
        self._points, losses = points, losses - np.median(losses)
        distances, fits = _distances(points, points), []
        for length in _LENGTHS * (distances.mean() or 1):
            # In the eigenvectors' basis the samples are independent, whatever the noise.
            variances, basis = np.linalg.eigh(_matern(distances / length) + _LEVEL)
            variances, parts = variances + _NOISES, losses @ basis
            with np.errstate(divide="ignore"):  # all may have scored alike
                scale = np.log((parts**2 / variances).sum(axis=1))
            misfits = len(losses) * scale + np.log(variances).sum(axis=1)
            fits.append((misfits.min(), length, basis @ (parts / variances[misfits.argmin()])))
        _, self._length, self._weights = min(fits, key=lambda fit: fit[0])

    def predict(self, points: Floats) -> Floats:
        return np.asarray(_matern(_distances(points, self._points) / self._length) @ self._weights)


def _distances(ours: Floats, theirs: Floats) -> Floats:
    squares = (ours**2).sum(axis=1, keepdims=True) + (theirs**2).sum(axis=1) - 2 * ours @ theirs.T
    return np.asarray(np.sqrt(np.maximum(squares, 0)))


def _matern(distances: Floats) -> Floats:
    """The correlation of Matérn's 5/2 kernel."""
    return np.asarray((1 + distances + distances**2 / 3) * np.exp(-distances))
