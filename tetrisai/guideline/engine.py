"""Hands boards to the kernels, and reads their answers. Importing this imports numba.

Boards that are low enough, as nearly all are, run in 32-bit lanes. The 64-bit kernels are compiled
when they are first needed. Both give the same results.
"""

from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from itertools import product
from threading import get_ident
from typing import Any

import numpy as np

from tetrisai.guideline import rules
from tetrisai.guideline.cold_clear import LISTS, WEIGHT_NAMES
from tetrisai.guideline.kernels import beam as beams
from tetrisai.guideline.kernels import layout, moves
from tetrisai.guideline.kernels.evaluation import Evaluator
from tetrisai.guideline.rules import FACINGS, PIECES, SPINS, Placement, bag_after
from tetrisai.guideline.strategy import Strategy

# A lock leaves no cell above row 22, and kicks lift none more than five rows above the stack.
_NARROW_ROWS, _HIGHEST_NARROW_STACK = 31, 26


def placements(columns: Sequence[int], piece: str) -> list[Placement]:
    count = count_paths(columns, piece)
    return [*map(_placement, _mover(_word(columns), get_ident()).placements[:count].tolist())]


def count_paths(columns: Sequence[int], queue: str) -> int:
    boards = np.array([columns] * len(queue), np.int64)
    untried = np.empty((len(queue), layout.MOST_PLACEMENTS), np.int64)
    pieces = np.array([*map(PIECES.index, queue)], np.int64)
    return moves.count_paths(_mover(_word(columns), get_ident()), pieces, boards, untried)


class Searcher:
    """A strategy's beam search, for one thread."""

    def __init__(self, strategy: Strategy) -> None:
        self._strategy = strategy
        self._evaluators = {word: Evaluator(word) for word in (np.int32, np.int64)}
        self._request = np.zeros(beams.QUEUE + 1 + rules.PREVIEWS, np.int64)
        self.beam = beams.Beam()
        self.beam.width = strategy.beam
        self.set_weights(strategy.weights)

    def set_weights(self, weights: Mapping[str, float]) -> None:
        lists = {name: [weights[f"{name}_{n}"] for n in range(LISTS[name])] for name in LISTS}
        clears = lists["normal_clears"] + lists["mini_spin_clears"] + lists["spin_clears"]
        for evaluator in self._evaluators.values():
            evaluator.clears[:] = [*clears, weights["perfect_clear"]]
            evaluator.tslot[:] = lists["tslot"]
            for name in vars(Evaluator).keys() & set(WEIGHT_NAMES):
                setattr(evaluator, name, weights[name])

    def search(
        self, state: Any, first: Placement | None = None, depth: int | None = None
    ) -> Placement | None:
        """The best first move in a `State`. `kernels.beam` explains the spare piece."""
        holds, previews = self._strategy.hold, self._strategy.previews
        queue, bag = state.queue[: 1 + previews], state.bag
        if not queue or state.topped_out:
            return None
        spare = state.held if holds else None
        if holds and not spare and len(queue) > 1:
            spare, queue, bag = queue[0], queue[1:], bag_after(bag, queue[0])
        pieces = [*map(PIECES.index, queue[:depth])]
        spare_number = PIECES.index(spare) if spare else beams.NO_PIECE
        node = [*state.columns, state.combo, state.back_to_back, spare_number, bool(state.held)]
        request = [*node, _code(first), _bits(bag), len(pieces), *pieces]
        self._request[: len(request)] = request
        word = _word(state.columns)
        mover, evaluator = _mover(word, get_ident()), self._evaluators[word]
        code = beams.search(mover, evaluator, self.beam, self._request)
        return None if code == beams.NO_MOVE else _placement(code)


def _word(columns: Sequence[int]) -> Any:
    return np.int64 if max(columns) >> _HIGHEST_NARROW_STACK else np.int32


@lru_cache(maxsize=1024)
def _bits(pieces: str) -> int:
    return sum(1 << PIECES.index(piece) for piece in pieces)


@cache
def _placement(code: int) -> Placement:
    piece, cells, spin = layout.decode(code)
    return Placement(PIECES[piece], cells, SPINS[spin])


def _code(placement: Placement | None) -> int:
    if placement is None:
        return beams.NO_MOVE
    (x, y), cells = _boxed(placement.cells)
    shape = layout.shape_code(PIECES.index(placement.piece), cells)
    return layout.placement_code(shape, x, y, SPINS.index(placement.spin))


def _boxed(cells: rules.Cells) -> tuple[rules.Cell, list[rules.Cell]]:
    """The bottom left corner of the box around some cells, and the cells as seen from it."""
    left, bottom = map(min, zip(*cells, strict=True))
    return (left, bottom), [(x - left, y - bottom) for x, y in cells]


@lru_cache(maxsize=256)
def _mover(word: Any, thread: int) -> layout.Mover:
    """The rules' tables, moved from each piece's centre to the corner of its box.

    A mover is also scratch space, so each thread has its own.
    """
    mover, ceiling = layout.Mover(word), _NARROW_ROWS if word is np.int32 else rules.HEIGHT
    mover.board[rules.WIDTH :] = -1
    for number, piece in enumerate(PIECES):
        facings = range(len(FACINGS) if piece in rules.KICKS else 1)
        boxes = [_boxed(rules.cells_at(piece, facing)) for facing in facings]
        corners = np.array([corner for corner, _ in boxes])
        mover.facings[number] = len(facings)
        mover.distinct[number] = len({tuple(cells) for _, cells in boxes})
        mover.spawn[number] = corners[0] + rules.SPAWN
        for facing, (_, cells) in enumerate(boxes):
            width, height = np.max(cells, axis=0) + 1
            mover.shape[number, facing] = layout.shape_code(number, cells)
            mover.cells[number, facing] = cells
            mover.centre[number, facing] = -corners[facing]
            mover.width[number, facing] = width
            mover.rows[number, facing] = (1 << (ceiling + 1 - int(height))) - 1
        for end, side in product(facings, range(2)) if piece in rules.KICKS else ():
            start = (end + 2 * side - 1) % len(FACINGS)
            shifts = np.array(rules.kicks(piece, start, end))
            mover.kicks[number, end, side] = shifts + corners[end] - corners[start]
    return mover
