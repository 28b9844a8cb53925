"""`play` skips moves that cannot win; `rank` scores them all. Both must match `naive`."""

import math
import random

import pytest

from tests.game import naive
from tests.game.cases import (
    FAMILIES,
    LINEAR_PRESETS,
    assert_same_game,
    assert_same_ranking,
    feature_names,
    play_by_rank,
    random_board,
    random_pieces,
    random_rules,
    random_size,
    rows_of,
)
from tests.game.naive_evaluators import TENGSTRAND
from tetrisai import Board, Player

each_family = pytest.mark.parametrize("family", FAMILIES)

SIZES = [(4, 4), (4, 60), (24, 4), (24, 60), (10, 20), (10, 26), (10, 27), (16, 40), (17, 26)]
LOOKAHEADS = [(depth, known) for depth in (2, 3) for known in range(1, depth + 1)]


def random_case(rng, family, width, height, sliding=None):
    preset, settings = FAMILIES[family](rng, width, height)
    settings |= random_rules(rng, sliding)
    return preset, settings, random_board(rng, width, height)


@pytest.mark.parametrize("rules", naive.RULES)
@pytest.mark.parametrize("preset", [*TENGSTRAND, *LINEAR_PRESETS])
def test_every_preset_plays_under_every_rule_set(preset, rules):
    rng = random.Random(preset + rules)
    rows = random_board(rng, 8, 10)
    assert_same_ranking(preset, {"rules": rules}, rows, random_pieces(rng, 1))
    assert_same_game(preset, {"rules": rules}, ("-" * 6,) * 8, random_pieces(rng, 12))


@pytest.mark.parametrize("preset", [*TENGSTRAND, *LINEAR_PRESETS])
def test_a_preset_defaults_to_the_game_it_was_published_for(preset):
    rows = ("-" * 6,) * 5 + ("XX----", "X---X-", "X--XX-")
    assert_same_game(preset, {}, rows, "LJTSZIOTLJ")


@pytest.mark.parametrize("name", feature_names(5))
def test_each_feature_alone(name):
    rng = random.Random(name)
    for sign in (1, -1) * 4:
        settings = random_rules(rng, sliding=False) | {"before_clearing": rng.random() < 0.3}
        settings["weights"] = {name: sign}
        rows = random_board(rng, rng.choice([5, 10]), rng.randint(4, 26))
        assert_same_ranking("linear", settings, rows, random_pieces(rng, 1))
        assert_same_game("linear", settings, rows, random_pieces(rng, 4))


@each_family
def test_rankings_of_random_positions(family):
    rng = random.Random(1)
    sizes = SIZES * 4 + [random_size(rng) for _ in range(300)]
    for size in sizes:
        assert_same_ranking(*random_case(rng, family, *size), random_pieces(rng, 1))


@each_family
def test_games_on_boards_of_any_size(family):
    rng = random.Random(2)
    sizes = SIZES * 2 + [random_size(rng) for _ in range(60)]
    for size in sizes:
        assert_same_game(*random_case(rng, family, *size), random_pieces(rng, 8))


@pytest.mark.parametrize("height", [4, 25, 26, 27, 59, 60])
@pytest.mark.parametrize("before_clearing", [False, True])
def test_pieces_that_stick_out_at_the_top_of_a_word(height, before_clearing):
    rng = random.Random(height)
    for _ in range(10):
        width = rng.choice([4, 10])
        weights = {name: rng.uniform(-1, 1) for name in feature_names(width)}
        settings = {"rules": "drop-clear-first", "before_clearing": before_clearing}
        shaft, depth = rng.randrange(width), rng.randint(1, 3)
        gaps = [shaft] * depth + [(shaft + 2) % width] * (height - depth)
        rows = tuple("X" * x + "-" + "X" * (width - x - 1) for x in gaps)
        for piece in "ILJT":
            assert_same_ranking("linear", settings | {"weights": weights}, rows, piece)
            assert_same_ranking("tengstrand-1.4.1", {"rules": "drop-clear-first"}, rows, piece)


@each_family
def test_games_of_straight_drops_on_narrow_boards(family):
    """These are the games that sweeps play, and that the kernels are tuned for."""
    rng = random.Random(3)
    for _ in range(200):
        size = random_size(rng, 10, 60)
        assert_same_game(*random_case(rng, family, *size, sliding=False), random_pieces(rng, 12))


@each_family
def test_long_games_follow_the_ranking(family):
    """State that a kernel carries from piece to piece must not drift."""
    rng = random.Random(4)
    for _ in range(20):
        size = random_size(rng, 10, 60)
        preset, settings, rows = random_case(rng, family, *size, sliding=False)
        player, board = Player(preset, **settings), Board.from_text(rows)
        sequence = random_pieces(rng, 300)
        moves = list(play_by_rank(player, board, sequence))
        game = player.play(board, sequence=sequence)
        assert (game.pieces, game.lines) == (len(moves), sum(move.lines for move in moves))
        assert game.board == (moves[-1].board if moves else board)
        assert game.over == (len(moves) < len(sequence))


@pytest.mark.parametrize("value", [-1000, 1000])
@pytest.mark.parametrize("name", [*TENGSTRAND["tengstrand-1.4.1"]])
def test_a_weight_at_its_limit(name, value):
    rng = random.Random(f"{name}{value}")
    # Powers of a thousand soon leave no digits for the other terms, so those boards are low.
    height = 4 if name.startswith("hollow") or name == "height_decay" else 12
    settings = {"weights": {name: value}, "rules": rng.choice(["atari", "drop"])}
    rows = random_board(rng, 10, height)
    assert_same_game("tengstrand-1.4.1", settings, rows, random_pieces(rng, 6))


def test_wild_weights_still_play_a_move_that_is_best_up_to_rounding():
    """Any bound that lets `play` skip a move must hold for these too."""
    rng = random.Random(6)
    for _ in range(300):
        width, height = random_size(rng, 12, 60)
        preset, settings, rows = random_case(rng, "tengstrand", width, height)
        for name in settings["weights"]:
            settings["weights"][name] = rng.uniform(-1, 1) * rng.choice([2, 30, 1000])
        piece, slow = random_pieces(rng, 1), naive.Player(preset, **settings)
        options = [(move.board, value.equity) for move, value in slow.options(rows, piece, ())]
        game = Player(preset, **settings).play(Board.from_text(rows), sequence=piece)
        assert game.over == (not options)
        if options and all(math.isfinite(equity) for _, equity in options):
            best = min(equity for _, equity in options)
            played = min(equity for board, equity in options if board == rows_of(game.board))
            assert played == pytest.approx(best, rel=1e-9, abs=1e-6), (
                preset,
                settings,
                rows,
                piece,
            )


@each_family
@pytest.mark.parametrize("size", [(4, 60), (10, 6), (10, 26), (17, 6)])
@pytest.mark.slow
def test_lookahead_on_larger_boards(family, size):
    rng = random.Random(str(size))
    for _ in range(3):
        preset, settings, rows = random_case(rng, family, *size)
        assert_same_game(preset, settings | {"known_pieces": 2}, rows, random_pieces(rng, 2))


@each_family
@pytest.mark.parametrize(("depth", "known"), LOOKAHEADS)
def test_lookahead(family, depth, known):
    rng = random.Random(10 * depth + known)
    # Naive search is slow. Narrow boards keep it short, and low ones make losing a real chance.
    cases, widest = {(2, 2): (30, 8), (2, 1): (20, 6), (3, 3): (20, 5)}.get((depth, known), (6, 4))
    for _ in range(cases):
        size = rng.randint(4, widest), rng.randint(4, widest + 2)
        preset, settings, rows = random_case(rng, family, *size)
        settings |= {"depth": depth, "known_pieces": known}
        assert_same_ranking(preset, settings, rows, random_pieces(rng, known))
        assert_same_game(preset, settings, rows, random_pieces(rng, 2))


@each_family
@pytest.mark.parametrize(("depth", "known"), LOOKAHEADS)
def test_lookahead_in_play_follows_the_ranking_at_full_width(family, depth, known):
    rng = random.Random(10 * depth + known)
    for _ in range(4 if depth == 3 else 20):
        preset, settings, rows = random_case(rng, family, 10, rng.randint(5, 12), sliding=False)
        player = Player(preset, **settings | {"depth": depth, "known_pieces": known})
        board, sequence = Board.from_text(rows), random_pieces(rng, 2 if depth == 3 else 20)
        boards = [board, *(move.board for move in play_by_rank(player, board, sequence))]
        assert player.play(board, sequence=sequence).board == boards[-1]


@each_family
def test_more_letters_deepen_a_ranking(family):
    rng = random.Random(5)
    for count in (2, 3) * 3:
        assert_same_ranking(*random_case(rng, family, 5, 6), random_pieces(rng, count))
