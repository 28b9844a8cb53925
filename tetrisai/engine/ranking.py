"""Lists every move of a piece, in the order of preference."""

import numpy as np
from numpy.typing import NDArray

from tetrisai.board import Board
from tetrisai.engine.core import Engine
from tetrisai.engine.geometry import columns_of, placement
from tetrisai.kernels.layout import MAX_SLOTS, QUEUE_BITS, Ply
from tetrisai.kernels.search import decide, value_slots
from tetrisai.kernels.vectors import LANES
from tetrisai.outcomes import Move
from tetrisai.pieces import LETTERS


def rank(engine: Engine, board: Board, pieces: bytes) -> list[Move]:
    ply = engine.ply(max(len(pieces), engine.strategy.depth), explains=True)
    ply.board[: board.width] = columns_of(board)
    queue = -1  # all unknown
    for piece in reversed(pieces):
        queue = queue << QUEUE_BITS | piece
    decide(engine.rules, engine.mind, ply, queue)
    engine.scorer.check()

    survivals = {  # by move, in the order that settles ties
        _move(engine, ply, board, batch, lane): ply.survivals[batch, lane] if ply.deeper else 1
        for batch in range(ply.batches)
        for lane in range(LANES)
        if ply.legal[batch] >> lane & 1
    }
    waiting = sorted(survivals, key=lambda move: (move.rotation, move.x, move.y))
    ranked = []
    while waiting:
        most = max(survivals[move] for move in waiting)
        safest = [move for move in waiting if survivals[move] == most]
        limit = min(move.equity for move in safest) + engine.scorer.tolerance
        ranked.append(next(move for move in safest if not move.equity > limit))
        waiting = [move for move in waiting if move is not ranked[-1]]
    return ranked


def slot_values(
    engine: Engine, boards: NDArray[np.signedinteger], pieces: NDArray[np.int64]
) -> NDArray[np.float64]:
    """For each board's columns and its piece, the equity of a move in each slot, or infinity."""
    values = np.full((len(boards), MAX_SLOTS), np.inf)
    value_slots(engine.rules, engine.mind, engine.ply(explains=True), boards, pieces, values)
    engine.scorer.check()
    return values


def _move(engine: Engine, ply: Ply, board: Board, batch: int, lane: int) -> Move:
    slot, bottom = int(ply.first_slot[batch]) + lane, int(ply.bottom[batch, lane])
    rotation, x, y, cells = placement(engine.strategy.rules, board, ply.piece, slot, bottom)
    equity = float(ply.values[batch, lane]) + 0.0  # never -0.0
    terms = {"lookahead" if ply.deeper else "equity": equity}
    if engine.scorer.terms and not ply.deeper:
        places = engine.scorer.terms.items()
        terms = {name: float(ply.terms[batch, place, lane]) + 0.0 for name, place in places}
    lines = int(ply.lines[batch, lane])
    return Move(rotation, x, y, equity, lines, board.after(cells, LETTERS[ply.piece]), cells, terms)
