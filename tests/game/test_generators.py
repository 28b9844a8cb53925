from collections import Counter
from itertools import pairwise

import pytest
from scipy.stats import chisquare

from tests.game import naive
from tetrisai import Board, Player

GENERATORS = ["uniform", "bag", "sz", "lcg"]


def dealt(generator, seed, count, known_pieces=1):
    """The first pieces of a game, on a board so tall that it is not lost before."""
    player = Player("dellacherie", known_pieces=known_pieces)
    session = player.start(Board(8, 60), generator=generator, seed=seed)
    letters = ""
    for _ in range(count):
        letters += session.upcoming[0]
        session.advance(1)
    assert session.game.pieces == count
    return letters


@pytest.mark.parametrize("seed", [0, 3, 2**32 - 1, 2**32 + 3, 2**63 - 1])
def test_lcg_is_tengstrands(seed):
    assert dealt("lcg", seed, 100) == naive.lcg(seed, 100)


def test_uniform_pieces_are_independent():
    letters = dealt("uniform", 1, 5_000)
    pairs = Counter(list(pairwise(letters))[::2])
    assert len(pairs) == 49
    assert chisquare(list(pairs.values())).pvalue > 0.001


@pytest.mark.parametrize("generator", ["uniform", "bag"])
def test_neighbouring_seeds_start_with_unrelated_pieces(generator):
    firsts = "".join(dealt(generator, seed, 1) for seed in range(700))
    pairs = Counter(list(pairwise(firsts))[::2])
    assert chisquare([pairs[a, b] for a in naive.PIECES for b in naive.PIECES]).pvalue > 0.001


def test_a_bag_deals_all_seven_in_any_order():
    letters = dealt("bag", 1, 7 * 500)
    assert all(set(letters[i : i + 7]) == set(naive.PIECES) for i in range(0, len(letters), 7))
    places = Counter((index % 7, letter) for index, letter in enumerate(letters))
    assert len(places) == 49
    assert chisquare(list(places.values()), ddof=12).pvalue > 0.001


def test_sz_deals_s_and_z_only():
    counts = Counter(dealt("sz", 1, 100))
    assert set(counts) == {"S", "Z"}
    assert min(counts.values()) > 30


@pytest.mark.parametrize("generator", GENERATORS)
def test_the_seed_alone_decides_the_pieces(generator):
    letters = dealt(generator, 5, 40)
    assert dealt(generator, 5, 40, known_pieces=2) == letters


@pytest.mark.parametrize("generator", GENERATORS)
@pytest.mark.parametrize("known_pieces", [1, 2])
def test_a_generator_plays_like_its_sequence(generator, known_pieces):
    player, board = Player("bcts", known_pieces=known_pieces), Board(6, 30)
    game = player.play(board, generator=generator, seed=9, max_pieces=60)
    assert game == player.play(board, sequence=dealt(generator, 9, 61), max_pieces=60)


def test_the_default_is_uniform_with_seed_0():
    player, board = Player("bcts"), Board(6, 8)
    assert player.play(board) == player.play(board, generator="uniform", seed=0)
    assert player.play(board) != player.play(board, seed=1)


@pytest.mark.parametrize("preset", ["tengstrand-1.4.1", "dt20", "lee"])
@pytest.mark.parametrize("generator", GENERATORS)
def test_a_game_is_the_same_however_it_is_cut_up(preset, generator):
    player, board = Player(preset), Board(10, 12)
    session = player.start(board, generator=generator, seed=2)
    for pieces in (1, 0, 6, 64, 929):
        session.advance(pieces)
    game = player.play(board, generator=generator, seed=2, max_pieces=1_000)
    assert session.game == game
    assert game.board.to_array().sum() == 4 * game.pieces - 10 * game.lines


@pytest.mark.parametrize("seed", [1, 3, 2**40])
def test_a_sequence_starts_at_its_first_piece_whatever_the_seed(seed):
    player, board = Player("bcts"), Board(6, 12)
    game = player.play(board, sequence="OLIZTSJ", seed=seed)
    assert game.pieces == 7
    assert game == player.play(board, sequence="OLIZTSJ")
