"""Matches are played in pairs: one deal, from both sides. A pair is one observation."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from experiments.core.problem import Metric, Sums

# The pairs in which the candidate took 0, ½, 1, 1½ and 2 points.
PENTANOMIAL = [f"pairs_{halves}" for halves in range(5)]
OUTCOMES = {"wins": 1.0, "draws": 0.5, "defeats": 0.0}
REPLACED = "replaced_pairs"  # in which a game failed. They count for neither side.
POINTS = Metric("points", "share of points", True, "pair_scores", "pairs", bounds=(0, 1), elo=True)

Player = TypeVar("Player")


@dataclass(frozen=True)
class Game:
    points: float  # of the side that moved first
    first: Sums = field(default_factory=dict)  # what else each side did
    second: Sums = field(default_factory=dict)


def play_pair(deal: Callable[[Player, Player], Game], candidate: Player, opponent: Player) -> Sums:
    """The candidate's sums. `deal` plays one game, and gives the same luck to whoever is first."""
    there, back = deal(candidate, opponent), deal(opponent, candidate)
    points = [there.points, 1 - back.points]
    return {
        **summed([there.first, back.second]),
        "games": 2,
        "pairs": 1,
        "pair_scores": sum(points) / 2,
        **{name: points.count(each) for name, each in OUTCOMES.items()},
        **{name: int(halves == 2 * sum(points)) for halves, name in enumerate(PENTANOMIAL)},
    }


def summed(parts: Iterable[Sums]) -> Sums:
    total = Counter[Any]()
    for part in parts:
        total.update(part)
    return dict(total)
