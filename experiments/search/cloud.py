"""The search of `auto`: a cloud of samples, which follows a model of their losses.

It minimises, and never knows its budget.
"""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from experiments.core.problem import Candidate, Value
from experiments.search.axes import Axis, Floats
from experiments.search.choices import Choices
from experiments.search.constraints import penalty
from experiments.search.gaussian import Gaussian
from experiments.search.losses import Groups, softened
from experiments.search.quadratic import fit_quadratic
from experiments.search.space import Space
from experiments.search.surrogate import Surrogate

_IDLE = Axis("", 0.0, -2.0, 2.0, step=1.0)  # the cloud of a search that has only choices
_REMEMBERED = 1000  # samples, or four for each dimension
_NEAR = 1.4  # how far beyond the cloud a sample still counts
_ROUGH_DOUBT = 2.4  # standard errors, by which the noise may be larger than the repeats show
_ROUGH_LEAD = 0.8  # deviations, by which a sample must seem to beat the model's best
_MODELLED = 128  # samples, up to which a surrogate has its say: its cost grows with their cube
_MERE_NOISE = 0.9  # the share of the residuals' variance that a penalty need not outweigh
_DRAWN = 3  # points, of which it picks one
_TRIES = 64  # draws at once, in search of what is allowed
_WIDTHS = (1, 1, 1, 0.5, 0.25, 0.1, 0.03, 0.01, 0.001)  # of those, to take the place of a sample
_DISTANCES = (0.03, 0.1, 0.2, 0.4, 0.8, 1.6, 3.2)  # and the same, to move a point
_HALVINGS = 8


class Cloud:
    """A sample is a row with a number for each of `axes`, as `Space.weights` gives it.

    Only what `allows` lets through is drawn or recommended. The start must be such a sample.
    """

    def __init__(
        self, axes: Sequence[Axis], seed: int, allows: Callable[[Floats], bool] | None = None
    ) -> None:
        self._allows = allows
        ranges = [axis for axis in axes if not axis.listed]
        self._space = space = Space(ranges or [_IDLE], 1)
        self._choices = Choices([axis for axis in axes if axis.listed])
        self._axes, self._size = [*space.axes, *self._choices.axes], space.dimensions
        self._random, self._drawn = np.random.default_rng(seed), 0
        self._gaussian = Gaussian(space)
        self._samples, self._points = np.empty((0, len(self._axes))), np.empty((0, self._size))
        self._losses, self._efforts = np.empty(0), np.empty(0)
        self._groups, self._soft = np.empty(0, np.intp), np.empty(0)
        self._work, self._excesses = 0.0, np.empty((0, 0))
        # Where the losses are rough, a sample may lie in a hollow that the mean has missed.
        self.best_sample, self.prefers_sample = self.centre, False

    @property
    def dimensions(self) -> int:
        return self._size + self._choices.count

    @property
    def centre(self) -> Floats:
        return self._sample_at(self._gaussian.centre, self._choices.best())

    def values(self, sample: Floats) -> dict[Axis, Value]:
        pairs = zip(self._axes, sample.tolist(), strict=True)
        return {axis: axis.value_of(number) for axis, number in pairs if axis.name}

    def samples_of(self, candidates: Sequence[Candidate]) -> Floats:
        rows = [[axis.number_in(each) for axis in self._axes] for each in candidates]
        return np.array(rows, float)

    def ask(self, count: int) -> Floats:
        """The very first is the start, which is known to work."""
        each = _DRAWN if self._surrogate else 1
        points = self._gaussian.draw(count * each, self._random)
        points[0] *= bool(self._drawn)
        turns = self._drawn + np.arange(count).repeat(each)
        choices, self._drawn = self._choices.draw(turns, self._random), self._drawn + count
        if self._surrogate:
            losses = self._predict(points, choices)
            picked = np.sort(losses.argsort()[:count])
            if self._choices.has_turns(turns[0]):  # of which none may be passed over
                picked = losses.reshape(count, each).argmin(axis=1) + np.arange(count) * each
            points, choices = points[picked], choices[picked]
        samples = self._samples_at(points, choices)
        return self._replace_forbidden(samples) if self._allows else samples

    def tell(
        self,
        samples: Floats,
        losses: Floats,
        groups: Sequence[int],
        efforts: Floats,
        excesses: Floats,
    ) -> None:
        """A failure's loss is NaN. Two equal samples in a row, of two groups, show the noise.

        `excesses` has a column for each limit, which is to stay under 0.
        """
        kept = -max(_REMEMBERED, 4 * self.dimensions, len(samples))
        points = self._space.points(samples[:, : self._size])
        self._samples = np.vstack([self._samples, samples])[kept:]
        self._points = np.vstack([self._points, points])[kept:]
        self._losses = np.append(self._losses, losses)[kept:]
        self._groups = np.append(self._groups, groups)[kept:]
        self._efforts = np.append(self._efforts, efforts)[kept:]
        self._excesses = np.vstack([self._excesses, excesses] if self._work else [excesses])[kept:]
        self._work += (batch := float(efforts.sum()))

        ages = self._work - self._efforts[::-1].cumsum()[::-1] + self._efforts
        recent = max(int((ages > 0.75 * self._work).sum()), 16)
        grouped = Groups(self._groups, self._losses, recent)
        self._soft = softened(grouped.levelled(self._losses), recent)
        places = self._gaussian.places(self._points)
        distances = (places**2).mean(axis=1) / (1 + _NEAR * np.sqrt(5 / self._size))
        weights = ages * self._efforts / (1 + distances**2)
        weights /= weights.max()
        chosen = self._choices.marks(self._samples[:, self._size :])
        fit = partial(fit_quadratic, places, self._gaussian.shape, chosen, weights=weights)
        model, penalties = fit(self._soft, groups=grouped), np.zeros(len(weights))
        for excess in self._excesses.T:
            own = partial(fit, groups=Groups(self._groups, excess, recent))
            penalties += penalty(excess, own, weights, self._repeats(), efforts[-1] / self._work)
        if penalties.any():
            self._soft += penalties * model.deviation * np.sqrt(model.misfit**-2 - _MERE_NOISE)
            model = fit(self._soft, groups=grouped)

        roughness = self._roughness(model.residuals, weights)
        self._choices.learn(model.effects, model.doubts)
        self._gaussian.move(model, efforts[-1], batch, roughness)
        expected = self._soft - model.residuals
        likely = np.where(np.isnan(self._losses), np.inf, expected + roughness * model.residuals)
        likely[penalties > penalties[np.isfinite(likely)].min(initial=np.inf)] = np.inf
        lead = (expected[-recent:].min() - likely.min()) / model.deviation
        self.best_sample = self._samples[likely.argmin()]
        self.prefers_sample = roughness > 0 and lead > _ROUGH_LEAD
        self.__dict__.pop("_surrogate", None)
        if self._allows:
            self._gaussian.centre, _ = self._nearest_allowed(self._gaussian.centre)

    def recommend(self) -> Floats:
        """The mean, and from there downhill on the surrogate."""
        gaussian, choices = self._gaussian, self._choices.best()
        point, random = gaussian.mean, np.random.default_rng(0)  # so that asking changes nothing
        for width in (0.5, 0.3, 0.2, 0.1) if self._surrogate else ():
            near = gaussian.around(point, width, 200, random)
            best = self._predict(near, np.tile(choices, (len(near), 1))).argsort()[:30]
            point = near[best].mean(axis=0)
        return self._sample_at(*self._nearest_allowed(point) if self._allows else (point, choices))

    def _replace_forbidden(self, samples: Floats) -> Floats:
        """By further draws, nearer and nearer to the centre, and at last by the best so far."""
        assert self._allows
        gaussian, turns = self._gaussian, np.full(_TRIES, np.iinfo(np.intp).max)

        def draw(width: float) -> Floats:
            points = gaussian.around(gaussian.centre, width, _TRIES, self._random)
            return self._samples_at(points, self._choices.draw(turns, self._random))

        widths = np.repeat(_WIDTHS, 1 + len(samples) // 8)
        spares = filter(self._allows, chain.from_iterable(map(draw, widths)))
        return np.array([s if self._allows(s) else next(spares, self.best_sample) for s in samples])

    def _nearest_allowed(self, point: Floats) -> tuple[Floats, Floats]:
        """With its choices. A mean of allowed points nearby slides along an edge of any shape."""
        assert self._allows
        allows, random, best = self._allows, np.random.default_rng(0), self.best_sample
        for choices in (self._choices.best(), best[self._size :]):
            for distance in (0, *_DISTANCES):
                near = self._gaussian.around(point, distance, _TRIES if distance else 1, random)
                samples = self._samples_at(near, np.tile(choices, (len(near), 1)))
                if len(near := near[[allows(each) for each in samples]]):
                    return self._towards(point, [near.mean(axis=0), near[0]], choices), choices
        return self._space.points(best[: self._size])[0], best[self._size :]

    def _towards(self, goal: Floats, starts: Sequence[Floats], choices: Floats) -> Floats:
        """As far as is allowed, by bisection from the first of the `starts` that is."""

        def is_allowed(point: Floats) -> bool:
            return bool(self._allows and self._allows(self._sample_at(point, choices)))

        point = next(filter(is_allowed, starts), starts[-1])
        for _ in range(_HALVINGS):
            middle = (point + goal) / 2
            point, goal = (middle, goal) if is_allowed(middle) else (point, middle)
        return point

    def _repeats(self) -> NDArray[np.intp]:
        """The first of each pair."""
        firsts = np.flatnonzero((self._samples[1:] == self._samples[:-1]).all(axis=1))
        return np.compress(self._groups[firsts] != self._groups[firsts + 1], firsts)

    def _roughness(self, residuals: Floats, weights: Floats) -> float:
        """The share of the residuals' variance that is sure to be no noise, by their ranks."""
        if len(firsts := self._repeats()) < 3:
            return 0.0
        order = residuals.argsort()
        ranks = (weights[order].cumsum() / weights.sum())[order.argsort()]
        weights = weights[firsts] / weights[firsts].sum()
        noise = 6 * weights @ (ranks[firsts] - ranks[firsts + 1]) ** 2
        return max(1 - float(noise) * (1 + _ROUGH_DOUBT * float(np.linalg.norm(weights))), 0.0)

    @cached_property
    def _surrogate(self) -> Surrogate | None:
        if not 12 <= len(self._soft) <= _MODELLED:
            return None
        return Surrogate(self._features(self._points, self._samples[:, self._size :]), self._soft)

    def _predict(self, points: Floats, choices: Floats) -> Floats:
        assert self._surrogate
        return self._surrogate.predict(self._features(points, choices))

    def _features(self, points: Floats, choices: Floats) -> Floats:
        return np.hstack([self._gaussian.places(points), self._choices.marks(choices)])

    def _samples_at(self, points: Floats, choices: Floats) -> Floats:
        return np.hstack([self._space.weights(points), choices])

    def _sample_at(self, point: Floats, choices: Floats) -> Floats:
        return np.append(self._space.weights(point), choices)
