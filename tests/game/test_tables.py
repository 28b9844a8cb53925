"""The evaluator `tables` looks up what the naive version does, and its files are checked."""

import random

import numpy as np
import pytest

from tests.game import naive, naive_tables
from tests.game.cases import (
    play_by_rank,
    random_board,
    random_pieces,
    random_rules,
    random_size,
    rows_of,
)
from tetrisai import Board, InputError, Player
from tetrisai.engine.core import Engine
from tetrisai.evaluators.tables import FEATURES, UNIT, UNITS, Tables, feature_axes, shape_of
from tetrisai.kernels.layout import QUEUE_BITS
from tetrisai.kernels.search import decide
from tetrisai.rules import RuleSet
from tetrisai.strategy import Strategy

SIZES = [(4, 4), (4, 60), (5, 5), (6, 9), (7, 4), (10, 26), (10, 27), (16, 60)]


def random_tables(seed, size, features=FEATURES, most=32767):
    rng, axes = np.random.default_rng(seed), feature_axes(*size)
    return {
        name: rng.integers(-most, most + 1, shape_of(axes[name]), np.int16) for name in features
    }


def random_inputs(seed, tables, least=-600, most=600):
    rng = np.random.default_rng(seed)
    return {
        f"{name}_inputs": rng.integers(least, most + 1, (*table.shape, UNITS), np.int16)
        for name, table in tables.items()
    }


def player_of(folder, size, tables, **settings):
    np.savez(folder / "fit.npz", **tables)
    text = f"evaluator: tables\nboard: {size[0]}x{size[1]}\narrays: fit.npz\n"
    (folder / "fit.yaml").write_text(text)
    return Player(folder / "fit.yaml", **settings)


def test_every_term_of_every_move_is_the_naive_one(tmp_path):
    rng, checked = random.Random(1), 0
    for seed, size in enumerate(SIZES + [random_size(rng, 12) for _ in range(24)]):
        features = rng.choice([FEATURES, FEATURES, rng.sample(FEATURES, 4)])
        tables, settings = random_tables(seed, size, features), random_rules(rng)
        if seed % 2 and size[0] <= 12:
            fed = {name: tables[name] for name in rng.sample(features, len(features) - 1)}
            # Inputs of one sign reach the end of a sum's range in any order.
            tables |= random_inputs(seed, fed, *rng.choice([(), (), (0, 2000), (-2000, 0)]))
        player, rules = (
            player_of(tmp_path, size, tables, **settings),
            naive.Rules(*settings.values()),
        )
        for _ in range(5):
            board = Board.from_text(random_board(rng, *size))
            for move in player.rank(board, random_pieces(rng, 1)):
                expected = naive_tables.terms(tables, rows_of(move.board), rules)
                assert {name: term / UNIT for name, term in move.terms.items()} == expected
                assert move.equity == sum(expected.values()) * UNIT
                checked += 1
    assert checked > 1000


@pytest.mark.parametrize(("most", "folds"), [(4000, True), (32767, False)])
@pytest.mark.parametrize("size", [(7, 4), (10, 10), (10, 26), (12, 30)], ids=str)
def test_folded_tables_give_the_same_values(size, most, folds):
    rng, tables = random.Random(3), Tables("t", size=size, tables=random_tables(3, size, most=most))
    engine = Engine(Strategy(tables, RuleSet("drop")), *size)
    assert engine.scorer.struct.folds == folds
    for number in range(200):
        values, columns = [], Board.from_text(random_board(rng, *size)).columns
        for explains in (False, True):  # an explanation is by the plain tables
            ply = engine.ply(explains=explains)
            ply.board[: size[0]] = columns
            decide(engine.rules, engine.policy, ply, (-1 << QUEUE_BITS) | (number % 7))
            values.append(ply.values[: ply.batches].tolist())
        assert values[0] == values[1]


@pytest.mark.parametrize("preset", ["tables-10x10", "tables-10x10-v2"])
@pytest.mark.parametrize("lookahead", [{}, {"known_pieces": 2}, {"depth": 2}], ids=str)
def test_play_follows_the_ranking(preset, lookahead):
    player, board = Player(preset, **lookahead), Board(10, 10)
    sequence = random_pieces(random.Random(2), 60)
    *_, last = play_by_rank(player, board, sequence)
    assert player.play(board, sequence=sequence).board == last.board


def test_a_board_that_the_tables_do_not_cover_is_refused():
    with pytest.raises(InputError, match="'tables-10x10' cover only a board of 10x10, not 10x20"):
        Player("tables-10x10").play(Board(10, 20))


def test_tables_have_no_weights_to_set():
    with pytest.raises(InputError, match="no named weights"):
        Player("tables-10x10", weights={"height": 1})


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({}, "name the file that holds the tables"),
        ({"heigth": np.zeros((6, 7), np.int16)}, "did you mean 'height'"),
        ({"height": np.zeros((6, 8), np.int16)}, r"in the shape \(6, 7\)"),
        ({"height": np.zeros((6, 7))}, "16-bit integers"),
        (
            {"height": np.zeros((6, 7), np.int16), "height_inputs": np.zeros((6, 7, 8), np.int16)},
            r"in the shape \(6, 7, 32\)",
        ),
        ({"height_inputs": np.zeros((6, 7, 32), np.int16)}, "needs the table 'height'"),
        ({"height": np.array([print], object)}, "cannot read"),
    ],
)
def test_wrong_tables_are_refused(tmp_path, tables, message):
    with pytest.raises(InputError, match=message):
        player_of(tmp_path, (6, 6), tables)


def test_a_cut_file_of_tables_is_refused(tmp_path):
    player_of(tmp_path, (6, 6), random_tables(0, (6, 6)))
    (tmp_path / "fit.npz").write_bytes((tmp_path / "fit.npz").read_bytes()[:1000])
    with pytest.raises(InputError, match=r"cannot read .*fit\.npz"):
        Player(tmp_path / "fit.yaml")
