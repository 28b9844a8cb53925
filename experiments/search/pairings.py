"""The search of `auto` in a match: a cloud whose samples play each other, two by two."""

from collections import deque
from collections.abc import Callable, Sequence

import numpy as np

from experiments.search.axes import Axis, Floats
from experiments.search.cloud import Cloud
from experiments.search.parabolas import Parabolas, variance_of

_REMEMBERED = 20  # generations, which hold nearly all the games


class Pairings(Cloud):
    """Of the samples that it is asked for, each two in a row are to meet."""

    def __init__(
        self, axes: Sequence[Axis], seed: int, allows: Callable[[Floats], bool] | None = None
    ) -> None:
        super().__init__(axes, seed, allows)
        self._gaussian: Parabolas = Parabolas(self._space)
        self._told = deque[list[Floats]](maxlen=_REMEMBERED)

    def tell_matches(self, sides: Floats, leads: Floats, pairs: Floats) -> None:
        """For each pairing its two samples, the first's share of points less a half, and its pairs.

        The lead is NaN if both have failed, which shows only that the cloud is too wide.
        """
        self.best_sample = self.recommend()  # to fall back on
        self._work += max(pairs.sum(), 1)
        points = self._space.points(sides[..., : self._size].reshape(-1, self._size))
        marks = self._choices.marks(np.concatenate(sides[..., self._size :]))
        told = [points.reshape(len(sides), 2, -1), marks[::2] - marks[1::2], np.nan_to_num(leads)]
        self._told.append([*told, pairs * ~np.isnan(leads), np.full(len(sides), self._work)])
        share_failed = np.isnan(leads).mean()

        points, contrasts, leads, pairs, ages = map(np.concatenate, zip(*self._told, strict=True))
        ages /= self._work
        precisions = pairs * ages / variance_of(leads, pairs, ages)
        explained = self._choices.learn_from_contrasts(contrasts, -leads, precisions)
        self._gaussian.follow(points, leads + explained, pairs, ages)
        self._gaussian.narrow(1 - share_failed / 2)
        if self._allows:
            self._gaussian.centre, _ = self._nearest_allowed(self._gaussian.centre)
