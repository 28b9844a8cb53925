"""A quick, fixed guess at how close a board is to being lost, and so at the luck of a piece."""

import numpy as np
from numpy.typing import NDArray

from tetrisai.engine.core import Engine
from tetrisai.engine.game_loop import GameLoop
from tetrisai.evaluators.linear import Linear
from tetrisai.kernels.layout import PIECES, UNKNOWN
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

# Whole numbers add up alike on every processor, and the risk is only a guess.
_CERTAIN = 1024
_DANGER_A_CELL, _DANGER_A_ROW = 0.05, 0.22  # together, that of a board with even chances
_TURNS_AT_ONCE = 1000


def danger_engine(engine: Engine, scale: float = 1.0, sifts: bool = True) -> Engine:
    """An engine for the same game, whose equity is the danger times `scale`."""
    evaluator = Linear("danger", {feature: -scale * weight for feature, weight in DANGER.items()})
    strategy = Strategy(evaluator, engine.strategy.rules)
    return Engine(strategy, engine.rules.width, engine.rules.height, sifts)


def play_and_reckon(loop: GameLoop, turns: int) -> float:
    """Play, and return the bad luck, in losses. The pieces must be uniform, with no preview.

    A piece's risk on a board is a guess at the chance that its safest move still ends in a loss.
    Bad luck, as backgammon programs reckon the dice, is the risk of the piece that came, less the
    mean risk of all that might have. Whatever the guess is worth, that averages zero, and so may
    be taken from a count of losses without biasing it.

    It adds some tens of microseconds to a turn, which only a slow player does not feel.
    """
    match, judge = loop.matches[0], danger_engine(loop.engine, sifts=False)
    bad_luck = 0
    for done in range(0, turns, _TURNS_AT_ONCE):
        boards, pieces = [], []
        for _ in range(min(turns - done, _TURNS_AT_ONCE)):
            boards.append(match.board.copy())
            pieces.append(match.queue & UNKNOWN)
            loop.play(1)
        risks = _risks(judge, np.array(boards))
        bad_luck += PIECES * risks[range(len(pieces)), pieces].sum() - risks.sum()
    return float(bad_luck / (PIECES * _CERTAIN))


def _risks(judge: Engine, boards: NDArray[np.signedinteger]) -> NDArray[np.int64]:
    """A row for each board, and a column for each piece. One without a move is certain to lose."""
    pieces = np.tile(np.arange(PIECES), len(boards))
    dangers = judge.slot_values(boards.repeat(PIECES, axis=0), pieces).min(axis=1)
    even = judge.rules.height * (_DANGER_A_CELL * judge.rules.width + _DANGER_A_ROW)
    risks = np.round(_CERTAIN / (1 + np.exp(even - dangers)))
    return np.asarray(risks, np.int64).reshape(len(boards), PIECES)
