"""Draws the values of parameters that have no order, by Thompson's sampling."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from experiments.search.axes import Axis, Floats

_USUAL_EFFECT = 0.1  # of a choice on the share of points in a match


class Choices:
    """A choice is its place in line, as `Axis.value_of` takes it. All share one row of effects."""

    def __init__(self, axes: Sequence[Axis]) -> None:
        self.axes, self._counts = axes, np.array([len(axis.listed) for axis in axes], int)
        self.count, self._starts = int(self._counts.sum()), self._counts.cumsum() - self._counts
        self._effects, self._doubts = np.zeros(self.count), np.ones(self.count)
        self._turns: list[NDArray[np.intp]] = []

    def learn(self, effects: Floats, doubts: Floats) -> None:
        self._effects, self._doubts = effects, doubts

    def learn_from_contrasts(self, contrasts: Floats, losses: Floats, precisions: Floats) -> Floats:
        """Each row is the `marks` of one sample less another's. Returns the losses they explain."""
        # Contrasts leave the sum of an axis's effects open, and a doubt of that would never shrink.
        sums = np.eye(len(self.axes)).repeat(self._counts, axis=1)
        prior = np.eye(self.count) / _USUAL_EFFECT**2 + sums.T @ sums * precisions.sum()
        covariance = np.linalg.inv(contrasts.T * precisions @ contrasts + prior)
        self.learn(
            covariance @ (contrasts.T @ (precisions * losses)), np.sqrt(covariance.diagonal())
        )
        return np.asarray(contrasts @ self._effects)

    def has_turns(self, sample: int) -> bool:
        return bool(sample < self._counts.max(initial=0))

    def draw(self, samples: NDArray[np.intp], random: np.random.Generator) -> Floats:
        """A row for each of these samples, numbered from 0. Each choice first has two turns."""
        self._turns = self._turns or [
            np.concatenate([[0], 1 + random.permutation(count - 1), random.permutation(count)])
            for count in self._counts
        ]
        drawn = self._least(random.normal(self._effects, self._doubts, (len(samples), self.count)))
        for column, turns in zip(drawn.T, self._turns, strict=True):
            column[samples < len(turns)] = turns[samples[samples < len(turns)]]
        return drawn

    def best(self) -> Floats:
        """Those that are surest to be good."""
        return self._least(np.array([self._effects + self._doubts])).ravel()

    def marks(self, choices: Floats) -> Floats:
        """For each row a 1 at each of its choices."""
        marks = np.zeros((len(choices), self.count))
        np.put_along_axis(marks, choices.astype(int) + self._starts, 1, axis=1)
        return marks

    def _least(self, effects: Floats) -> Floats:
        parts = np.split(effects, self._starts, axis=1)[1:]
        return np.reshape([part.argmin(axis=1) for part in parts], (-1, len(effects))).T * 1.0
