"""Ranks the moves of many positions, and scores the best of them again by other evaluators."""

from tetrisai.jit.decorators import kernel
from tetrisai.jit.structs import call, struct_at
from tetrisai.jit.vectors import LANES, Vector
from tetrisai.kernels.layout import QUEUE_BITS, Ply, Policy, Rules
from tetrisai.kernels.moves import copy_outcome, value_at
from tetrisai.kernels.search import decide_on, take_best


@kernel
def rank_moves(
    rules: Rules,
    policy: Policy,
    ply: Ply,
    boards: Vector,
    pieces: Vector,
    moves: Vector,
    equities: Vector,
    outcomes: Vector,
) -> None:
    """Fill a row with the best moves of each board's piece, as far as there are any."""
    for number in range(len(boards)):
        decide_on(rules, policy, ply, boards[number], (-1 << QUEUE_BITS) | pieces[number])
        for rank in range(moves.shape[1]):
            take_best(policy, ply)
            if ply.best_batch < 0:
                break
            moves[number, rank] = ply.best_batch * LANES + ply.best_lane
            equities[number, rank] = value_at(ply, moves[number, rank])
            copy_outcome(rules, ply, ply.best_batch, ply.best_lane, outcomes[number, rank])


@kernel
def value_moves(
    rules: Rules,
    lister: Policy,
    ply: Ply,
    policies: Vector,
    boards: Vector,
    pieces: Vector,
    moves: Vector,
    equities: Vector,
) -> None:
    """Score only the `moves`, by the policy at each address. `lister` is any quick policy."""
    for number in range(len(boards)):
        decide_on(rules, lister, ply, boards[number], (-1 << QUEUE_BITS) | pieces[number])
        for batch in range(ply.batches):
            ply.legal[batch] = 0
        ply.batches = 0
        for move in moves[number]:
            if move >= 0:
                ply.legal[move // LANES] |= 1 << (move % LANES)
                ply.batches = max(ply.batches, move // LANES + 1)
        for place in range(len(policies)):
            policy = struct_at(policies[place], lister)
            call(policy.score, policy.scorer, rules, ply)
            for rank in range(moves.shape[1]):
                if moves[number, rank] >= 0:
                    equities[number, rank, place] = value_at(ply, moves[number, rank])
