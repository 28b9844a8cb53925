"""Keeps games at every level of danger, as a weighted ensemble (Huber and Kim, 1996).

A fixed number of games share a statistical weight of 1. After each piece they are sorted into bins
by danger and drawn again within each bin, which copies the rare games that have climbed and thins
out the safe ones. A bin keeps its weight, so the weight that is lost with each piece tends to the
player's loss rate. It takes too long to get there for a player that can be trapped, so scores come
from `splitting`.
"""

import numpy as np

from tetrisai.jit.bits import ones, unsigned
from tetrisai.jit.decorators import kernel, step
from tetrisai.jit.structs import WORD, Struct, call, integer, real, table
from tetrisai.jit.vectors import LANES
from tetrisai.kernels.dealer import (
    RANDOM_BITS,
    Dealer,
    deal_by_bits,
    open_hand,
    random_bits,
    random_share,
)
from tetrisai.kernels.layout import (
    MAX_BATCHES,
    MAX_HEIGHT,
    MAX_WIDTH,
    QUEUE_BITS,
    Ply,
    Policy,
    Rules,
    width_of,
)
from tetrisai.kernels.moves import copy_outcome, put_board

MAX_GAMES = MAX_BATCHES * LANES  # their danger is scored as if they were one ply's moves
BINS = 256

# Each game's random bits are the last one's plus the golden ratio: still uniform, but the copies
# of a game, which lie side by side, get different pieces.
_GOLDEN_RATIO = 0x9E3779B9


class Ensemble(Struct):
    size = integer()
    start_board = table(WORD, MAX_WIDTH)
    equity_share = real()  # the part of the player's own equity in the danger, in bins

    steps = integer()
    boards = table(WORD, MAX_GAMES, MAX_WIDTH)
    hands = table(np.int64, 2, MAX_GAMES, 2)  # preview and bag, by the parity of the step
    parents = table(np.int64, MAX_GAMES)  # the boards and hands that the next step goes on from
    weights = table(np.float64, MAX_GAMES)

    dangers = table(np.float64, MAX_GAMES)
    bins = table(np.int64, MAX_GAMES)
    order = table(np.int64, MAX_GAMES)
    ordered_weights = table(np.float64, MAX_GAMES)
    bin_ends = table(np.int64, BINS)
    bin_weights = table(np.float64, BINS)
    bin_history = table(np.float64, BINS)  # their weights, summed over the steps
    bin_claims = table(np.float64, BINS)

    losses = real()
    lines = real()
    fillings = table(np.float64, MAX_WIDTH * MAX_HEIGHT)


@kernel
def advance(
    rules: Rules,
    policy: Policy,
    ply: Ply,
    dealer: Dealer,
    danger: Policy,
    boards: Ply,
    ensemble: Ensemble,
    steps: int,
) -> None:
    """Play `steps` pieces in every game. `danger` scores the boards that they leave."""
    if ensemble.steps == 0:
        for game in range(ensemble.size):
            for x in range(width_of(rules)):
                ensemble.boards[game, x] = ensemble.start_board[x]
            hand = ensemble.hands[0, game]
            hand[0], hand[1] = open_hand(dealer, ensemble.bins[:0])
            ensemble.parents[game], ensemble.weights[game] = game, 1 / ensemble.size
    boards.batches = (ensemble.size + LANES - 1) // LANES
    for _ in range(steps):
        _play_each(rules, policy, ply, dealer, boards, ensemble)
        call(danger.score, danger.scorer, rules, boards)
        for game in range(ensemble.size):
            batch, lane = divmod(unsigned(game), unsigned(LANES))
            copy_outcome(rules, boards, batch, lane, ensemble.boards[game])
            ensemble.dangers[game] += boards.values[batch, lane]
        ensemble.steps += 1
        _sort_into_bins(ensemble)
        _draw_again(ensemble, dealer)


@step
def _play_each(
    rules: Rules, policy: Policy, ply: Ply, dealer: Dealer, boards: Ply, ensemble: Ensemble
) -> None:
    bits = random_bits(dealer)
    hands, next_hands = ensemble.hands[ensemble.steps & 1], ensemble.hands[~ensemble.steps & 1]
    for game in range(ensemble.size):
        parent, weight = ensemble.parents[game], ensemble.weights[game]
        for x in range(width_of(rules)):
            ply.board[x] = ensemble.boards[parent, x]
        bits = (bits + _GOLDEN_RATIO) & ones(RANDOM_BITS)
        queue, bag = deal_by_bits(dealer, bits, hands[parent, 0], hands[parent, 1])
        equity = call(policy.decide, rules, policy, ply, queue)

        batch, lane = ply.best_batch, ply.best_lane
        if batch < 0:
            ensemble.losses += weight
            ensemble.dangers[game] = -np.inf
            put_board(rules, boards, game, ensemble.start_board)
            next_hands[game, 0], next_hands[game, 1] = open_hand(dealer, ensemble.bins[:0])
        else:
            ensemble.lines += weight * ply.lines[batch, lane]
            ensemble.fillings[ply.cells[batch, lane]] += weight
            ensemble.dangers[game] = _own_danger(ensemble, equity)
            put_board(rules, boards, game, ply.columns[batch, :, lane])
            next_hands[game, 0], next_hands[game, 1] = queue >> QUEUE_BITS, bag


@step
def _own_danger(ensemble: Ensemble, equity: float) -> float:
    """A log risk is negative, so it counts down from the middle bin."""
    return BINS // 2 + ensemble.equity_share * min(equity, 0.0) if ensemble.equity_share else 0.0


@step
def _sort_into_bins(ensemble: Ensemble) -> None:
    """A counting sort, into `order` and `ordered_weights`."""
    for place in range(BINS):
        ensemble.bin_ends[place], ensemble.bin_weights[place] = 0, 0.0
    for game in range(ensemble.size):
        place = int(min(max(ensemble.dangers[game], 0.0), BINS - 1))
        ensemble.bins[game] = place
        ensemble.bin_ends[place] += 1
        ensemble.bin_weights[place] += ensemble.weights[game]
    start = 0
    for place in range(BINS):
        ensemble.bin_ends[place], start = start, start + ensemble.bin_ends[place]
    for game in range(ensemble.size):
        position = ensemble.bin_ends[ensemble.bins[game]]
        ensemble.order[position], ensemble.ordered_weights[position] = game, ensemble.weights[game]
        ensemble.bin_ends[ensemble.bins[game]] += 1


@step
def _draw_again(ensemble: Ensemble, dealer: Dealer) -> None:
    """Share the games out among the bins, and draw each bin's by systematic resampling.

    A bin gets games in proportion to how heavy it is by its own standard. A surge of weight on its
    way up, which is what makes the estimate skewed, is thus followed by many games.
    """
    spare, claims = ensemble.size, 0.0
    for place in range(BINS):
        weight = ensemble.bin_weights[place]
        if weight > 0:
            ensemble.bin_history[place] += weight
            ensemble.bin_claims[place] = weight / ensemble.bin_history[place]
            claims += ensemble.bin_claims[place]
            spare -= 1

    game = spared = position = 0
    claimed = 0.0
    for place in range(BINS):
        if not ensemble.bin_weights[place]:
            continue
        claimed += ensemble.bin_claims[place]
        copies = 1 + int(spare * (claimed / claims) + 0.5) - spared
        spared += copies - 1
        weight = ensemble.bin_weights[place] / copies
        last = ensemble.bin_ends[place] - 1
        ahead = ensemble.ordered_weights[position] - weight * random_share(dealer)
        for _ in range(copies):
            while ahead <= 0 and position < last:
                position += 1
                ahead += ensemble.ordered_weights[position]
            ensemble.parents[game], ensemble.weights[game] = ensemble.order[position], weight
            ahead -= weight
            game += 1
        position = last + 1
