"""The game loop."""

import numpy as np
from numpy.typing import NDArray

from tetrisai.jit.decorators import kernel
from tetrisai.jit.structs import WORD, Struct, call, flag, integer, table
from tetrisai.kernels.dealer import Dealer, deal, open_hand
from tetrisai.kernels.layout import (
    MAX_HEIGHT,
    MAX_WIDTH,
    PIECE_CELLS,
    QUEUE_BITS,
    UNKNOWN,
    Ply,
    Policy,
    Rules,
    copy_board,
)
from tetrisai.kernels.moves import copy_outcome

TRAIL = 128


class Match(Struct):
    """Games played one after another, and their running totals."""

    start_board = table(WORD, MAX_WIDTH)
    game_length = integer()  # the most pieces in a game, or 0 for no limit

    board = table(WORD, MAX_WIDTH)
    started = flag()
    queue = integer()  # the next move's
    bag = integer()
    game_pieces = integer()
    trail = table(np.int8, TRAIL, 3)  # the piece, slot and bottom of the latest moves

    pieces = integer()
    losses = integer()
    completed = integer()  # games that reached their length
    clears = table(np.int64, PIECE_CELLS + 1)  # moves, by the rows that they cleared
    fillings = table(np.int64, MAX_WIDTH * MAX_HEIGHT)  # moves, by the cells that they left


@kernel
def play(
    rules: Rules,
    policy: Policy,
    ply: Ply,
    dealer: Dealer,
    sequence: NDArray[np.uint8],
    match: Match,
    turns: int,
    games: int,
) -> None:
    """Take up to `turns` pieces, and stop once `games` games of the match have ended."""
    copy_board(rules, match.board, ply.board)
    while match.losses + match.completed < games:
        if not match.started:
            copy_board(rules, match.start_board, ply.board)
            preview, bag = open_hand(dealer, sequence)
            match.queue, match.bag = deal(dealer, sequence, preview, bag)
            match.started, match.game_pieces = True, 0
        if turns == 0 or (match.queue & UNKNOWN) == UNKNOWN:
            break
        turns -= 1

        call(policy.decide, rules, policy, ply, match.queue)
        batch, lane = ply.best_batch, ply.best_lane
        if batch < 0:
            match.losses += 1
            match.started = False
            continue
        copy_outcome(rules, ply, batch, lane, ply.board)
        match.queue, match.bag = deal(dealer, sequence, match.queue >> QUEUE_BITS, match.bag)
        move = match.trail[match.pieces & (TRAIL - 1)]
        move[0], move[1], move[2] = ply.piece, ply.slots[batch, lane], ply.bottom[batch, lane]
        match.pieces += 1
        match.clears[ply.lines[batch, lane]] += 1
        match.fillings[ply.cells[batch, lane]] += 1
        match.game_pieces += 1
        if match.game_pieces == match.game_length:
            match.completed += 1
            match.started = False
    copy_board(rules, ply.board, match.board)
