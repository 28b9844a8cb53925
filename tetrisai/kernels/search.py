"""Chooses a move: list the placements, score them or look ahead, and take the best."""

import numpy as np

from tetrisai.jit.bits import first_bit, unsigned
from tetrisai.jit.decorators import kernel, routine, step
from tetrisai.jit.structs import call, struct_at
from tetrisai.jit.vectors import LANES, Vector, load, mask_to_bits
from tetrisai.kernels.drops import GIVES_WAY
from tetrisai.kernels.layout import PIECES, QUEUE_BITS, UNKNOWN, Ply, Policy, Rules, copy_board
from tetrisai.kernels.moves import copy_outcome, least_value, list_moves, survey


@kernel
def decide(rules: Rules, policy: Policy, ply: Ply, queue: int) -> float:
    """Mark the best move of the queue's first piece in `ply`, and return its value.

    Unless the ply is `valued`, that may be NaN: a move that a sieve leaves alone needs no score.
    """
    survey(rules, ply, queue & UNKNOWN)
    ply.best_survivals = 1.0
    sifts = policy.sift and not ply.deeper and not ply.explains
    left = call(policy.sift, policy.sieve, policy.shapes, rules, ply) if sifts else GIVES_WAY
    if left == GIVES_WAY:
        list_moves(rules, ply)
    elif left == 1 and not ply.valued:
        ply.best_batch = ply.best_lane = 0
        return np.nan

    if ply.deeper:
        _look_ahead(rules, policy, ply, queue >> QUEUE_BITS)
        least = least_value(ply)
    else:
        least = call(policy.score, policy.scorer, rules, ply)
    choose(ply, least + policy.tolerance)
    if left != GIVES_WAY:  # there is a move, even if none came under the ceiling
        ply.best_batch = max(ply.best_batch, 0)
    return least


@step
def decide_on(rules: Rules, policy: Policy, ply: Ply, board: Vector, queue: int) -> float:
    copy_board(rules, board, ply.board)
    return float(call(policy.decide, rules, policy, ply, queue))


@kernel
def value_slots(
    rules: Rules, policy: Policy, ply: Ply, boards: Vector, pieces: Vector, values: Vector
) -> None:
    """For each board and its piece, set `values[board, slot]` if that slot has a legal move."""
    for number in range(len(boards)):
        decide_on(rules, policy, ply, boards[number], (-1 << QUEUE_BITS) | pieces[number])
        for batch in range(ply.batches):
            for lane in range(LANES):
                if (ply.legal[batch] >> lane) & 1:
                    values[number, ply.slots[batch, lane]] = ply.values[batch, lane]


@step
def choose(ply: Ply, limit: float) -> None:
    """Of the moves whose values are within the limit, take the first by slot and then by height."""
    best_batch, best_lane, best_slot = -1, 0, 1 << 30
    for batch in range(ply.batches):
        # Not `<=`: weights so wild that they give NaN must still lead to a move.
        tied = ply.legal[batch] & ~mask_to_bits(load(ply.values, batch) > limit)
        lane = first_bit(tied | (1 << (LANES - 1)))
        slot = ply.slots[batch, unsigned(lane)]
        if (tied != 0) & (slot < best_slot):
            best_batch, best_lane, best_slot = batch, lane, slot
    ply.best_batch, ply.best_lane = best_batch, best_lane


@step
def take_best(policy: Policy, ply: Ply) -> float:
    """Mark the best of the scored moves that are left, strike it off, and return its value."""
    least = least_value(ply)
    choose(ply, least + policy.tolerance)
    if ply.best_batch >= 0:
        ply.legal[ply.best_batch] ^= 1 << ply.best_lane
    return least


@routine
def _look_ahead(rules: Rules, policy: Policy, ply: Ply, queue: int) -> None:
    """Give each move the value of what follows it. Only the surest survivors stay legal."""
    deeper = struct_at(ply.deeper, ply)
    deeper.ceiling = np.inf
    # A reply with a known piece matters only if it rivals the best so far, which a sieve can use.
    prunes = policy.sift and (queue & UNKNOWN) != UNKNOWN and not (deeper.deeper or ply.explains)
    first, moves = 0, ply.batches * LANES
    if prunes:  # the likeliest move goes first
        choose(ply, call(policy.score, policy.scorer, rules, ply))
        first = max(ply.best_batch, 0) * LANES + ply.best_lane

    most_survivals = 0.0
    for move in range(first, first + moves):
        batch, lane = divmod(unsigned(move if move < moves else move - moves), unsigned(LANES))
        if (ply.legal[batch] >> lane) & 1:
            copy_outcome(rules, ply, batch, lane, deeper.board)
            deeper.standing = ply.values[batch, lane]
            deeper.path_landing = ply.path_landing + ply.landing[batch, lane]
            deeper.path_lines = ply.path_lines + ply.lines[batch, lane]
            deeper.path_eroded = ply.path_eroded + ply.eroded[batch, lane]
            survivals, value = _outlook(rules, policy, deeper, queue)
            ply.survivals[batch, lane], ply.values[batch, lane] = survivals, value
            most_survivals = max(most_survivals, survivals)
            if prunes:
                deeper.ceiling = min(deeper.ceiling, value + policy.tolerance)
    ply.best_survivals = most_survivals
    if not ply.explains:
        for batch in range(ply.batches):
            ply.legal[batch] &= mask_to_bits(load(ply.survivals, batch) == most_survivals)


@step
def _outlook(rules: Rules, policy: Policy, ply: Ply, queue: int) -> tuple[float, float]:
    """How many futures of the board survive, and their mean value.

    With a value for being dead, every future has a value, and so counts as surviving.
    """
    next_piece = queue & UNKNOWN
    survivals = total = 0.0
    for piece in range(PIECES):
        if next_piece in (piece, UNKNOWN):
            value = call(policy.decide, rules, policy, ply, (queue & ~UNKNOWN) | piece)
            if ply.best_batch < 0 and policy.has_dead:
                survivals += 1.0
                total += policy.dead
            elif ply.best_batch >= 0 and ply.best_survivals > 0:
                survivals += ply.best_survivals
                total += ply.best_survivals * value
    mean = total / survivals if survivals > 0 else np.inf
    return 1.0 if policy.has_dead else survivals, mean
