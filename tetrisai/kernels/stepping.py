"""Steps many games whose moves are chosen outside, and describes the moves that each has next.

An *action* is a move's number: `rotation * width + x`. Where pieces slide, a slot has several
resting places, and the action is that number times the height, plus `y`.
"""

import numpy as np

from tetrisai.jit.bits import first_bit, unsigned
from tetrisai.jit.decorators import kernel, step
from tetrisai.jit.structs import WORD, Struct, call, integer, table
from tetrisai.jit.vectors import LANES, Vector, lane_numbers, load, repeat, resize, store
from tetrisai.kernels.dealer import Dealer, deal, open_hand
from tetrisai.kernels.layout import (
    MAX_SLOTS,
    MAX_TERMS,
    MAX_WIDTH,
    PIECES,
    QUEUE_BITS,
    UNKNOWN,
    Ply,
    Policy,
    Rules,
    copy_board,
    width_of,
)
from tetrisai.kernels.moves import add_batch, copy_outcome, list_moves, survey

RESTART, WAIT = -1, -2  # in place of an action
MASKED = -1  # in place of the bottom of an action's piece
QUEUE, BAG, DEALER_STATE = range(3)  # a game's hand


class Setup(Struct):
    """What the games have in common."""

    start_board = table(WORD, MAX_WIDTH)
    first_actions = table(np.int64, PIECES, MAX_SLOTS)
    slots = table(np.int64, PIECES, MAX_SLOTS)  # the reverse, by `rotation * width + x`
    actions_a_slot = integer()
    feature_terms = table(np.int64, MAX_TERMS)  # their places in `Ply.terms`


@kernel
def move(
    rules: Rules,
    ply: Ply,
    dealer: Dealer,
    setup: Setup,
    boards: Vector,
    hands: Vector,
    bottoms: Vector,
    actions: Vector,
    lines: Vector,
) -> None:
    """Take each game's action, which must be legal, and deal its next piece."""
    no_sequence = hands[0, :0]
    for game in range(len(boards)):
        action, hand = actions[game], hands[game]
        if action == WAIT:
            continue
        dealer.state = hand[DEALER_STATE]
        if action == RESTART:
            copy_board(rules, setup.start_board, boards[game])
            preview, bag = open_hand(dealer, no_sequence)
        else:
            piece = hand[QUEUE] & UNKNOWN
            slot = setup.slots[piece, unsigned(action) // unsigned(setup.actions_a_slot)]
            lines[game] = _place(rules, ply, boards[game], piece, slot, bottoms[game, action])
            preview, bag = hand[QUEUE] >> QUEUE_BITS, hand[BAG]
        hand[QUEUE], hand[BAG] = deal(dealer, no_sequence, preview, bag)
        hand[DEALER_STATE] = dealer.state


@step
def _place(rules: Rules, ply: Ply, board: Vector, piece: int, slot: int, bottom: int) -> int:
    """Make one move on `board`, as a batch of one lane, and return the rows that it cleared."""
    copy_board(rules, board, ply.board)
    ply.piece, ply.batches, lane = piece, 0, slot % LANES
    bottoms = repeat(bottom, board)
    add_batch(rules, ply, slot - lane, bottoms, lane_numbers(bottoms) == lane)
    copy_outcome(rules, ply, 0, lane, board)
    lines: int = ply.lines[0, lane]
    return lines


@kernel
def observe(
    rules: Rules,
    policy: Policy,
    ply: Ply,
    setup: Setup,
    boards: Vector,
    hands: Vector,
    bottoms: Vector,
    features: Vector,
    afterstates: Vector,
    stuck: Vector,
) -> None:
    """For each legal action, set its bottom, its features and, if there is room, its afterstate.

    The policy's scorer must have the features as its terms.
    """
    for game in range(len(boards)):
        copy_board(rules, boards[game], ply.board)
        survey(rules, ply, hands[game, QUEUE] & UNKNOWN)
        list_moves(rules, ply)
        call(policy.score, policy.scorer, rules, ply)
        stuck[game] = True
        for batch in range(ply.batches):
            legal = ply.legal[batch]
            stuck[game] &= legal == 0
            while legal:
                lane = unsigned(first_bit(legal))
                legal &= legal - 1
                action = unsigned(_action(rules, ply, setup, batch, lane))
                bottoms[game, action] = ply.bottom[batch, lane]
                copy_terms(ply, batch, lane, setup.feature_terms, features[game, action])
                if len(afterstates):
                    copy_outcome(rules, ply, batch, lane, afterstates[game, action])


@step
def _action(rules: Rules, ply: Ply, setup: Setup, batch: int, lane: int) -> int:
    piece, slot = unsigned(ply.piece), unsigned(ply.slots[batch, lane])
    action: int = setup.first_actions[piece, slot]
    if rules.sliding:
        action += rules.height - ply.bottom[batch, lane] - rules.tall[piece, slot]
    return action


@step
def copy_terms(ply: Ply, batch: int, lane: int, places: Vector, amounts: Vector) -> None:
    """Fill the array `amounts` with those terms of a move."""
    for number in range(len(amounts)):
        amounts[number] = ply.terms[batch, unsigned(places[number]), lane]


@kernel
def draw(rules: Rules, boards: Vector, cells: Vector) -> None:
    """Turn boards' columns into their cells, top row first, all end to end.

    Here the lanes are columns. Those beyond the board spill into the next row, which then covers
    them, so each board's columns must be padded to whole vectors, and `cells` by one more.
    """
    width, start = width_of(rules), 0
    for board in range(len(boards)):
        for row in range(rules.height - 1, -1, -1):
            for x in range(0, width, LANES):
                store(resize((load(boards, board, x) >> row) & 1, cells), cells, start + x)
            start += width
