"""A function of many moves at once plays as the linear player with the same weights does."""

import copy
import random

import numpy as np
import pytest

from experiments import config
from experiments.problems.tetris import blocks
from tests.game.cases import random_board, random_pieces, random_rules
from tetrisai import Board, InputError, Player
from tetrisai.engine.core import Engine
from tetrisai.engine.game_loop import GameLoop
from tetrisai.kernels.batch import MAX_MOVES
from tetrisai.pieces import Supply


class Network:
    """A preset's weights, and a note of the rows in each call."""

    def __init__(self, preset="dt10"):
        self.weights = np.array(list(Player(preset).evaluator.weights.values()))
        self.calls = []

    def predict(self, features):
        self.calls.append(len(features))
        return -features @ self.weights


def engine_of(player, board):
    return Engine(player._strategy, board.width, board.height)  # live, so that calls are noted


@pytest.mark.parametrize("seed", range(12))
def test_it_ranks_and_plays_as_the_preset(seed):
    rng = random.Random(seed)
    preset, depth = rng.choice(["dt10", "lee", "dellacherie"]), rng.choice([1, 1, 2])
    game = {**random_rules(rng), "known_pieces": rng.randint(1, depth), "depth": depth}
    ours = Player(Network(preset).predict, features=preset, batch=True, **game)
    theirs = Player(preset, **game)
    board = Board.from_text(random_board(rng, rng.choice([6, 10]), rng.randint(6, 12)))
    letters = random_pieces(rng, 30 if depth == 1 else 4)
    moves, expected = (player.rank(board, letters[:depth]) for player in (ours, theirs))
    assert [move.cells for move in moves] == [move.cells for move in expected]
    assert [move.equity for move in moves] == pytest.approx([move.equity for move in expected])
    assert ours.play(board, sequence=letters) == theirs.play(board, sequence=letters)


@pytest.mark.parametrize(
    ("looks", "generator", "length", "turns"),
    [
        ({}, "uniform", 0, 4007),
        ({}, "lcg", 25, None),
        ({"known_pieces": 2}, "bag", 0, 400),
        ({"depth": 2}, "uniform", 0, 80),  # more moves than one call takes
    ],
)
def test_games_side_by_side_are_those_played_one_by_one(looks, generator, length, turns):
    network, board = Network(), Board(10, 5)
    player = Player(network.predict, features="dt10", batch=True, **looks)
    ours = GameLoop(engine_of(player, board), board, Supply(generator, 3), length, 40)
    network.calls.clear()
    if turns:
        ours.play(turns)
        assert ours.total("pieces") + ours.total("losses") == turns
    else:
        ours.play(games=93)
        assert ours.games == 93 and ours.total("completed") and ours.total("losses")
    linear = engine_of(Player("dt10", **looks), board)
    seeds = np.random.SeedSequence(3).generate_state(40, np.uint64).tolist()
    theirs = [GameLoop(linear, board, Supply(generator, seed), length) for seed in seeds]
    for match, alone in zip(ours.matches, theirs, strict=True):
        if turns:
            alone.play(match.pieces + match.losses)
        else:
            alone.play(games=match.losses + match.completed)
        assert match.board.tolist() == alone.matches[0].board.tolist()
    assert ours.lines == sum(alone.lines for alone in theirs)
    assert ours.games == sum(alone.games for alone in theirs)
    assert (ours.total("fillings") == sum(alone.total("fillings") for alone in theirs)).all()
    assert len({match.board.tobytes() for match in ours.matches}) > 20
    if looks == {"depth": 2}:
        assert MAX_MOVES - 40 < max(network.calls) <= MAX_MOVES
    elif turns:
        assert len(network.calls) == -(-turns // 40)


def arena_of(problem, **measure):
    settings = {"problem": {"evaluator": "dt10", **problem}, "measure": measure}
    return config.load(settings).plan.problem._arena


@pytest.mark.parametrize(
    ("problem", "looks"),
    [
        ({"board": "10x12"}, {}),
        ({"board": "10x6", "generator": "bag"}, {"known_pieces": 2, "depth": 1}),
    ],
)
def test_splitting_gives_the_presets_very_sums_with_many_boards_a_call(problem, looks):
    network, arena = Network(), arena_of(problem)
    ours = Player(network.predict, features="dt10", batch=True, **looks)
    sums = blocks.split(arena, ours._strategy, 1, 40_000).sums
    assert sums == blocks.split(arena, Player("dt10", **looks).strategy, 1, 40_000).sums
    assert sums["losses"] > 0
    assert len(network.calls) < sums["pieces"] / 4


def test_counting_on_many_boards_finds_the_presets_loss_rate():
    network, arena = Network(), arena_of({"board": "10x6"})
    ours = Player(network.predict, features="dt10", batch=True)
    sums = blocks.count(arena, ours._strategy, 1, 200_000).sums
    truth = blocks.count(arena, Player("dt10").strategy, 1, 1_000_000).sums
    assert sums["pieces"] == 200_000 and sums["losses"] > 500
    assert sums["losses"] == pytest.approx(truth["losses"] / 5, rel=0.1)
    assert len(network.calls) < sums["pieces"] / 50


def test_a_player_follows_its_network_through_training_but_a_copy_does_not():
    network, board = Network(), Board(10, 10)
    player = Player(network.predict, features="dt10", batch=True)
    before, game = player.strategy, player.play(board, max_pieces=100)
    kept = copy.deepcopy(player)
    network.weights *= -1
    assert player.play(board, max_pieces=100).over
    assert kept.play(board, max_pieces=100) == game and not game.over
    assert player.strategy.settings() != before.settings()


def test_it_may_have_weights_want_higher_values_and_spoil_its_argument():
    def worth(features, weights):
        features *= [weights["lines"], weights["holes"], -1]
        return features.sum(axis=1, keepdims=True).tolist()

    weights, board = {"lines": 2, "holes": -4, "landing_height": -1}, Board(10, 10)
    ours = Player(worth, features=list(weights), batch=True, better="higher", weights=weights)
    assert ours.play(board) == Player("linear", weights=weights).play(board)


def test_tiny_chances_of_losing_are_told_apart():
    network, board = Network(), Board(10, 20)
    chance = Player(lambda x: np.exp(network.predict(x) / 10 - 300), features="dt10", batch=True)
    assert chance.play(board, max_pieces=200) == Player("dt10").play(board, max_pieces=200)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: x @ np.ones(4), r"test_batch.py:\d+: ValueError: .* of shape \(\d+, 9\)"),
        (lambda x: x, r"one value for each row, not an array of shape \(\d+, 9\)"),
        (lambda x: None, "one value for each row, not None"),
        (lambda x: np.where(x[:, 4] > 0, np.nan, 0), r"nan, .* holes=[1-9]"),
        (lambda x: np.random.default_rng().random(len(x)), "switch off dropout"),
        (lambda x: x[:, 0] - x[:, 0].mean(), "other rows of its batch"),
    ],
)
def test_a_faulty_function_is_named(function, message):
    with pytest.raises(InputError, match=message):
        Player(function, features="dt10", batch=True).play(Board(10, 10))


@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt])
@pytest.mark.parametrize("play", [blocks.count, blocks.split])
def test_a_fault_in_the_midst_of_a_block_ends_it_at_once(play, error):
    network = Network()

    def predict(features):
        values = network.predict(features)
        if len(network.calls) >= 50:
            raise error
        return values

    strategy = Player(predict, features="dt10", batch=True)._strategy
    with pytest.raises(error if error is KeyboardInterrupt else InputError):
        play(arena_of({"board": "10x10"}), strategy, 1, 10**9)
    assert len(network.calls) == 50


@pytest.mark.parametrize(
    ("evaluator", "settings", "message"),
    [
        (sum, {"batch": True}, "needs `features`"),
        (sum, {"batch": True, "features": []}, "needs `features`"),
        (sum, {"features": "dt10"}, "go with `batch`"),
        ("dt10", {"batch": True, "features": "dt10"}, "only a function"),
        (sum, {"batch": True, "features": ["column_height_12"]}, "10 columns"),
    ],
)
def test_wrong_settings_are_refused(evaluator, settings, message):
    with pytest.raises(InputError, match=message):
        Player(evaluator, **settings).play(Board(10, 10))
