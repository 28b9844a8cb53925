import subprocess
import sys
from math import inf
from random import Random
from typing import NamedTuple

import numba
import pytest

from benchmarks import duels as benchmark
from experiments.duels.engines import connect_four, ywf
from experiments.duels.engines.search import WIN, alpha_beta
from experiments.duels.games import CONNECT_FOUR, GAMES, YWF
from experiments.duels.players import level
from tests.duels import naive
from tests.duels.positions import after_columns, play_out, random_game


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("game", GAMES.values(), ids=GAMES)
def test_alpha_beta_gives_the_value_and_the_move_of_minimax(game, seed):
    """Minimax runs the rules as Python, so this also checks their compiled form."""
    chance, positions = Random(seed), random_game(game, seed)
    # Small whole weights make ties, and fractions show any change in the order of the sum.
    weights = tuple(
        chance.uniform(-3, 3) // 1 if seed % 2 else chance.gauss() for _ in game.weights
    )
    cases = [(position, 1) for position in positions]
    cases += [(position, 4) for position in [positions[0], *positions[-4:]] if game is CONNECT_FOUR]
    cases += [(position, 2) for position in chance.sample(positions, 3)]
    cases += [(position, 3) for position in positions[-3:]]
    for position, depth in cases:
        value, move, _ = alpha_beta(position, depth, -inf, inf, weights)
        expected, expected_move = naive.minimax(position, depth, weights)
        assert (value, move) == (expected, expected_move)


def test_alpha_beta_prunes():
    visited = alpha_beta(CONNECT_FOUR.start, 6, -inf, inf, level(CONNECT_FOUR).weights)[2]
    assert 7**3 < visited < 7**6 / 10


def test_the_sooner_win_is_chosen():
    position = after_columns("334455")
    value, move, _ = alpha_beta(position, 6, -inf, inf, level(CONNECT_FOUR).weights)
    assert (value, position.after(move).outcome()) == (WIN + 5, -1)


def test_weights_are_named_in_the_order_of_the_features():
    assert tuple(CONNECT_FOUR.weights) == connect_four.Features._fields
    assert tuple(YWF.weights) == ywf.Features._fields


def test_the_levels_of_ywf():
    assert [str(level(YWF, name)) for name in ("easy", "Normal", "HARD")] == [
        "random play",
        "alpha-beta at depth 3",
        "alpha-beta at depth 5",
    ]


@pytest.mark.parametrize("game", GAMES.values(), ids=GAMES)
def test_normal_beats_easy(game):
    chance, players = Random(1), (level(game, "normal"), level(game, "easy"))
    openings = [game.opening(2, chance)[1] for _ in range(10)]
    assert [play_out(opening, players, chance)[0] for opening in openings] == [1] * 10


def test_the_methods_of_positions_hide_no_field_of_another_tuple():
    class Other(NamedTuple):
        moves: int
        features: float

    assert numba.njit(lambda other: other.moves + other.features)(Other(1, 0.5)) == 1.5


def test_a_second_process_compiles_nothing():
    code = """
from random import Random
from experiments.duels.engines.search import alpha_beta, blog
from experiments.duels.games import GAMES
from experiments.duels.players import level
for game in GAMES.values():
    for name in game.levels:
        level(game, name).choose(game.start, Random())
print(sum(kernel.stats.cache_misses.total() for kernel in (alpha_beta, blog)))
"""
    outputs = [subprocess.check_output([sys.executable, "-c", code]) for _ in range(2)]
    assert int(outputs[1]) == 0


def test_the_benchmark_prints_both_rates_for_each_game(capsys):
    benchmark.main(seconds=0)
    rows = [line.replace(",", "").split() for line in capsys.readouterr().out.splitlines()[1:]]
    assert [row[0] for row in rows] == list(GAMES)
    for _, compiled, plain, ratio in rows:
        assert float(ratio) == pytest.approx(float(compiled) / float(plain), abs=1)
