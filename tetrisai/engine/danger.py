"""A quick, fixed guess at how close a board is to being lost, whoever plays on it."""

from tetrisai.engine.core import Engine
from tetrisai.evaluators.linear import Linear
from tetrisai.strategy import Strategy

# The danger of a board that is 10 wide: the logarithm of the weight that goes on from it to be
# lost. It was fitted to ensembles of DT-20 and of Tengstrand's 1.4.1, by Poisson regression.
DANGER = {
    "aggregate_height": 0.05,
    "holes": -0.03,
    "rows_with_holes": 0.4,
    "row_transitions": 0.065,
    "column_transitions": 0.02,
    "cumulative_wells_triangular": 0.015,
    "bumpiness": 0.03,
    "pattern_diversity": -0.04,
}

# A board that may be a trap is more dangerous than it looks. These are its least dangers, by the
# two depths of `kernels.shafts`. A game keeps its highest floor, less the decay for each piece.
HOLE_FLOORS = (0.0, 0.0, 7.5, 10.5, 13.0, 14.0)
GAP_FLOORS = (0.0, 0.0, 0.0, 8.5, 11.0, 12.5)
FLOOR_DECAY = 0.05


def danger_engine(engine: Engine, scale: float = 1.0, sifts: bool = True) -> Engine:
    """An engine for the same game, whose equity is the danger times `scale`."""
    evaluator = Linear("danger", {feature: -scale * weight for feature, weight in DANGER.items()})
    strategy = Strategy(evaluator, engine.strategy.rules)
    return Engine(strategy, engine.rules.width, engine.rules.height, sifts)
