"""Functions as people write them: what they may ask for, and when they are compiled."""

import inspect
import logging
import math
import sys
from types import FunctionType

import numpy as np
import pytest

from tetrisai import Board, InputError, Player
from tetrisai.engine.advice import poor_play_remark
from tetrisai.engine.core import Engine
from tetrisai.engine.own.rewriting import rewritten
from tetrisai.usercode.survey import codes_in

COSTS = {"aggregate_height": 0.51, "lines": -0.76, "holes": 0.36, "bumpiness": 0.18}
BOARD = Board(10, 10)


def tops_of(grid):
    columns = ("".join(map(str, column)) for column in zip(*grid, strict=True))
    return [len(column.lstrip("0")) for column in columns]


def from_lists(grid, lines, weights):
    tops = tops_of(grid)
    counts = {
        "aggregate_height": sum(tops),
        "lines": lines,
        "holes": sum(tops) - sum(map(sum, grid)),
        "bumpiness": sum(abs(tops[x] - tops[x + 1]) for x in range(len(tops) - 1)),
    }
    return sum(weights[name] * count for name, count in counts.items())


def from_bitmasks(rows, width, lines, /, weights):
    return from_lists([[int(row) >> x & 1 for x in range(width)] for row in rows], lines, weights)


def from_a_global_dict(*, features):
    return sum(cost * features[name] for name, cost in COSTS.items())


def from_the_weights_names(features, weights):
    return sum(weights[name] * features[name] for name in weights.keys())  # noqa: SIM118


def from_generators(features, heights, weights):
    steps = sum(abs(heights[x] - heights[x + 1]) for x in range(len(heights) - 1))
    others = ("aggregate_height", "lines", "holes")
    return weights.bumpiness * steps + sum(weights[name] * features[name] for name in others)


def from_features_and_heights(weights, heights, features):
    total = weights["lines"] * features.lines + weights.holes * features["holes"]
    for x in range(len(heights)):
        total += weights[0] * heights[x] + weights[3] * abs(heights[x] - heights[max(x - 1, 0)])
    return total


def why_plain(player):
    return Engine(player.strategy, BOARD.width, BOARD.height, sifts=False).scorer.why_plain


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (from_lists, "numba cannot compile"),
        (from_bitmasks, "numba cannot compile"),
        (from_a_global_dict, "numba cannot compile"),
        (from_the_weights_names, "numba cannot compile"),
        (from_generators, ""),
        (from_features_and_heights, ""),
    ],
)
def test_every_way_to_write_an_evaluator_plays_alike(function, reason):
    player, linear = (
        Player(function, weights=COSTS),
        Player("linear", weights=COSTS, better="lower"),
    )
    assert why_plain(player)[:20] == reason
    game = player.play(BOARD, max_pieces=60)
    assert game == linear.play(BOARD, max_pieces=60)
    equities = [[move.equity for move in each.rank(game.board, "L")] for each in (player, linear)]
    assert equities[0] == pytest.approx(equities[1])


def test_plain_python_is_announced_once_with_its_speed_and_a_remedy(caplog):
    def with_a_global_dict(heights):
        return COSTS["aggregate_height"] * sum(heights)

    with caplog.at_level(logging.WARNING):
        for _ in range(2):
            Player(with_a_global_dict).rank(BOARD, "O")
    [line] = caplog.messages
    assert all(
        part in line for part in ("with_a_global_dict", "pieces a second", "COSTS must be a")
    )


def folding(numbers, limit):
    total = max(n for n in numbers) - min([2 * n for n in numbers if n >= 0])
    while any(n > total for n in numbers) and not all(n > limit for n in numbers):
        total += 1 + sum(a * b for a in numbers if a for b in range(a) if b != limit)
    nested = sum(total * max(n + m for m in numbers) for n in numbers)
    return nested, [sum(n * m for m in numbers) for n in numbers], sorted(-n for n in numbers)


def test_rewritten_comprehensions_mean_the_same():
    code = rewritten(folding.__code__)
    assert not any(inner.co_flags & inspect.CO_GENERATOR for inner in codes_in(code))
    twin, rng = FunctionType(code, globals()), np.random.default_rng(0)
    for limit, *numbers in rng.integers(0, 9, (200, 5)).tolist():
        assert twin(numbers, limit) == folding(numbers, limit)
    with pytest.raises(ValueError, match=r"^$"):
        twin([], 0)


def test_a_function_whose_file_has_been_edited_is_not_rewritten(tmp_path):
    scope, path = {}, tmp_path / "mine.py"
    exec(compile("def f(xs):\n    return sum(x for x in xs)\n", path, "exec"), scope)
    path.write_text("def f(xs):\n    return sum(2 * x for x in xs)\n")
    assert rewritten(scope["f"].__code__) is scope["f"].__code__


def test_python_is_the_truth_where_compiled_code_differs():
    def on_high_boards(heights):
        return 2 ** -max(int(heights[0]) - 6, 0)

    player = Player(on_high_boards)
    assert "where Python gives" in why_plain(player)
    tower = Board.from_rows(10, [0] * 2 + [1] * 8)
    assert {move.equity for move in player.rank(tower, "O")} == {2**-2, 2**-4}


def test_a_whole_number_can_count_and_a_switch_can_choose():
    def evaluate(heights, weights):
        return sum(sorted(heights, reverse=weights["highest"])[: weights["columns"]])

    for highest, equity in ((True, 4), (False, 0)):
        player = Player(evaluate, weights={"columns": 3, "highest": highest})
        assert player.rank(BOARD, "O")[0].equity == equity


def test_a_new_player_reads_its_globals_afresh_and_an_old_one_keeps_them():
    costs = np.ones(1)

    def evaluate(landing_height):
        return costs[0] * landing_height

    players = []
    for costs[0] in (2, 6):
        players.append(Player(evaluate))
    assert [player.rank(BOARD, "O")[0].equity for player in players] == [1, 3]
    assert players[0].strategy.settings() != players[1].strategy.settings()


@pytest.mark.parametrize("path", ["'net.npy'", "Path(__file__).parent / 'net.npy'", "{full!r}"])
def test_a_file_s_data_and_modules_are_read_afresh(tmp_path, path):
    (tmp_path / "mine.py").write_text(
        "from pathlib import Path\nimport numpy as np\nimport helper\n"
        f"NET = {{'bias': np.load({path.format(full=str(tmp_path / 'net.npy'))})}}\n"
        "def evaluate(lines):\n    return NET['bias'] + helper.MORE\n"
    )
    players = []
    for bias, more in ((1, 10), (2, 10), (2, 20)):
        np.save(tmp_path / "net.npy", bias)
        (tmp_path / "helper.py").write_text(f"MORE = {more}\n")
        players.append(Player(tmp_path / "mine.py"))
    assert [player.rank(BOARD, "O")[0].equity for player in players] == [11, 12, 22]
    assert len({repr(player.strategy.settings()) for player in players}) == 3


def test_each_file_imports_its_own_neighbours_whenever_it_does(tmp_path):
    players = []
    for value in "12":
        (tmp_path / value / "parts").mkdir(parents=True)
        (tmp_path / value / "parts/more.py").write_text(f"VALUE = {value}")
        text = "def evaluate(lines):\n    from parts import more\n    return more.VALUE\n"
        (tmp_path / value / "mine.py").write_text(text)
        players.append(Player(tmp_path / value / "mine.py"))
    assert [player.rank(BOARD, "O")[0].equity for player in players * 2] == [1, 2, 1, 2]


def test_a_function_that_needs_arrays_gets_them_without_importing_numpy():
    assert Player(lambda heights: heights.max()).rank(BOARD, "O")[0].equity == 2


def test_a_function_that_means_two_things_is_told_which_it_gets(caplog):
    def walled(heights):
        return sum(height for height in [99] + heights)  # noqa: RUF005

    assert Player(walled).rank(BOARD, "O")[0].equity == 99 + 4
    assert "gets `heights` as a list" in caplog.text


def two_costs(landing_height, features, weights):
    return weights[0] * landing_height + weights[1] * features.holes


@pytest.mark.parametrize("scale", [1e-10, 1e10])
def test_the_scale_of_the_weights_changes_no_move(scale):
    def game(evaluator, **weights):
        return Player(evaluator, weights=weights).play(Board(10, 20))

    assert game(two_costs, a=scale, b=4 * scale) == game(two_costs, a=1, b=4)
    usual = game("linear", landing_height=-1, holes=-1e3)
    assert game("linear", landing_height=-min(scale, 1), holes=-max(scale, 1)) == usual


def test_a_reversed_sign_gets_a_hint_and_better_turns_it():
    rewards = {"a": -1, "b": -4}
    assert "better: higher" in poor_play_remark(Player(two_costs, weights=rewards).strategy, 10, 10)
    assert "better: lower" in poor_play_remark(Player("linear", weights=COSTS).strategy, 10, 10)
    turned = Player(two_costs, weights=rewards, better="higher")
    assert poor_play_remark(turned.strategy, 10, 10) is None
    assert turned.play(BOARD) == Player(two_costs, weights={"a": 1, "b": 4}).play(BOARD)


def with_none_for_empty(grid):
    return sum(cell is not None for row in grid for cell in row)


def by_columns(grid):
    return sum(len(column) - column.index(1) for column in grid if 1 in column)


@pytest.mark.parametrize("function", [with_none_for_empty, by_columns])
def test_a_function_that_misreads_the_board_is_told_its_form(function):
    remark = poor_play_remark(Player(function).strategy, 10, 10)
    assert "grid[y][x], top row first, and its cells are 0 or 1" in remark
    assert poor_play_remark(Player(from_lists, weights=COSTS).strategy, 10, 10) is None


def test_infinity_of_either_sign_is_a_value():
    def evaluate(heights):
        return {2: -math.inf, 0: math.inf}[heights[-1]]

    moves = Player(evaluate).rank(BOARD, "O")
    assert (moves[0].x, moves[0].equity, moves[1].equity) == (8, -math.inf, math.inf)


def endless(x):
    return endless(x + 1) + 1


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda rows: rows[0][0], "name the argument `grid`"),
        (lambda rows, width, height, lines, eroded, weights: 0, "'height'; arguments go by name"),
        (lambda *given: 0, r"'\*given'; arguments go by name"),
        (lambda weights: sum(weights[name] for name in weights), r"use weights.keys\(\)"),
        (lambda features: features["hole"], "did you mean 'holes'"),
        (lambda lines: endless(lines), "RecursionError"),
        (lambda heights: sys.exit(), "SystemExit"),
    ],
)
def test_a_fault_is_explained(function, message):
    with pytest.raises(InputError, match=rf"test_ordinary_python.py:\d+: .*{message}"):
        Player(function, weights={"a": 0.5}).rank(BOARD, "O")


def test_the_weights_answer_as_a_dict_does():
    def evaluate(weights):
        return len({**weights}) + sum(weights.values()) + dict(weights.items())["b"]

    assert Player(evaluate, weights={"a": 10, "b": 100}).rank(BOARD, "O")[0].equity == 212
