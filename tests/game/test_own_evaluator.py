"""A user's function as an evaluator."""

import random
import re
from pathlib import Path

import pytest

from tests.game import naive
from tests.game.cases import random_board, random_pieces, random_rules, random_size, rows_of
from tetrisai import Board, InputError, Player

HEAD = "def evaluate(rows, width, landing_height, lines, eroded_cells, weights):\n"
WEIGHTS = {"landing_height": -1.5, "lines": 0.75, "eroded_cells": 1, "holes": -4}


def holes_in(rows, width):
    holes = covered = 0
    for row in rows:
        for x in range(width):
            holes += (covered & ~row) >> x & 1
        covered |= row
    return holes


def like_linear(rows, width, landing_height, lines, eroded_cells, weights):
    left_height = 0
    for y in range(len(rows)):
        if rows[y] & 1:
            left_height = max(left_height, len(rows) - y)
    move = weights[0] * landing_height + weights[1] * lines + weights[2] * eroded_cells
    return left_height - move - weights[3] * holes_in(rows, width)


@pytest.mark.parametrize(("depth", "known", "widest"), [(1, 1, 24), (2, 2, 7), (2, 1, 5)])
def test_it_plays_like_the_same_linear_evaluator(depth, known, widest):
    rng = random.Random(depth + known)
    # It is compiled for each size. These lie at the limits of both words.
    sizes = [(4, 4), (10, 26), (10, 27), (widest, 60), random_size(rng, widest, 60)]
    for number in range(20):
        settings = random_rules(rng) | {"depth": depth, "known_pieces": known}
        player = Player(like_linear, weights=WEIGHTS, **settings)
        slow = naive.Player("linear", weights=WEIGHTS | {"column_height_0": -1}, **settings)
        size = sizes[number % 5] if depth == 1 else (rng.randint(4, widest), 8)
        rows = random_board(rng, *size)
        board, sequence = Board.from_text(rows), random_pieces(rng, 4)
        moves, expected = player.rank(board, sequence[:known]), slow.rank(rows, sequence[:known])
        assert [(m.rotation, m.x, m.y) for m in moves] == [p[:3] for p, _ in expected]
        assert [m.equity for m in moves] == pytest.approx([value.equity for _, value in expected])
        game = player.play(board, sequence=sequence)
        assert (game.pieces, game.lines, game.over, rows_of(game.board)) == slow.play(
            rows, sequence
        )


def test_a_file_is_read_again_after_an_edit(tmp_path):
    path = tmp_path / "mine.py"
    for sign, equity in ((" ", 0), ("-", -1.5)):
        path.write_text(f"{HEAD}    return {sign}landing_height\n", encoding="utf-8-sig")
        assert Player(f"{path}:evaluate").rank(Board(4, 4), "I")[0].equity == equity


def test_writing_to_the_rows_changes_no_board():
    def scribbler(rows, width, landing_height, lines, eroded_cells, weights):
        holes = holes_in(rows, width)
        rows[:] = 5
        return holes + landing_height

    linear = Player("linear", weights={"holes": -1, "landing_height": -1})
    assert Player(scribbler).play(Board(6, 12)) == linear.play(Board(6, 12))


@pytest.mark.parametrize(
    ("source", "line", "message"),
    [
        (f"{HEAD}    x = 1\n    return x +\n", 3, "invalid syntax"),
        (f"\nimport no_such_module\n{HEAD}    return 0\n", 2, "no_such_module"),
        ("\n\ndef evaluate(board):\n    return 0\n", 3, "argument 'board'.*grid"),
        (f"{HEAD}    x = 1\n    return x + holes\n", 3, "holes"),
        (f"{HEAD}    x = 1\n    return weights['holes']\n", 3, "'holes' has no value"),
        (f"{HEAD}    x = 1\n    return weights[0]\n", 3, "IndexError"),
        (f"def rate(n):\n    return 1 / n\n{HEAD}    return rate(lines)\n", 2, "ZeroDivisionError"),
        (f"{HEAD}    if rows[0]:\n        raise ValueError('high')\n    return 0\n", 3, "high"),
        (f"import math\n{HEAD}    return math.nan\n", 2, "returned nan"),
        (f"{HEAD}    x = 1\n", 1, "returned None"),
    ],
)
def test_an_error_names_the_file_and_line(tmp_path, source, line, message):
    path = tmp_path / "mine.py"
    path.write_text(source)
    with pytest.raises(InputError, match=message) as error:
        Player(f"{path}:evaluate").play(Board(6, 8))
    assert re.match(rf"{re.escape(str(path))}:{line}: ", str(error.value))


def test_a_misspelt_function_gets_a_suggestion(tmp_path):
    (tmp_path / "mine.py").write_text(f"{HEAD}    return 0\n")
    with pytest.raises(InputError, match="did you mean 'evaluate'"):
        Player(f"{tmp_path}/mine.py:evalute")


def test_the_shipped_example_plays_like_dellacherie():
    example = Path(__file__).parents[2] / "configs" / "my_evaluator.py"
    costs = [1, -1, 1, 1, 4, 1]
    player = Player(f"{example}:evaluate", weights={f"w{n}": cost for n, cost in enumerate(costs)})
    for board in (Board(10, 10), Board(6, 20), Board(24, 8)):
        expected = Player("dellacherie").play(board, max_pieces=5_000)
        assert player.play(board, max_pieces=5_000) == expected


def test_a_helper_may_ask_numba_for_a_cache(tmp_path):
    helper = "import numba\n@numba.njit(cache=True)\ndef twice(x):\n    return 2 * x\n"
    (tmp_path / "mine.py").write_text(f"{helper}{HEAD}    return twice(landing_height)\n")
    assert Player(f"{tmp_path}/mine.py:evaluate").rank(Board(4, 4), "O")[0].equity == 1
    assert [path.name for path in tmp_path.iterdir()] == ["mine.py"]
