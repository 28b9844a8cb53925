r"""Measures how often a player loses, by splitting its excursions into danger.

A few games, the *roots*, are played plainly. When one rises to the *edge*, a level of danger that
it passes every few pieces, it becomes a *tree* of weight 1. The tree's games are split as they
climb and put to Russian roulette as they sink, which keeps their weights within a *window* around
a target for their level. Each ends when it is back below the edge:

                      x          lost, with a weight of 1/4
                     /
                 ___/___         split: the copies share the weight, and get different pieces
                /       \
             __/___      \
    edge - -/- - - -\- - - - -
        /\_/         \_/\_       the root goes on, to be the next tree

Neither step changes the expected weight, so the sums are those of plain play whatever the targets
are, and the targets may be learnt along the way. Every tree is played to its end, however long a
game stays trapped. This is RESTART (Villén-Altamirano, 1991) with the weight windows of particle
transport (Booth and Hendricks, 1984).
"""

import numpy as np

from tetrisai.jit.bits import ones, unsigned
from tetrisai.jit.decorators import kernel, step
from tetrisai.jit.structs import WORD, Struct, call, integer, real, table
from tetrisai.jit.vectors import LANES, store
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
from tetrisai.kernels.shafts import blocked_depths

MAX_GAMES = MAX_BATCHES * LANES  # their danger is scored as if they were one ply's moves
LEVELS = 512
TREES = 1 << 16  # later ones share the sums of earlier ones
SLOW = 512  # a loss is slow if the game has not been below the edge for this many pieces

_LIGHTEST, _HEAVIEST = 0.7, 1.4  # the window, as multiples of the target
# The danger of a trapped game wobbles, which would split it and thin it out again and again. So
# beyond this age its window widens with the square of the age.
_YOUTH = 200
_MOST_COPIES = 28  # at once
_SHORTEST_LIFE = 40  # a game is expected to play this many more pieces, and as many as its age
_LAST_GAMES = 8  # are not thinned out to save time


class Forest(Struct):
    """The games, and their sums. All dangers are in levels."""

    start_board = table(WORD, MAX_WIDTH)
    risk_share = real()  # the part of the player's own equity, a log risk, in the danger
    hole_floors = table(np.float64, MAX_HEIGHT + 1)  # the least danger, by `blocked_depths`
    gap_floors = table(np.float64, MAX_HEIGHT + 1)
    floor_decay = real()  # with each piece
    edge = integer()
    targets = table(np.float64, LEVELS)
    most_pieces = integer()

    games = integer()
    roots = integer()  # the first games. One that has lost at roulette plays on with no weight.
    boards = table(WORD, MAX_GAMES, MAX_WIDTH)
    hands = table(np.int64, MAX_GAMES, 2)  # preview and bag
    bits = table(np.int64, MAX_GAMES)  # that will deal the next piece
    weights = table(np.float64, MAX_GAMES)
    floors = table(np.float64, MAX_GAMES)
    ages = table(np.int64, MAX_GAMES)  # the pieces since the game was below the edge
    trees = table(np.int64, MAX_GAMES)

    # Of the latest step
    queues = table(np.int64, MAX_GAMES)
    lost = table(np.int64, MAX_GAMES)
    parents = table(np.int64, MAX_GAMES)  # for each game after the branching, its number before
    equities = table(np.float64, MAX_GAMES)
    depths = table(WORD, 2, MAX_GAMES)
    levels = table(np.int64, MAX_GAMES)
    pieces_owed = integer()  # that the games in hand are expected to take

    pieces = integer()
    planted = integer()
    losses = real()
    slow_losses = real()
    tree_losses = table(np.float64, TREES)
    tree_lines = table(np.float64, TREES)
    visits = table(np.float64, LEVELS)  # by weight
    samples = table(np.int64, LEVELS)  # the same, by number
    fillings = table(np.float64, MAX_WIDTH * MAX_HEIGHT)


@kernel
def grow(
    rules: Rules,
    policy: Policy,
    ply: Ply,
    dealer: Dealer,
    danger: Policy,
    boards: Ply,
    forest: Forest,
    pieces: int,
) -> None:
    """Play all games side by side, until `pieces` in all are played or no game is left."""
    if forest.pieces == 0:
        for game in range(forest.games):
            _start(rules, dealer, forest, game)
            forest.bits[game] = random_bits(dealer)
    while forest.games and forest.pieces < pieces:
        for game in range(forest.games):
            _play(rules, policy, ply, dealer, forest, game)
            put_board(rules, boards, game, forest.boards[game])
        forest.pieces += forest.games
        boards.batches = (forest.games + LANES - 1) // LANES
        call(danger.score, danger.scorer, rules, boards)
        for batch in range(boards.batches):
            by_holes, by_gaps = blocked_depths(rules, boards, batch)
            store(by_holes, forest.depths, 0, batch * LANES)
            store(by_gaps, forest.depths, 1, batch * LANES)
        _branch(rules, dealer, boards, forest)


@step
def _start(rules: Rules, dealer: Dealer, forest: Forest, game: int) -> None:
    for x in range(width_of(rules)):
        forest.boards[game, x] = forest.start_board[x]
    forest.hands[game, 0], forest.hands[game, 1] = open_hand(dealer, forest.bits[:0])
    forest.equities[game], forest.floors[game], forest.ages[game] = -np.inf, 0.0, 0


@step
def _play(
    rules: Rules, policy: Policy, ply: Ply, dealer: Dealer, forest: Forest, game: int
) -> None:
    """A lost game starts again within its tree, since the start may be a danger of its own."""
    for x in range(width_of(rules)):
        ply.board[x] = forest.boards[game, x]
    hand, weight, tree = forest.hands[game], forest.weights[game], forest.trees[game]
    queue, bag = deal_by_bits(dealer, forest.bits[game], hand[0], hand[1])
    forest.equities[game] = call(policy.decide, rules, policy, ply, queue)

    batch, lane = ply.best_batch, ply.best_lane
    forest.queues[game], forest.lost[game], forest.parents[game] = queue, batch < 0, game
    if batch < 0:
        forest.losses += weight
        forest.tree_losses[tree] += weight
        if forest.ages[game] > SLOW:
            forest.slow_losses += weight
        _start(rules, dealer, forest, game)
    else:
        forest.tree_lines[tree] += weight * ply.lines[batch, lane]
        forest.fillings[ply.cells[batch, lane]] += weight
        copy_outcome(rules, ply, batch, lane, forest.boards[game])
        hand[0], hand[1] = queue >> QUEUE_BITS, bag


@step
def _branch(rules: Rules, dealer: Dealer, boards: Ply, forest: Forest) -> None:
    """End, keep or split each game. Roulette also keeps the work within `most_pieces`."""
    pieces_left = forest.most_pieces - forest.pieces
    spare = pieces_left - forest.pieces_owed
    affordable = 1.0
    if spare < 0 and forest.games > _LAST_GAMES:
        affordable = max(pieces_left / forest.pieces_owed, 0.5)

    forest.pieces_owed = 0
    for game in range(forest.games - 1, -1, -1):  # those beyond it are done with, and may move
        target = forest.targets[_assess(boards, forest, game)]
        forest.ages[game] += 1
        forest.bits[game] = random_bits(dealer)
        if forest.levels[game] < forest.edge:
            _end(rules, forest, game)
            continue

        excess = forest.weights[game] / target
        slack = max(forest.ages[game] / _YOUTH, 1.0) ** 2
        chance = affordable * (excess * slack if excess * slack < _LIGHTEST else 1.0)
        if chance < 1 and random_share(dealer) >= chance:
            _end(rules, forest, game)
            continue
        forest.weights[game] /= chance

        life, copies = _SHORTEST_LIFE + forest.ages[game], 1
        if excess > _HEAVIEST * slack and spare > life:
            wanted = int(min(excess / slack + 0.5, _MOST_COPIES))
            copies = min(wanted, 1 + spare // life, 1 + MAX_GAMES - forest.games)
            _split(rules, forest, game, copies)
            spare -= (copies - 1) * life
        forest.pieces_owed += copies * life


@step
def _assess(boards: Ply, forest: Forest, game: int) -> int:
    """Note a game's level, and return the one that sets its target, which its floor may raise."""
    batch, lane = divmod(unsigned(game), unsigned(LANES))
    danger, risk = boards.values[batch, lane], 0.0
    if forest.risk_share:  # a log risk is negative, so it counts down
        risk = LEVELS // 4 + forest.risk_share * min(forest.equities[game], 0.0)
    level = forest.levels[game] = _level(risk + danger)
    forest.visits[level] += forest.weights[game]
    forest.samples[level] += forest.weights[game] > 0
    floor = forest.floors[game] = max(
        forest.floors[game] - forest.floor_decay,
        forest.hole_floors[forest.depths[0, game]],
        forest.gap_floors[forest.depths[1, game]],
    )
    return _level(risk + max(danger, floor))


@step
def _level(danger: float) -> int:
    return int(min(danger, LEVELS - 1)) if danger > 0 else 0


@step
def _split(rules: Rules, forest: Forest, game: int, copies: int) -> None:
    """The copies' random bits are evenly spaced, so that seven of them get all seven pieces."""
    forest.weights[game] /= copies
    for number in range(1, copies):
        _copy(rules, forest, game, forest.games)
        bits = forest.bits[game] + (number << RANDOM_BITS) // copies
        forest.bits[forest.games] = bits & ones(RANDOM_BITS)
        forest.games += 1


@step
def _end(rules: Rules, forest: Forest, game: int) -> None:
    """Take a game out of its tree. A root plays on, and below the edge it begins the next."""
    if game >= forest.roots:
        forest.games -= 1
        _copy(rules, forest, forest.games, game)
    elif forest.levels[game] < forest.edge:
        forest.planted += 1
        forest.weights[game], forest.trees[game] = 1.0, forest.planted & (TREES - 1)
        forest.floors[game], forest.ages[game] = 0.0, 0
    else:
        forest.weights[game] = 0.0


@step
def _copy(rules: Rules, forest: Forest, game: int, to: int) -> None:
    for x in range(width_of(rules)):
        forest.boards[to, x] = forest.boards[game, x]
    forest.hands[to, 0], forest.hands[to, 1] = forest.hands[game, 0], forest.hands[game, 1]
    forest.bits[to], forest.weights[to] = forest.bits[game], forest.weights[game]
    forest.floors[to], forest.ages[to] = forest.floors[game], forest.ages[game]
    forest.trees[to], forest.parents[to] = forest.trees[game], forest.parents[game]
