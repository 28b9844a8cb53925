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


def danger_engine(engine: Engine, scale: float = 1.0) -> Engine:
    """An engine for the same game, whose equity is the danger times `scale`."""
    evaluator = Linear("danger", {feature: -scale * weight for feature, weight in DANGER.items()})
    return Engine(
        Strategy(evaluator, engine.strategy.rules), engine.rules.width, engine.rules.height
    )
