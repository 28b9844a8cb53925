"""Fits tables so that their sum, the value of a board, is the logarithm of the risk of losing.

The risk is that of a *player*: the tables themselves, or an evaluator whose critic they are to be.
Each turn of a training game does this:

1. Back up the boards that the player's best two or three moves leave (see `backups.py`).
2. Move those boards' entries, and their mirror images', towards the backups less the discount, by
   RMSProp. Differences between the moves weigh more than their level, since only they decide play.
3. Play the best move, and draw the next piece in proportion to its risk to the power `tilt`.

Such games shun the boards that the tables underrate, where rare losses then hide. A hidden layer
can learn those boards, so half of its games are *scouts*. They blunder now and then, and they take
up the board of any game that goes worse than its values foretold.
"""

import numpy as np

from tetrisai.jit.bits import clip, first_bit, ones, unsigned
from tetrisai.jit.decorators import kernel, step
from tetrisai.jit.structs import WORD, Struct, call, integer, real, struct_at, table
from tetrisai.jit.vectors import (
    LANES,
    bit_length,
    load,
    load32,
    mask_to_bits,
    resize,
    store,
    total,
)
from tetrisai.kernels.backups import Backups, draw_piece, open_boards
from tetrisai.kernels.dealer import Dealer, bag_after, random_share
from tetrisai.kernels.hidden_layer import KNEE, slopes
from tetrisai.kernels.layout import MAX_WIDTH, QUEUE_BITS, Ply, Policy, Rules, width_of
from tetrisai.kernels.moves import copy_outcome, put_board
from tetrisai.kernels.search import decide_on, take_best
from tetrisai.kernels.table_lookups import (
    MAX_ENTRIES,
    MAX_INPUTS,
    MAX_LOOKUPS,
    NOTHING,
    UNITS,
    Tables,
)

GAMES = 256
RIVALS = 3  # the most moves that are backed up on one board; with their mirrors they fit 8 lanes
WEIGHT, SQUARES, INPUT_SQUARES, GRADIENT = range(4)

_DAMPING = np.float32(3)  # added to an entry's typical gradient, so that rare entries move slowly
_INPUT_DAMPING, _INPUT_RATE = np.float32(4 * KNEE), 2048  # the same for inputs, and their step
_SCOUTS = GAMES // 2
_BLUNDERS = 0.15  # the share of a scout's moves
_MOST_PASSED = 12  # of the better moves, in a blunder. Half of them pass only the best.
_SURPRISING = 2.0  # a game is copied if its latest misses add up to so much
_SHARED = 0.7  # what each of the two then loses of that sum: about the logarithm of 2


class Training(Struct):
    player = integer()  # the address of its policy
    ranking = integer()  # the address of a ply in which all its moves get their values
    margin = real()  # moves after the second are backed up only if they are this close to the best
    rate = real()
    anchoring = real()  # how much the level of the values matters, beside their differences
    skew = real()  # how much more it matters if they are too low
    discount = real()  # what the value of a board lacks of its backup
    safe_discount = real()  # the same, for a board of at most `safe_cells`
    safe_cells = integer()
    tilt = real()  # pieces are drawn in proportion to their risk to this power
    mirror_below = integer()  # a stack up to this height is as risky as its mirror image

    boards = table(WORD, GAMES, MAX_WIDTH)
    pieces = table(np.int64, GAMES)
    bags = table(np.int64, GAMES)  # the pieces that may come after those
    surprises = table(np.float64, GAMES)
    backups = integer()
    squared_misses = real()

    misses = table(np.float64, RIVALS)
    errors = table(np.float64, LANES)
    touched = table(np.int32, LANES * MAX_LOOKUPS)
    entries = table(np.float32, MAX_ENTRIES, 4)
    inputs = table(np.float32, MAX_INPUTS, UNITS)  # as in the scorer, but not rounded
    input_gradients = table(np.float32, LANES, UNITS)


@kernel
def learn(
    rules: Rules,
    critic: Policy,
    scorer: Tables,
    ply: Ply,
    replies: Ply,
    backups: Backups,
    dealer: Dealer,
    training: Training,
    rounds: int,
) -> None:
    """Learn from one move in each game, `rounds` times."""
    for turn in range(rounds * GAMES):
        game = turn % GAMES
        bag, passed = training.bags[game], 0
        if scorer.has_layer and game < _SCOUTS and random_share(dealer) < _BLUNDERS:
            passed = 1 + int(random_share(dealer) ** 4 * _MOST_PASSED)
        count = _take_best_moves(rules, critic, ply, backups, training, game, passed)
        if not count:
            bag = bag_after(dealer, 0, 0)
        backups.count = count
        for rival in range(RIVALS):
            backups.bags[rival] = bag
        if count:
            call(backups.back_up, rules, critic, ply, replies, backups)
            _correct(rules, critic, replies, scorer, backups, training)
        _play_on(rules, backups, dealer, training, game, bag)
        if scorer.has_layer:
            surprise = training.surprises[game] + training.misses[0] - training.discount
            training.surprises[game] = max(surprise, 0.0) if count else 0.0
            if training.surprises[game] > _SURPRISING:
                copy = int(random_share(dealer) * _SCOUTS)
                training.surprises[game] = training.surprises[copy] = surprise - _SHARED
                _play_on(rules, backups, dealer, training, copy, bag)


@step
def _play_on(
    rules: Rules, backups: Backups, dealer: Dealer, training: Training, game: int, bag: int
) -> None:
    """Give a game the outcome of the best move, or an empty board if there is none, and a piece."""
    for x in range(width_of(rules)):
        training.boards[game, x] = backups.boards[0, x] if backups.count else 0
    piece = draw_piece(dealer, backups, 0, training.tilt if backups.count else 0.0)
    training.pieces[game], training.bags[game] = piece, bag_after(dealer, bag, piece)


@step
def _take_best_moves(
    rules: Rules,
    any_policy: Policy,
    any_ply: Ply,
    backups: Backups,
    training: Training,
    game: int,
    passed: int,
) -> int:
    """Put the outcomes of the player's best few moves among the backups, and count them.

    The very best, as many as `passed`, are left out. If that leaves none, the game starts anew.
    """
    player, ply = struct_at(training.player, any_policy), struct_at(training.ranking, any_ply)
    queue = (-1 << QUEUE_BITS) | training.pieces[game]
    best = decide_on(rules, player, ply, training.boards[game], queue)
    for _ in range(passed):
        take_best(player, ply)
    for rival in range(RIVALS):
        least = take_best(player, ply)
        if ply.best_batch < 0 or (rival >= 2 and least > best + training.margin):
            return rival
        copy_outcome(rules, ply, ply.best_batch, ply.best_lane, backups.boards[rival])
    return RIVALS


@step
def _correct(
    rules: Rules, critic: Policy, ply: Ply, scorer: Tables, backups: Backups, training: Training
) -> None:
    """Move the entries of the outcomes, and of their mirror images, towards the backups."""
    count, filled_rows = backups.count, 0
    for rival in range(count):
        put_board(rules, ply, rival, backups.boards[rival])
        put_board(rules, ply, count + rival, backups.boards[rival, width_of(rules) - 1 :: -1])
        for x in range(width_of(rules)):
            filled_rows |= backups.boards[rival, x]
    open_boards(rules, ply, 2 * count)
    if not scorer.has_layer:  # without one, a mirror image has much the same value and error
        ply.legal[0] >>= count
    call(critic.score, critic.scorer, rules, ply)
    _share_out_errors(ply, backups, training, count, count if scorer.has_layer else 0)
    _share_out_errors(ply, backups, training, 0, 0)  # last, to leave the boards' own misses
    for rival in range(count):
        training.squared_misses += training.misses[rival] ** 2
    training.backups += count

    lanes = 2 * count if bit_length(filled_rows) <= training.mirror_below else count
    touched = 0
    for lane in range(lanes):
        error = np.float32(training.errors[lane])
        for lookup in range(scorer.lookups):
            number = unsigned(scorer.lookup_entries[lookup, lane])
            training.touched[unsigned(touched)] = number
            touched += training.entries[number, GRADIENT] == 0  # the boards share most entries
            training.entries[number, GRADIENT] += error
    training.entries[NOTHING, GRADIENT] = 0
    for place in range(touched):
        _descend(scorer, training, unsigned(training.touched[place]))
    if scorer.has_layer:
        _correct_inputs(scorer, training, lanes)


@step
def _share_out_errors(ply: Ply, backups: Backups, training: Training, first: int, by: int) -> None:
    """Set the errors of the lanes from `first` on, by the values of those from `by` on."""
    count, mean_miss = backups.count, 0.0
    for rival in range(count):
        training.misses[rival] = backups.values[rival] - ply.values[0, by + rival]
        mean_miss += training.misses[rival] / count
    for rival in range(count):
        training.errors[first + rival] = training.misses[rival] - mean_miss
    is_safe = ply.cells[0, 0] <= training.safe_cells
    miss = training.misses[0] - (training.safe_discount if is_safe else training.discount)
    shortfall = min(max(miss, 0.0), 1.0)
    training.errors[first] += training.anchoring * (miss + training.skew * shortfall * shortfall)


@step
def _descend(scorer: Tables, training: Training, number: int) -> None:
    """A step of RMSProp. The caller of `learn` lets the squares fade."""
    entry = training.entries[number]
    gradient, entry[GRADIENT] = entry[GRADIENT], 0
    entry[SQUARES] += gradient * gradient
    entry[WEIGHT] += np.float32(training.rate) * gradient / (np.sqrt(entry[SQUARES]) + _DAMPING)
    scorer.entries[number] = min(max(np.rint(entry[WEIGHT] * (1 / scorer.unit)), -32767), 32767)


@step
def _correct_inputs(scorer: Tables, training: Training, lanes: int) -> None:
    """The same for the hidden layer. An entry's inputs share one sum of squares."""
    for lane in range(lanes):
        gradient = resize(slopes(scorer, lane), np.float32) * training.errors[lane]
        store(gradient, training.input_gradients, lane)
    for feed in range(scorer.feed_count):
        numbers = scorer.lookup_entries[unsigned(scorer.feeds[feed])]
        left = ones(lanes) & mask_to_bits(load(numbers) != NOTHING)
        while left:
            number = numbers[first_bit(left)]
            alike = left & mask_to_bits(load(numbers) == number)
            _descend_inputs(scorer, training, unsigned(number), alike)
            left ^= alike


@step
def _descend_inputs(scorer: Tables, training: Training, number: int, lanes: int) -> None:
    """A step for the entry that those lanes, given as bits, have picked."""
    gradient, entry = load32(training.input_gradients, first_bit(lanes)), training.entries[number]
    while lanes & (lanes - 1):
        lanes &= lanes - 1
        gradient += load32(training.input_gradients, first_bit(lanes))
    entry[INPUT_SQUARES] += total(gradient * gradient)
    rate = np.float32(training.rate * _INPUT_RATE) / (
        np.sqrt(entry[INPUT_SQUARES]) + _INPUT_DAMPING
    )
    inputs = clip(load32(training.inputs, number) + gradient * rate, -32767, 32767)
    store(inputs, training.inputs, number)
    store(resize(inputs, np.int16), scorer.inputs, number)
