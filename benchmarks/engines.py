"""Simulated engines, whose strength is a known function of their weights."""

from dataclasses import dataclass
from random import Random

import numpy as np

from experiments.search.axes import Floats

KINDS = ("plain", "cliffs", "lopsided", "wide", "coupled")
BELOW_PEAK = 20  # Elo, at the start
DECISIVE = 0.25  # the share of games between equals
_CLIFF = 100  # Elo
_LOPSIDED = 8  # times the curvature, on one side of the peak


@dataclass
class Engine:
    """Each weight starts at 0, and Elo falls with the square of its distance from the peak.

    With `cliffs`, every third weight costs 100 Elo a little beyond its peak. A `lopsided` peak is
    eight times as steep on one side. A `wide` engine's ranges are ten times too wide, and a
    `coupled` one's curvatures lie along random directions.
    """

    kind: str
    size: int
    seed: int

    def __post_init__(self) -> None:
        random, size = np.random.default_rng([self.seed, self.size]), self.size
        self.bound = 10.0 if self.kind == "wide" else 1.0
        self._peak = random.uniform(-0.5, 0.5, size)
        self._curvatures = np.exp(random.uniform(0, np.log(30), size))
        self._steep_sides = random.choice([-1, 1], size)
        self._edges = np.where(np.arange(size) % 3, np.inf, random.uniform(0.1, 0.4, size))
        self._axes = np.linalg.qr(random.normal(size=(size, size)))[0]
        self._curvatures *= BELOW_PEAK / -self.elo(np.zeros(size))

    def elo(self, weights: Floats) -> Floats:
        """Of each row, against the peak."""
        offsets = weights - self._peak
        squares = (offsets @ self._axes if self.kind == "coupled" else offsets) ** 2
        if self.kind == "lopsided":
            squares = np.where(offsets * self._steep_sides > 0, _LOPSIDED * squares, squares)
        falls = (offsets * np.sign(self._peak) > self._edges).sum(axis=-1) * (self.kind == "cliffs")
        return np.asarray(-squares @ self._curvatures - _CLIFF * falls)

    def play(self, first: dict[str, float], second: dict[str, float], seed: int) -> float:
        ours, theirs = self.elo(np.array([[*first.values()], [*second.values()]]))
        win, loss = chances(ours - theirs)
        # The two games of a pair have luck of their own.
        draw = Random(f"{seed} {ours}").random()
        return 1.0 if draw < win else 0.0 if draw > 1 - loss else 0.5


def chances(elo: Floats) -> tuple[Floats, Floats]:
    """Of a win and of a loss, for the side that is so much stronger."""
    lead = 2 / (1 + 10 ** (-np.clip(elo, -4000, 4000) / 400)) - 1
    decisive = np.maximum(DECISIVE, abs(lead))
    return (decisive + lead) / 2, (decisive - lead) / 2
