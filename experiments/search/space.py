"""An optimiser's view of its axes: the start is the origin, and a first step has length 1."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from experiments.core.problem import Value
from experiments.search.axes import Axis, Floats
from tetrisai.inputs import as_number

# Choices have no order. Each but the one in force has a coordinate, its appeal, and the most
# appealing is taken if that is above 0. The bounds keep every choice within a step or two.
_APPEAL = Axis("appeal", baseline=-0.5, low=-2.0, high=2.0, step=1.0)


class Space:
    def __init__(self, axes: Sequence[Axis], step: float) -> None:
        self.axes = axes
        self.names = [axis.name for axis in axes]
        parts = [[_APPEAL] * (len(axis.listed) - 1) if axis.listed else [axis] for axis in axes]
        ranges = [axis for part in parts for axis in part]
        self.dimensions = len(ranges)
        self._logs = np.array([axis.log for axis in ranges])
        self._splits = np.cumsum([len(part) for part in parts])[:-1]
        self._steps = step * np.array([axis.step for axis in ranges])
        starts = (min(max(as_number(axis.baseline), axis.low), axis.high) for axis in ranges)
        self._start = np.array(list(map(Axis.position, ranges, starts)))
        ends = np.array([axis.ends() for axis in ranges])
        self.low, self.high = (ends.T - self._start) / self._steps

    @property
    def is_smooth(self) -> bool:
        return all(axis.is_smooth for axis in self.axes)

    def clip(self, points: Floats) -> Floats:
        return np.asarray(np.clip(points, self.low, self.high))

    def weights(self, points: Floats) -> Floats:
        """A row for each point, with a number for each axis: for a choice, its place in line."""
        columns = [
            _chosen(rows) if axis.listed else axis.at(rows[0])
            for axis, rows in self._positions(points)
        ]
        return np.array(columns, float).T

    def points(self, weights: Floats) -> Floats:
        """The inverse of `weights`, where no axis lists its values."""
        positions = np.array(weights, ndmin=2)
        logs = positions[:, self._logs]
        positions[:, self._logs] = np.sign(logs) * np.log(np.abs(logs))
        return np.asarray((positions - self._start) / self._steps)

    def grains(self, point: Floats) -> Floats:
        """How far apart neighbouring values lie, about a point; 0 on other axes."""
        grains = [axis.grain for axis in self.axes]
        return np.asarray(grains / self.slopes(point) if any(grains) else np.zeros_like(point))

    def values(self, weights: Floats) -> dict[Axis, Value]:
        """What a row of `weights` stands for."""
        return dict(zip(self.axes, map(Axis.value_of, self.axes, weights), strict=True))

    def slopes(self, point: Floats) -> Floats:
        """How fast each weight of a smooth space changes with its coordinate."""
        return np.asarray(self._steps * np.where(self._logs, np.abs(self.weights(point)[0]), 1.0))

    def _positions(self, points: Floats) -> Iterator[tuple[Axis, Floats]]:
        """Each axis with a row for each of its coordinates, and a column for each point."""
        positions = (self._start + np.atleast_2d(points) * self._steps).T
        return zip(self.axes, np.split(positions, self._splits), strict=True)


def _chosen(appeals: Floats) -> NDArray[np.intp]:
    return np.asarray(np.pad(appeals, ((1, 0), (0, 0))).argmax(axis=0))
