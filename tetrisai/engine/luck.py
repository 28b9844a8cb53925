"""How much worse than usual a player's pieces were, as backgammon programs reckon the dice.

A piece's risk on a board is a fixed guess at the chance that its safest move still ends in a loss.
Bad luck is the risk of the piece that came, less the mean risk of all that might have. Whatever the
guess is worth, that averages zero, and so may be taken from a count of losses without biasing it.
"""

import numpy as np
from numpy.typing import NDArray

from tetrisai.engine.core import Engine
from tetrisai.engine.danger import danger_engine
from tetrisai.engine.game_loop import GameLoop
from tetrisai.engine.ranking import slot_values
from tetrisai.kernels.layout import UNKNOWN
from tetrisai.pieces import LETTERS

# Whole numbers add up alike on every processor, and the risk is only a guess.
_CERTAIN = 1024
_DANGER_A_CELL, _DANGER_A_ROW = 0.05, 0.22  # together, that of a board with even chances


def play_and_reckon(loop: GameLoop, turns: int) -> float:
    """Play, and return the bad luck, in losses. The pieces must be uniform, with no preview.

    It adds some tens of microseconds to a turn, which only a slow player does not feel.
    """
    match, judge = loop.match, danger_engine(loop.engine, sifts=False)
    bad_luck = 0
    for _ in range(turns):
        risks = _risks(judge, match.board)
        bad_luck += len(risks) * risks[match.queue & UNKNOWN] - risks.sum()
        loop.play(1)
    return float(bad_luck / (len(LETTERS) * _CERTAIN))


def _risks(judge: Engine, board: NDArray[np.signedinteger]) -> NDArray[np.int64]:
    """Of each piece. One that has no move is certain to lose."""
    pieces = np.arange(len(LETTERS))
    dangers = slot_values(judge, np.tile(board, (len(pieces), 1)), pieces).min(axis=1)
    even = judge.rules.height * (_DANGER_A_CELL * judge.rules.width + _DANGER_A_ROW)
    return np.asarray(np.round(_CERTAIN / (1 + np.exp(even - dangers))), np.int64)
