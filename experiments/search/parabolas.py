"""Where `auto` draws the sides of its matches, and how their results move that.

A game tells so little that only a parabola along each axis can be known. Its slope comes from the
gap between the two sides, as in SPSA, and its curvature from how that slope varies with the place
of the pairing. Each axis is kept just so wide that its curvature shows through the noise.

The constants without a reason of their own were fitted to the engines of `benchmarks.matches`.
"""

import numpy as np
from numpy.random import Generator

from experiments.search.axes import Floats
from experiments.search.gaussian import Gaussian
from experiments.search.space import Space

_FIRST_WIDTH, _MOST_WIDTH = 0.275, 0.375  # of a range
_OPEN, _AS_IF = 20, 4  # a range of more steps than the first counts as one of the second
_OF_THE_WAY = 0.5  # of the distance from the start, which a width may reach all the same
_LEAST_WIDTH = 0.5  # of a whole number, so that the sides differ
_SCATTER = 0.3  # of a pairing's middle, in widths
_REACH, _EDGE = 3.3, 16  # the widths up to which a side counts, and how sharply that ends
_AGEING = 5
_USUAL_VARIANCE = 0.05
_SIGNAL = 1.25  # the curvature that is wanted, in standard errors of the slope
_ALIKE = 0.7  # the variance of the axes' curvatures, over the square of their mean
_FLATTEST, _CAUTION, _STRIDE = 0.5, 2.5, 0.8  # they limit a move
_PACE, _WIDENING, _STEEPEST = 0.07, 0.037, 7.0  # and these a change of width


class Parabolas(Gaussian):
    """Its `shape` is diagonal, and a side lies about one width from the centre on every axis."""

    def __init__(self, space: Space) -> None:
        super().__init__(space)
        self._ranges = np.where(self._spans > _OPEN, _AS_IF, self._spans)
        self._resize(_FIRST_WIDTH * self._ranges)

    @property
    def mean(self) -> Floats:
        """The centre already rests on all the games."""
        return self.centre

    def draw(self, count: int, random: Generator) -> Floats:
        """The two sides of each pairing follow each other."""
        size = (count // 2, 1, len(self.centre))
        middles, signs = random.uniform(-_SCATTER, _SCATTER, size), random.choice([-1, 1], size)
        places = np.concatenate([middles + signs, middles - signs], axis=1)
        return self._space.clip(self.centre + places.reshape(count, -1) * self._widths)

    def follow(self, sides: Floats, leads: Floats, pairs: Floats, ages: Floats) -> None:
        """A Newton step on each axis, from pairings whose first side had such `leads` in points.

        `sides` has their points, by pairing and side. `ages` rise to 1 for the latest.
        """
        first, second = ((sides - self.centre) / self._widths).swapaxes(0, 1)
        middles, gaps = (first + second) / 2, first - second
        # What lies far off may be beyond a cliff, and says nothing of the slope here.
        nearness = 1 / (1 + (np.maximum(abs(first), abs(second)) / _REACH) ** _EDGE)
        counts = (pairs * ages**_AGEING)[:, np.newaxis] * nearness
        variance = variance_of(leads, pairs, ages)

        weights, pulls = counts * gaps**2, counts * gaps * leads[:, np.newaxis]
        known = weights.sum(axis=0) + 1e-9
        middle = (weights * middles).sum(axis=0) / known
        spread = (weights * (middles - middle) ** 2).sum(axis=0) + 1e-9
        bends = -(pulls * (middles - middle)).sum(axis=0) / spread
        wanted = 2 * _SIGNAL * np.sqrt(variance / known)
        curvatures, doubts = _pooled(bends, variance / spread, wanted)

        damped = np.maximum(curvatures, _FLATTEST * wanted) + _CAUTION * doubts
        step = np.clip(middle + pulls.sum(axis=0) / known / damped, -_STRIDE, _STRIDE)
        self.centre = self._space.clip(self.centre + step * self._widths)
        excess = np.clip(curvatures / wanted, np.exp(-_WIDENING / _PACE), _STEEPEST)
        self._resize(self._widths * excess**-_PACE)

    def narrow(self, share: float) -> None:
        self._resize(self._widths * share)

    def _resize(self, widths: Floats) -> None:
        most = np.maximum(_MOST_WIDTH * self._ranges, _OF_THE_WAY * abs(self.centre))
        widths = np.minimum(widths, most)
        self._widths = np.maximum(widths, _LEAST_WIDTH * self._space.grains(self.centre) + 1e-9)
        self.shape = np.diag(self._widths)


def variance_of(leads: Floats, pairs: Floats, ages: Floats) -> float:
    """Of one pair's score, with a usual one thrown in, lest it be 0."""
    return float((ages @ (pairs * leads**2) + _USUAL_VARIANCE) / (ages.sum() + 1))


def _pooled(bends: Floats, noise: Floats, wanted: Floats) -> tuple[Floats, Floats]:
    """Noisy curvatures drawn towards their mean, unless they stand out, and their doubts."""
    usual = np.average(bends, weights=1 / noise)
    prior = _ALIKE * np.maximum(wanted, usual) ** 2
    prior *= 1 + np.maximum((bends - usual) ** 2 / (noise + prior) - 2, 0)
    trust = prior / (prior + noise)
    return usual + trust * (bends - usual), np.sqrt(trust * noise)
