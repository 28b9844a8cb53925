"""The beam search.

At each depth a node may play the next piece of the queue or its *spare* piece, and the other is
its child's spare. The spare is the held piece. While hold is empty it is the current piece, and
the queue starts after it: so all nodes at one depth have drawn the same pieces.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tetrisai.guideline.kernels.evaluation import Evaluator, evaluate
from tetrisai.guideline.kernels.layout import (
    NONE,
    PIECES,
    WIDTH,
    Mover,
    T,
    piece_of,
    spin_of,
)
from tetrisai.guideline.kernels.moves import add_placements, place, set_board, spawn_position
from tetrisai.jit.bits import first_bit, ones, unsigned
from tetrisai.jit.decorators import align_stack, kernel, routine, step
from tetrisai.jit.structs import Struct, integer, real, table
from tetrisai.jit.vectors import LANES, bit_count, load, mask_to_bits, repeat, store, where

NO_PIECE, NO_MOVE = -1, 0
_WIDEST = 1024
_SLOTS = _WIDEST + 1  # one is always free, for the next child to be made in

# A node is a row of numbers: the board's columns, and then these.
COMBO, BACK_TO_BACK, SPARE, HOLDING, FIRST_MOVE = range(WIDTH, WIDTH + 5)
_NODE = 16
# A request is the root node, and then these.
BAG, DEPTH, QUEUE = range(FIRST_MOVE + 1, FIRST_MOVE + 4)


class Beam(Struct):
    """Two generations of nodes: the parents, and the best of their children so far."""

    width = integer()
    visited = integer()  # the placements that were evaluated, in all searches
    worth = real()  # of the path that the last search chose
    reach = integer()  # the length of that path
    size = integer()  # of the children
    nodes = table("i8", 2, _SLOTS, _NODE)
    earned = table("f8", 2, _SLOTS)  # the rewards on the way to each node
    slots = table("i8", 2, _SLOTS)  # best first, and then the free ones
    scores = table("f8", _SLOTS)  # of the children, best first
    hashes = table("i8", _SLOTS + LANES)  # likewise
    lane_earned = table("f8", LANES)
    lane_scores = table("f8", LANES)


@kernel
def search(mover: Mover, evaluator: Evaluator, beam: Beam, request: NDArray[np.int64]) -> int:
    """The first placement of the best of the longest paths, or NO_MOVE if there is none.

    If the root has a FIRST_MOVE, only the paths that start with it are searched.
    """
    align_stack()
    for index in range(FIRST_MOVE + 1):
        beam.nodes[0, 0, index] = request[index]
    beam.earned[0, 0], beam.slots[0, 0], beam.size = 0.0, 0, 1
    bag, choice = request[BAG], NO_MOVE
    for depth in range(request[DEPTH]):
        piece, old, parents = request[QUEUE + depth], depth & 1, beam.size
        # As `rules.bag_after`: a piece that is not in the bag starts a new one.
        bag = ((bag if (bag >> piece) & 1 else ones(PIECES)) ^ (1 << piece)) or ones(PIECES)
        t_chances = ((bag >> T) & 1) + (bit_count(bag) <= 3)
        width = 1 if depth == request[DEPTH] - 1 else beam.width
        beam.size = 0
        for slot in range(width + 1):
            beam.slots[1 - old, slot] = slot
        for rank in range(parents):
            parent = beam.slots[old, rank]
            count = _list_moves(mover, beam.nodes[old, parent], piece)
            if depth == 0 and request[FIRST_MOVE] != NO_MOVE:
                mover.placements[0], count = request[FIRST_MOVE], 1
            _expand(mover, evaluator, beam, old, parent, piece, count, t_chances, width)
        if beam.size == 0:
            break
        choice = beam.nodes[1 - old, beam.slots[1 - old, 0], FIRST_MOVE]
        beam.worth, beam.reach = beam.scores[0], depth + 1
    return choice


@step
def _list_moves(mover: Mover, node: NDArray[Any], piece: int) -> int:
    set_board(mover, node)
    spare = node[SPARE]
    current = piece if node[HOLDING] or spare == NO_PIECE else spare
    if not spawn_position(mover, unsigned(current)):  # a block-out comes before hold
        return 0
    count = add_placements(mover, piece, 0)
    return count if spare in (piece, NO_PIECE) else add_placements(mover, spare, count)


@step
def _expand(
    mover: Mover,
    evaluator: Evaluator,
    beam: Beam,
    old: int,
    parent: int,
    piece: int,
    count: int,
    t_chances: int,
    width: int,
) -> None:
    """Evaluate the listed placements, and offer the good ones to the beam."""
    node = beam.nodes[old, parent]
    cells = 0
    for x in range(WIDTH):
        cells += bit_count(node[x])
    # Spare lanes repeat a real placement, so that they index no table out of its bounds.
    store(mover.placements[0], mover.placements, count)
    beam.visited += count
    for first in range(0, count, LANES):
        placements = load(mover.placements, first)
        spares = where(piece_of(placements) == piece, repeat(node[SPARE], placements), piece)
        chances = where(spares == T, repeat(t_chances + 1, placements), t_chances)
        reward, value = evaluate(
            evaluator, mover.board, cells, node[COMBO], node[BACK_TO_BACK], placements, chances
        )
        earned = reward + beam.earned[old, parent]
        scores = earned + value
        to_beat = beam.scores[width - 1] if beam.size == width else -np.inf
        good = mask_to_bits(scores > to_beat) & ones(min(count - first, LANES))
        if good:
            store(earned, beam.lane_earned)
            store(scores, beam.lane_scores)
            _admit(mover, beam, old, parent, piece, first, good, width)


@routine
def _admit(
    mover: Mover, beam: Beam, old: int, parent: int, piece: int, first: int, lanes: int, width: int
) -> None:
    """Sort children into the beam. Of equal scores the earlier wins, and no position is twice."""
    slots = beam.slots[unsigned(1 - old)]
    while lanes:
        lane = unsigned(first_bit(lanes))
        lanes &= lanes - 1
        score, size = beam.lane_scores[lane], beam.size
        if size == width and score <= beam.scores[unsigned(width - 1)]:
            continue
        slot = unsigned(slots[unsigned(size)])
        child = beam.nodes[unsigned(1 - old), slot]
        placement = mover.placements[unsigned(first + lane)]
        key = _make_child(beam.nodes[unsigned(old), unsigned(parent)], piece, placement, child)
        beam.earned[unsigned(1 - old), slot] = beam.lane_earned[lane]
        rank = _rank_of(beam, key)
        if rank < size:  # the same position by another path: the better one stays
            if score <= beam.scores[unsigned(rank)]:
                continue
            slots[unsigned(size)] = slots[unsigned(rank)]
        else:
            beam.size = min(size + 1, width)
        while rank > 0 and beam.scores[unsigned(rank - 1)] < score:
            here, above = unsigned(rank), unsigned(rank - 1)
            beam.scores[here], beam.hashes[here] = beam.scores[above], beam.hashes[above]
            slots[here] = slots[above]
            rank -= 1
        here = unsigned(rank)
        beam.scores[here], beam.hashes[here], slots[here] = score, key, slot


@step
def _make_child(parent: NDArray[Any], piece: int, placement: int, child: NDArray[Any]) -> int:
    """Fill in `child`, and return a 64-bit hash of its position."""
    lines = place(parent, placement, child)
    hard = lines == 4 or spin_of(placement) != NONE
    child[COMBO] = parent[COMBO] + 1 if lines else 0
    child[BACK_TO_BACK] = hard if lines else parent[BACK_TO_BACK]
    child[SPARE] = parent[SPARE] if piece_of(placement) == piece else piece
    child[HOLDING] = parent[HOLDING] or piece_of(placement) != parent[SPARE]
    child[FIRST_MOVE] = parent[FIRST_MOVE] or placement
    key = 0
    for index in range(SPARE + 1):
        key = (key ^ (key >> 29) ^ child[index]) * 0x5851F42D4C957F2D
    return key


@step
def _rank_of(beam: Beam, key: int) -> int:
    """The rank of the child with this hash, or else the number of children."""
    for first in range(0, beam.size, LANES):
        same = mask_to_bits(load(beam.hashes, first) == key)
        if same:
            return min(first + first_bit(same), beam.size)
    return beam.size
