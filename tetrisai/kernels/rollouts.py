"""Plays many games side by side, with each piece drawn by the risk that a critic gives it."""

import numpy as np

from tetrisai.jit.decorators import kernel
from tetrisai.jit.structs import call
from tetrisai.jit.vectors import LANES, Vector
from tetrisai.kernels.backups import TOGETHER, Backups, draw_piece, first_reply, open_boards
from tetrisai.kernels.dealer import Dealer, bag_after
from tetrisai.kernels.layout import Ply, Policy, Rules, copy_board
from tetrisai.kernels.moves import copy_outcome, put_board, value_at

GAME = np.dtype(
    [
        ("luck", np.int64),  # the state of its random numbers
        ("bag", np.int64),  # a bit for each piece that may come
        # Of its last turn:
        ("backup", np.float64),  # of the board before it
        ("piece", np.int64),
        ("value", np.float64),  # of the board after it
        ("is_lost", np.bool_),
    ],
    align=True,
)


@kernel
def advance(
    rules: Rules,
    critic: Policy,
    ply: Ply,
    replies: Ply,
    backups: Backups,
    dealer: Dealer,
    games: Vector,
    boards: Vector,
) -> None:
    """Back up each game's board, draw a piece, and reply to it. A lost game starts anew."""
    for first in range(0, len(games), TOGETHER):
        backups.count = min(len(games) - first, TOGETHER)
        for number in range(backups.count):
            copy_board(rules, boards[first + number], backups.boards[number])
            backups.bags[number] = games[first + number].bag
        call(backups.back_up, rules, critic, ply, replies, backups)
        for number in range(backups.count):
            game, board = games[first + number], boards[first + number]
            dealer.state = game.luck
            game.piece = piece = draw_piece(dealer, backups, number, 1.0)
            game.luck, game.backup = dealer.state, backups.values[number]
            reply = first_reply(backups, number, piece)
            game.is_lost = reply == backups.ends[number, piece]
            game.bag = bag_after(dealer, 0 if game.is_lost else game.bag, piece)
            if game.is_lost:
                game.value = 0.0
                board[:] = 0
            else:
                game.value = min(value_at(replies, reply), 0.0)
                copy_outcome(rules, replies, reply // LANES, reply % LANES, board)


@kernel
def value_boards(rules: Rules, critic: Policy, ply: Ply, boards: Vector, values: Vector) -> None:
    for first in range(0, len(boards), TOGETHER):
        count = min(len(boards) - first, TOGETHER)
        for place in range(count):
            put_board(rules, ply, place, boards[first + place])
        open_boards(rules, ply, count)
        call(critic.score, critic.scorer, rules, ply)
        for place in range(count):
            values[first + place] = min(value_at(ply, place), 0.0)
