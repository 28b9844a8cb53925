from collections import Counter
from itertools import product
from random import Random

import numba
import numpy as np
import pytest

from experiments.duels.engines import search
from experiments.duels.engines.connect_four import BOTTOM, COLUMNS, START, ConnectFour
from experiments.duels.engines.position import legal_moves
from experiments.duels.games import CONNECT_FOUR
from experiments.duels.players import level
from tests.duels import naive
from tests.duels.positions import after_columns, play_out, random_game

BLOG, CORRECTED = level(CONNECT_FOUR, "blog"), level(CONNECT_FOUR, "blog-corrected")


def column(move):
    return int(CONNECT_FOUR.write_move(START, move))


@numba.njit
def children(keys):
    """A key has the mover's coins, and a bit on top of each column."""
    found, size = np.empty(7 * len(keys), np.int64), 0
    for key in keys:
        coins = 0
        for index in range(7):
            below = (key >> 7 * index & 127) >> 1
            for shift in (1, 2, 4):
                below |= below >> shift
            coins |= below << 7 * index
        position = ConnectFour(key & coins, ~key & coins)
        for cells in COLUMNS:
            move = position.moves() & cells
            if move:
                child = position.after(move)
                found[size] = (child.mine | child.theirs) + BOTTOM + child.mine
                size += 1
    return found[:size]


def test_distinct_positions_are_those_that_tromp_published():
    keys, counts = np.array([BOTTOM]), []
    for _ in range(12):
        keys = children(keys)
        keys.sort()
        keys = keys[np.append(True, keys[1:] != keys[:-1])]
        counts.append(len(keys))
    assert counts[:8] == [7, 49, 238, 1_120, 4_263, 16_422, 54_859, 184_275]
    assert counts[8:] == [558_186, 1_662_623, 4_568_683, 12_236_101]


def test_move_sequences_and_won_positions():
    ways, sequences, won = Counter([START]), [], []
    for _ in range(8):
        earlier, ways = ways, Counter()
        for position, number in earlier.items():
            for move in legal_moves(position):
                ways[position.after(move)] += number
        sequences.append(ways.total())
        won.append(sum(position.outcome() == -1 for position in ways))
    assert sequences == [7, 49, 343, 2_401, 16_807, 117_649, 823_536, 5_673_234]
    assert won == [0, 0, 0, 0, 0, 0, 728, 1_892]


@pytest.mark.parametrize(
    ("columns", "evaluation", "published", "corrected"),
    [
        ("", 0, (4, -498), (3, -1)),
        ("3", 0, (3, -1), (4, -6)),
        ("33", 0, (5, -497), (4, -2)),
        ("332", -3, (4, -499), (4, -1)),
        ("3344", 0, (1, 1), (2, 1_000_000)),
        ("01010", -500, (0, -497), (0, -3)),
        ("010101", 0, (0, 1_000_000), (0, 1_000_000)),
        ("122334", -497, (4, 1_000_000), (4, -1_000_000)),
    ],
)
def test_check_values(columns, evaluation, published, corrected):
    position = after_columns(columns)
    assert np.dot(position.features(), BLOG.weights) == evaluation
    for mended, expected in [(False, published), (True, corrected)]:
        value, move = search.blog(position, 5, mended, BLOG.weights)
        assert (column(move), value) == expected


@pytest.mark.parametrize(
    ("player", "columns", "outcome"),
    [
        (BLOG, "442333443525433455522225666611111166000000", 0),
        (CORRECTED, "3433221023233224444411111005566666655", 1),
    ],
)
def test_the_blog_search_against_itself(player, columns, outcome):
    result, moves = play_out(START, (player, player), Random())
    assert (result, "".join(str(column(move)) for move in moves)) == (outcome, columns)


def test_the_corrected_search_against_the_published_one():
    outcomes = Counter()
    for opening in map(after_columns, product(range(7), repeat=3)):
        outcomes[play_out(opening, (CORRECTED, BLOG), Random())[0]] += 1
        outcomes[-play_out(opening, (BLOG, CORRECTED), Random())[0]] += 1
    assert outcomes == {1: 513, 0: 59, -1: 114}


def test_a_full_board_is_an_extreme_until_corrected():
    full = after_columns("442333443525433455522225666611111166000000")
    assert search.blog(full, 5, False, BLOG.weights) == (-1_000_000, 0)
    assert search.blog(full, 5, True, BLOG.weights) == (0, 0)


def test_the_default_player_makes_the_block_that_the_beam_drops():
    assert column(level(CONNECT_FOUR).choose(after_columns("122334"), Random())) == 5


def test_a_line_made_by_the_last_coin_wins():
    ends = (random_game(CONNECT_FOUR, seed) for seed in range(5_000))
    last = next(game[-1] for game in ends if len(game) == 43 and game[-1].outcome())
    assert naive.has_four(naive.grid(CONNECT_FOUR.rows(last, 0)), "O")
    assert search.alpha_beta(last, 1, -np.inf, np.inf, BLOG.weights)[0] < -search.WIN


@pytest.mark.parametrize("seed", range(20))
def test_rules_and_features_match_the_naive_ones(seed):
    assert len(naive.WINDOWS) == 69
    for ply, position in enumerate(random_game(CONNECT_FOUR, seed)):
        cells, me, enemy = naive.grid(CONNECT_FOUR.rows(position, ply % 2)), *"XOX"[ply % 2 :][:2]
        lost = naive.has_four(cells, enemy)
        assert position.outcome() == -lost
        open_columns = [c for c in (3, 4, 2, 5, 1, 6, 0) if cells[0, c] == "." and not lost]
        assert [column(move) for move in legal_moves(position)] == open_columns
        counts = [naive.connect_four_counts(cells, side) for side in (me, enemy)]
        assert list(position.features()) == list(np.subtract(*counts))
