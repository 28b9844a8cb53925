"""Lists every move of a piece, in the order of preference."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from tetrisai.board import Board
from tetrisai.engine.core import Engine
from tetrisai.engine.geometry import columns_of, placement
from tetrisai.jit.vectors import LANES
from tetrisai.kernels.layout import MAX_SLOTS, QUEUE_BITS, Ply
from tetrisai.kernels.search import decide, value_slots
from tetrisai.outcomes import Move
from tetrisai.pieces import LETTERS


def rank(engine: Engine, board: Board, pieces: bytes) -> list[Move]:
    ply = engine.ply(max(len(pieces), engine.strategy.depth), explains=True)
    ply.board[: board.width] = columns_of(board)
    queue = -1  # all unknown
    for piece in reversed(pieces):
        queue = (queue << QUEUE_BITS) | piece
    decide(engine.rules, engine.policy, ply, queue)
    engine.scorer.check()

    # The moves by their chance of surviving, which comes before their equity.
    groups: dict[float, list[Move]] = defaultdict(list)
    for batch in range(ply.batches):
        legal = int(ply.legal[batch])
        for lane in range(LANES):
            if (legal >> lane) & 1:
                survival = ply.survivals[batch, lane] if ply.deeper else 1
                groups[survival].append(_move(engine, ply, board, batch, lane))
    ranked = []
    for survival in sorted(groups, reverse=True):
        waiting = sorted(groups[survival], key=lambda move: (move.rotation, move.x, move.y))
        while waiting:
            limit = min(move.equity for move in waiting) + engine.scorer.tolerance
            first = next(i for i, move in enumerate(waiting) if not move.equity > limit)
            ranked.append(waiting.pop(first))
    return ranked


def slot_values(
    engine: Engine, boards: NDArray[np.signedinteger], pieces: NDArray[np.int64]
) -> NDArray[np.float64]:
    """For each board's columns and its piece, the equity of a move in each slot, or infinity."""
    values = np.full((len(boards), MAX_SLOTS), np.inf)
    value_slots(engine.rules, engine.policy, engine.ply(explains=True), boards, pieces, values)
    engine.scorer.check()
    return values


def _move(engine: Engine, ply: Ply, board: Board, batch: int, lane: int) -> Move:
    slot, bottom = int(ply.slots[batch, lane]), int(ply.bottom[batch, lane])
    rotation, x, y, cells = placement(engine.strategy.rules, board, ply.piece, slot, bottom)
    equity = float(ply.values[batch, lane]) + 0.0  # never -0.0
    terms = {"lookahead" if ply.deeper else "equity": equity}
    if engine.scorer.terms and not ply.deeper:
        places = engine.scorer.terms.items()
        terms = {name: float(ply.terms[batch, place, lane]) + 0.0 for name, place in places}
    lines = int(ply.lines[batch, lane])
    return Move(rotation, x, y, equity, lines, board.after(cells, LETTERS[ply.piece]), cells, terms)
