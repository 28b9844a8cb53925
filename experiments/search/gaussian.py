"""Where `auto` draws its numbers, and how a model of their losses moves that.

The constants without a reason of their own were fitted to the functions of the race of tuners.
"""

import numpy as np
from numpy.random import Generator
from scipy import special

from experiments.search.axes import Floats
from experiments.search.quadratic import Quadratic
from experiments.search.space import Space

_FIRST_WIDTH, _MOST_WIDTH = 0.175, 0.2  # of a range
_FIRST_STEPS, _MOST_STEPS = 1.1, 1.5  # the same in steps, for a range that is wide or open
_LEAST_WIDTH = 0.3  # of a whole number, so that its neighbours are still tried
_MIXED = 0.1  # the share of the mean curvature in each
_LEAST_BELIEF = 0.1  # in a slope that may well be noise
_SIGNAL, _FADING = 0.22, 0.25  # the curvature that is wanted, over the noise, after 100 samples
_DAMPING, _REACH = 0.75, 0.77  # of a move, and its greatest length in widths
_WIDENING, _NARROWING, _BRAKE, _PACE = 0.095, 0.65, 0.6, 0.27
_ROUGH_NARROWING, _ROUGH_PACE = 0.95, 0.3
_OPEN = 10  # steps: in a longer range, the optimum may be far away
_MOMENTUM, _STRAIGHT, _FEWEST_MOVES = 0.7, 0.78, 5
_AVERAGED = 0.25  # the share of the work, from the end backwards, whose moves make the mean
_SWEEPS = 16


class Gaussian:
    """A point of the space is `centre + place @ shape`, and a place is standard normal."""

    def __init__(self, space: Space) -> None:
        self._space, self._spans = space, space.high - space.low
        self.centre = self._path = np.zeros(space.dimensions)
        self.shape = np.diag(np.minimum(_FIRST_WIDTH * self._spans, _FIRST_STEPS))
        # Each move's work and aim. An aim may lie beyond a bound, so that a mean can reach that.
        self._moves = [(1.0, self.centre)]
        self._travelled = 0.0

    @property
    def mean(self) -> Floats:
        """The latest centres less their jitter."""
        batches, aims = map(np.array, zip(*self._moves, strict=True))
        is_late = batches.cumsum() > (1 - _AVERAGED) * batches.sum()
        return self.inside(np.average(aims, 0, batches * is_late)).ravel()

    def draw(self, count: int, random: Generator) -> Floats:
        """A Latin hypercube, which covers each axis evenly."""
        strata = random.random((count, len(self.centre))).argsort(axis=0)
        places = special.ndtri((strata + random.random(strata.shape)) / count)
        return self.inside(self.centre + places @ self.shape)

    def around(self, point: Floats, width: float, count: int, random: Generator) -> Floats:
        """Points with a share of its spread."""
        return self.inside(point + random.normal(0, width, (count, len(point))) @ self.shape)

    def places(self, points: Floats) -> Floats:
        return np.asarray(np.linalg.solve(self.shape.T, (points - self.centre).T).T)

    def inside(self, points: Floats) -> Floats:
        """The nearest within the bounds as its shape measures it, by Hildreth's method (1957).

        A plain clip would leave a thin valley.
        """
        points, space = np.array(points, ndmin=2), self._space
        covariance, pushes = self.shape.T @ self.shape, np.zeros_like(points)
        for _ in range(_SWEEPS):
            before, is_bound = pushes.copy(), (points != space.clip(points)) | (pushes != 0)
            for axis in np.flatnonzero(is_bound.any(axis=0)):
                free, along = points[:, axis] + pushes[:, axis], covariance[axis]
                push = free - np.minimum(np.maximum(free, space.low[axis]), space.high[axis])
                points -= np.outer(push - pushes[:, axis], along / along[axis])
                pushes[:, axis] = push
            if np.abs(pushes - before).max() <= 0.01 * np.abs(pushes).max():
                break
        return space.clip(points)

    def move(self, model: Quadratic, effort: float, batch: float, roughness: float) -> None:
        """A damped Newton step. Each axis then narrows until noise would drown its curvature.

        `batch` is the work since the last move, in which each sample had that `effort`.
        """
        curvatures, axes = np.linalg.eigh(model.hessian)
        curvatures = np.maximum(curvatures, 0)
        curvatures += _MIXED * ((usual := curvatures.mean()) - curvatures)
        # As James and Stein would, or noise alone would lead the centre off onto a plateau.
        belief = max(1 - model.slope_noise / (model.slope @ model.slope or 1), _LEAST_BELIEF)
        slope, shape = belief * model.slope @ axes, axes.T @ self.shape
        work = batch + sum(earlier for earlier, _ in self._moves)
        wanted = _SIGNAL * model.deviation * np.sqrt(effort) * (work / 100) ** -_FADING
        damping = _DAMPING * max(wanted, usual)
        while np.mean((slope / (curvatures + damping)) ** 2) > _REACH**2:
            damping *= 1.2
        aim = self.centre - slope / (curvatures + damping) @ shape
        self._moves.append((batch, aim))
        before, self.centre = self.centre, self.inside(aim).ravel()

        pace = (batch / 2 / len(aim)) ** _PACE
        widening = min(_WIDENING * pace, 0.5)
        enough = max(wanted / widening, usual / (_NARROWING * pace), _BRAKE * damping)
        # What is rough and not noisy has hollows that only a narrower cloud can enter.
        rough = _ROUGH_NARROWING * roughness * min(batch / 10 / len(aim), 100) ** _ROUGH_PACE
        # But without noise any misfit is rough, and a good fit must keep room along its valleys.
        rough *= model.misfit * np.minimum(curvatures / (usual or 1), 1) ** (1 - model.misfit) ** 2
        shape /= np.sqrt((1 - widening + curvatures / enough) * np.exp(rough))[:, np.newaxis]
        self.shape = self._bounded(np.vstack([shape, self._stretch(self.centre - before)]))

    def _stretch(self, step: Floats) -> Floats:
        """An axis to add along the latest steps, if they go straight on through an open range."""
        step = step * (self._spans > _OPEN)
        self._path = _MOMENTUM * self._path + step
        path, own = np.linalg.norm(self.places(self.centre + np.array([self._path, step])), axis=1)
        self._travelled = _MOMENTUM * self._travelled + own
        straightness = path / (self._travelled or 1) * (len(self._moves) > _FEWEST_MOVES)
        return np.asarray(self._path * max(straightness - _STRAIGHT, 0) / (1 - _STRAIGHT))

    def _bounded(self, shape: Floats) -> Floats:
        """Its axes come out with the narrowest last."""
        least = _LEAST_WIDTH * self._space.grains(self.centre) + 1e-9
        most = np.minimum(_MOST_WIDTH * self._spans, np.maximum(_MOST_STEPS, np.abs(self._path)))
        most = np.maximum(most, least)
        lacking = np.sqrt(np.maximum(least**2 - (shape**2).sum(axis=0), 0))
        _, widths, axes = np.linalg.svd(np.vstack([shape, np.diag(lacking)]) / most, False)
        return np.asarray(np.clip(widths, 1e-10, 1)[:, np.newaxis] * axes * most)
