"""Judges boards by the next move, with tables whose sum is the logarithm of the risk of losing.

The *backup* of a board is what its value should be: the logarithm of the mean risk that is left
after the reply to each piece that may come. Its *miss* is the backup less the value.
"""

import numpy as np

from tetrisai.jit.bits import first_bit, ones
from tetrisai.jit.decorators import kernel, step
from tetrisai.jit.structs import WORD, Struct, call, integer, real, struct_at, table
from tetrisai.jit.vectors import LANES, bit_count, lane_numbers, load, mask_to_bits, store
from tetrisai.kernels.dealer import Dealer, random_share
from tetrisai.kernels.layout import (
    MAX_BATCHES,
    MAX_WIDTH,
    PIECES,
    QUEUE_BITS,
    Ply,
    Policy,
    Rules,
    width_of,
)
from tetrisai.kernels.moves import emptied, put_board, value_at
from tetrisai.kernels.search import decide_on

TOGETHER = 16  # boards, whose replies then fill whole groups of the tables' scorer
_MOST_LISTED = MAX_BATCHES * LANES - TOGETHER * PIECES  # after which each piece gets only one


class Backups(Struct):
    back_up = integer()  # the address of that kernel
    replier = integer()  # the address of the policy that replies to the pieces
    plausible = real()  # the tables choose among its moves that are this close to its best

    count = integer()
    boards = table(WORD, TOGETHER, MAX_WIDTH)
    bags = table(np.int64, TOGETHER)  # a bit for each piece that may come

    ends = table(np.int64, TOGETHER, PIECES)  # of each piece's replies, in the ply that holds them
    risks = table(np.float64, TOGETHER, PIECES)  # the log risk of each, less the highest
    values = table(np.float64, TOGETHER)


@kernel
def back_up(rules: Rules, critic: Policy, ply: Ply, replies: Ply, backups: Backups) -> float:
    """Set the values of the boards. What their pieces lead to is left in `replies`."""
    replier, listed = struct_at(backups.replier, critic), 0
    for number in range(backups.count):
        for piece in range(PIECES):
            if (backups.bags[number] >> piece) & 1:
                queue = (-1 << QUEUE_BITS) | piece
                least = decide_on(rules, replier, ply, backups.boards[number], queue)
                listed = _list_replies(rules, ply, replies, backups, least, listed)
            backups.ends[number, piece] = listed
    open_boards(rules, replies, listed)
    call(critic.score, critic.scorer, rules, replies)
    for number in range(backups.count):
        backups.values[number] = _mean_risk(replies, backups, number)
    return 0.0


@step
def _list_replies(
    rules: Rules, ply: Ply, replies: Ply, backups: Backups, least: float, listed: int
) -> int:
    if ply.best_batch < 0:
        return listed
    if not backups.plausible or listed + ply.batches * LANES > _MOST_LISTED:
        put_board(rules, replies, listed, ply.columns[ply.best_batch, :, ply.best_lane])
        return listed + 1
    for batch in range(ply.batches):
        lanes = ply.legal[batch] & mask_to_bits(
            load(ply.values, batch) <= least + backups.plausible
        )
        while lanes:
            put_board(rules, replies, listed, ply.columns[batch, :, first_bit(lanes)])
            lanes &= lanes - 1
            listed += 1
    return listed


@step
def open_boards(rules: Rules, ply: Ply, listed: int) -> None:
    """Ready the first boards for a scorer. Spare lanes are emptied, as a tall board is slow."""
    ply.batches = (listed + LANES - 1) // LANES
    for batch in range(ply.batches):
        ply.legal[batch] = ones(min(listed - batch * LANES, LANES))
    batch, spare = listed // LANES, lane_numbers(ply.board) >= listed % LANES
    for x in range(width_of(rules)):
        store(emptied(load(ply.columns, batch, x), spare, rules), ply.columns, batch, x)


@step
def first_reply(backups: Backups, number: int, piece: int) -> int:
    """Its place among the replies. If that is also their end, the piece loses the game."""
    if piece:
        return int(backups.ends[number, piece - 1])
    return int(backups.ends[number - 1, PIECES - 1]) if number else 0


@step
def _mean_risk(replies: Ply, backups: Backups, number: int) -> float:
    risks, bag, worst = backups.risks[number], backups.bags[number], -np.inf
    for piece in range(PIECES):
        risks[piece] = 0.0  # a certain loss
        for reply in range(first_reply(backups, number, piece), backups.ends[number, piece]):
            risks[piece] = min(risks[piece], value_at(replies, reply))
        worst = max(worst, risks[piece]) if (bag >> piece) & 1 else worst
    total = 0.0
    for piece in range(PIECES):
        risks[piece] -= worst
        total += _exp(risks[piece]) if (bag >> piece) & 1 else 0.0
    return worst + _log(total / bit_count(bag))


@step
def draw_piece(dealer: Dealer, backups: Backups, number: int, tilt: float) -> int:
    """In proportion to its risk to the power `tilt`, so that games go where the risk is decided.

    It takes seven random numbers whatever the risks, so like boards get like pieces from one seed.
    """
    total, chosen = 0.0, 0
    for piece in range(PIECES):
        may_come = (backups.bags[number] >> piece) & 1
        chance = _exp(tilt * backups.risks[number, piece]) if may_come else 0.0
        total += chance
        if random_share(dealer) * total < chance:
            chosen = piece
    return chosen


# The C library's exp and log may differ in their last bit between processors, and a fit would then
# drift apart. These two are each other's inverse, and good to a thousandth where it matters.
_HALVINGS = 12


@step
def _exp(x: float) -> float:
    power = 1.0 + x / (1 << _HALVINGS)
    for _ in range(_HALVINGS):
        power *= power
    return power


@step
def _log(power: float) -> float:
    for _ in range(_HALVINGS):
        power = np.sqrt(power)
    return (power - 1.0) * (1 << _HALVINGS)
