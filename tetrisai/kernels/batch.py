"""The scorer that gives a user's function the features of many moves in one call.

Which moves a search will score does not depend on their values. So games that are played side by
side first *rehearse* their next moves, which only gathers the features. One call values them all,
and the same searches then run in earnest, and read the values in the order that they were gathered.
Moves that were not rehearsed, or found no room, get a call for each board.
"""

import numpy as np

from tetrisai.jit.bits import first_bit, unsigned
from tetrisai.jit.decorators import kernel, step
from tetrisai.jit.structs import call, flag, integer, struct_at, table
from tetrisai.jit.vectors import Vector, bit_count, store
from tetrisai.kernels.custom import Own, measure_features
from tetrisai.kernels.dealer import Dealer, deal_by_bits
from tetrisai.kernels.layout import MAX_TERMS, Ply, Policy, Rules
from tetrisai.kernels.moves import least_value
from tetrisai.kernels.play import Match
from tetrisai.kernels.search import decide_on
from tetrisai.kernels.splitting import Forest
from tetrisai.kernels.stepping import copy_terms

MAX_MOVES = 1 << 16  # in one call


class Batch(Own):
    answered = flag()  # the function sets `values`, and then this
    rehearses = flag()
    is_full = flag()
    gathered = integer()  # moves
    used = integer()  # of their values
    features = table(np.float32, MAX_MOVES * MAX_TERMS)  # the moves' rows, end to end
    values = table(np.float64, MAX_MOVES)


@kernel
def score(scorer: Batch, rules: Rules, ply: Ply) -> float:
    if scorer.rehearses:
        _gather(scorer, rules, ply)
    elif scorer.used == scorer.gathered:
        _empty(scorer)
        _gather(scorer, rules, ply)
        _ask(scorer)
    for batch in range(ply.batches):
        store(0.0, ply.values, batch)
        legal = 0 if scorer.rehearses else ply.legal[batch]
        while legal:
            ply.values[batch, unsigned(first_bit(legal))] = scorer.values[unsigned(scorer.used)]
            scorer.used += 1
            legal &= legal - 1
    return least_value(ply)


@kernel
def play_together(
    play: int,
    scorer: Batch,
    rules: Rules,
    policy: Policy,
    ply: Ply,
    any_dealer: Dealer,
    no_sequence: Vector,
    any_match: Match,
    loops: Vector,
    turns: int,
) -> None:
    """`play`, given by its address, for many matches, which share out the `turns`.

    A row of `loops` has the addresses of a dealer and a match, and the games that it is to play.
    """
    for taken in range(0, turns, len(loops)):
        _empty(scorer)
        for loop in range(min(len(loops), turns - taken)):
            match = struct_at(loops[loop, 1], any_match)
            if match.losses + match.completed < loops[loop, 2]:
                _rehearse(scorer, rules, policy, ply, match.board, match.queue)
        _ask(scorer)
        if scorer.failed:
            return
        for loop in range(min(len(loops), turns - taken)):
            dealer = struct_at(loops[loop, 0], any_dealer)
            match = struct_at(loops[loop, 1], any_match)
            call(play, rules, policy, ply, dealer, no_sequence, match, 1, loops[loop, 2])
        if scorer.used != scorer.gathered:
            return


@kernel
def grow_together(
    grow: int,
    scorer: Batch,
    rules: Rules,
    policy: Policy,
    ply: Ply,
    dealer: Dealer,
    danger: Policy,
    boards: Ply,
    forest: Forest,
    pieces: int,
) -> None:
    """`grow`, given by its address, with one call of the function for each step of all games."""
    while forest.games and forest.pieces < pieces and scorer.used == scorer.gathered:
        _empty(scorer)
        for game in range(forest.games if forest.pieces else 0):  # the first step deals the hands
            hand = forest.hands[game]
            queue, _ = deal_by_bits(dealer, forest.bits[game], hand[0], hand[1])
            _rehearse(scorer, rules, policy, ply, forest.boards[game], queue)
        _ask(scorer)
        if scorer.failed:
            return
        call(grow, rules, policy, ply, dealer, danger, boards, forest, forest.pieces + 1)


@step
def _rehearse(
    scorer: Batch, rules: Rules, policy: Policy, ply: Ply, board: Vector, queue: int
) -> None:
    if not scorer.is_full:
        scorer.rehearses = True
        decide_on(rules, policy, ply, board, queue)
        scorer.rehearses = False


@step
def _empty(scorer: Batch) -> None:
    scorer.gathered, scorer.used, scorer.is_full = 0, 0, False


@step
def _gather(scorer: Batch, rules: Rules, ply: Ply) -> None:
    """Add the features of all the ply's legal moves, or else of none from here on."""
    moves = 0
    for batch in range(ply.batches):
        moves += bit_count(ply.legal[batch])
    scorer.is_full |= scorer.gathered + moves > MAX_MOVES
    if scorer.is_full:
        return
    measure_features(scorer, rules, ply)
    for batch in range(ply.batches):
        legal = ply.legal[batch]
        while legal:
            start = scorer.gathered * scorer.feature_count
            row = scorer.features[start : start + scorer.feature_count]
            copy_terms(ply, batch, unsigned(first_bit(legal)), scorer.feature_terms, row)
            scorer.gathered += 1
            legal &= legal - 1


@step
def _ask(scorer: Batch) -> None:
    if scorer.gathered and not scorer.failed:
        scorer.answered = False
        call(scorer.function, scorer)
        scorer.failed = not scorer.answered
