"""The players whose blocks the calibration draws from. Each pool is an ordinary run."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

TENGSTRAND = "tengstrand-1.4.1"


@dataclass(frozen=True)
class Pool:
    player: str  # its name, which is also its evaluator unless one is given
    pieces: float
    estimator: str = "splitting"
    evaluator: str | None = None
    weights: Mapping[str, float] = field(default_factory=dict)
    board: str = "10x20"
    metric: str = "lines_per_game"
    rival: Mapping[str, float] | None = None  # the changed weights of a second candidate
    block_pieces: int | None = None
    known_pieces: int | None = None
    danger: str = "auto"

    @property
    def title(self) -> str:
        blocks = f", blocks of {self.block_pieces}" if self.block_pieces else ""
        danger = "" if self.danger == "auto" else f", danger {self.danger}"
        return f"{self.player}, {self.board}, {self.metric}, {self.estimator}{blocks}{danger}"

    def config(self, **measure: Any) -> dict[str, Any]:
        if self.block_pieces:
            measure["block_pieces"] = self.block_pieces
        player = {"evaluator": self.evaluator or self.player, "weights": self.weights}
        measure["danger"] = self.danger
        return {
            "problem": {**player, "board": self.board, "known_pieces": self.known_pieces},
            "measure": {"metric": self.metric, "estimator": self.estimator, **measure},
        }


# Drawn around two presets as a search would, and picked for having many slow losses.
# fmt: off
_SAMPLED_TENGSTRAND = {
    "height_0": 6.09, "height_1": 1.79, "height_decay": 0.778, "hollow_1": 0.448,
    "hollow_2": 0.473, "hollow_3": 0.426, "hollow_4": 0.388, "hollow_decay": 1.06,
    "area_width_1": 5.81, "area_width_2": 3.6, "area_width_3": 3.81, "area_width_4": 1.95,
    "area_width_5": 1.96, "area_width_6": 2.32, "area_width_7": 1.4, "area_width_8": 1.33,
    "area_width_9": 0.951, "area_width_corner": 2.73, "area_height_1": 0.393,
    "area_height_2": 1.02, "area_height_3": 4.07, "area_height_4": 3.26, "area_height_5": 6.28,
    "area_height_step": 0.912, "level_height_1": 0.519, "level_height_2": 0.592,
    "level_height_3": 3.3, "level_height_4": 3.05, "altitude": 1.21, "dead_factor": 1.51,
}
_SAMPLED_LINEAR = {
    "landing_height": -1.17, "eroded_cells": 2.13, "row_transitions": -6.29,
    "column_transitions": -0.195, "holes": 0.953, "cumulative_wells_triangular": -1.1,
    "hole_depth": -0.143, "rows_with_holes": -18.4, "pattern_diversity": 3.75,
}
# fmt: on

# Players that fall into traps, and lose often enough to be counted.
COUNTED = [
    Pool("area_width_1-8", 120e6, "count", TENGSTRAND, {"area_width_1": 8}),
    Pool("area_width_1-7", 160e6, "count", TENGSTRAND, {"area_width_1": 7}),
    Pool("sampled-tengstrand", 80e6, "count", TENGSTRAND, _SAMPLED_TENGSTRAND),
    Pool("sampled-linear", 120e6, "count", "dt10", _SAMPLED_LINEAR),
]
HARD = Pool(TENGSTRAND, 60e6)
_TRAPPED_BRIEFLY = replace(COUNTED[0], estimator="splitting", pieces=30e6, block_pieces=51_200)
# Each pool, and the counted one that it can be checked against.
POOLS: list[tuple[Pool, Pool | None]] = [
    *((pool, None) for pool in COUNTED),
    (replace(COUNTED[0], estimator="splitting"), COUNTED[0]),
    *((replace(pool, estimator="splitting", pieces=60e6), pool) for pool in COUNTED[1:]),
    (_TRAPPED_BRIEFLY, COUNTED[0]),
    (HARD, None),
    (Pool("dt20", 60e6), None),
]
# Each pool, and the scores that its truth may be as low and as high as. A pool of a heavy tail is
# too short to show its own truth, so these are from counts and from far longer runs.
_ANALYZER = 1.6e9, 3.2e9  # with and without its rarest kind of loss
TAILS: list[tuple[Pool, tuple[float, ...]]] = [
    (Pool("tables-analyzer", 60e6), _ANALYZER),
    (Pool("tables-analyzer", 30e6, danger="board"), _ANALYZER),
    (Pool("tables-analyzer", 15e6, block_pieces=51_200), _ANALYZER),
    (Pool("tables-10x20", 60e6), (56e9, 114e9)),
    (Pool("dt20-preview", 15e6, evaluator="dt20", board="10x10", known_pieces=2), (1.8e6,)),
    (_TRAPPED_BRIEFLY, (12_850,)),
    # Tame tails, whose pools stand for their truth.
    (HARD, ()),
    (Pool("tengstrand-tuned", 60e6), ()),
    (Pool("dt20", 60e6), ()),
    (Pool("dt20", 60e6, board="10x21"), ()),
]
PAIRED = [
    Pool(TENGSTRAND, 10e6, "count", board=board, metric=metric, rival=rival, block_pieces=25_000)
    for board, metric in [("10x10", "lines_per_game"), ("10x20", "filled_cells")]
    for rival in ({"area_width_1": 5.0}, {"area_width_1": 5.5})
]
