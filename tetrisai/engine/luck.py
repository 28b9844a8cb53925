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
from tetrisai.kernels.layout import PIECES, UNKNOWN

# Whole numbers add up alike on every processor, and the risk is only a guess.
_CERTAIN = 1024
_DANGER_A_CELL, _DANGER_A_ROW = 0.05, 0.22  # together, that of a board with even chances
_TURNS_AT_ONCE = 1000


def play_and_reckon(loop: GameLoop, turns: int) -> float:
    """Play, and return the bad luck, in losses. The pieces must be uniform, with no preview.

    It adds some tens of microseconds to a turn, which only a slow player does not feel.
    """
    match, judge = loop.match, danger_engine(loop.engine, sifts=False)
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
