"""Splitting estimates what counting counts."""

import numpy as np
import pytest

from experiments.config import load
from tests.problem.helpers import estimated, pooled, problem_of
from tetrisai import Board
from tetrisai.engine.core import Engine
from tetrisai.engine.splitting import Splitting
from tetrisai.pieces import Supply
from tetrisai.player_files import load_strategy


@pytest.mark.parametrize(
    "settings",
    [
        {"board": "10x9", "evaluator": "tengstrand-1.4.1"},
        {"board": "10x8", "evaluator": "bcts"},
        {"board": "5x24", "evaluator": "dt20"},
        {"board": "10x6", "evaluator": "dt10", "generator": "bag"},
        {"board": "10x12", "evaluator": "dellacherie", "generator": "sz"},
        {"board": "10x4", "evaluator": "dt10", "generator": "bag", "known_pieces": 2},
        {"board": "10x7", "evaluator": "dt10", "start_board": ["XX-XXXX-XX"] * 4},
    ],
    ids=lambda settings: " ".join(map(str, list(settings.values())[:3])),
)
def test_splitting_agrees_with_counting(settings):
    problem = problem_of(**settings)
    size = 50_000 if "known_pieces" in settings else 400_000
    counted, split = pooled(problem, "count", 2, size), pooled(problem, "splitting", 1, size)
    assert counted["losses"] > 300
    error = 4 / np.sqrt(counted["losses"])
    for top, bottom, tolerance in (("lines", "losses", error), ("cells", "moves", 0.05)):
        expected = counted[top] / counted[bottom]
        assert split[top] / split[bottom] == pytest.approx(expected, rel=tolerance)


def test_a_block_finds_a_rate_that_counting_could_not():
    sums = pooled(problem_of(evaluator="dt20"), "splitting", 3)
    assert sums["lines"] / sums["losses"] == pytest.approx(51e6, rel=0.5)  # as published


def test_splitting_agrees_with_counting_for_a_player_that_is_often_trapped():
    found = estimated(problem_of(weights={"area_width_1": 8}), "splitting", 10)
    counted = 12_870  # ±4%, from 2,500 games
    assert 0.7 * counted < found["low"] < counted < found["high"] < 1.4 * counted
    assert found["slow_losses"] > 0.4 * found["losses"]
    assert not found["heavy_tail"]


def test_games_that_never_return_end_the_block_in_time_and_are_flagged(monkeypatch):
    def trap_them(splitting, steps, warm_up=Splitting._warm_up):
        warm_up(splitting, steps)
        splitting.forest.edge = 1  # no board is that safe

    monkeypatch.setattr(Splitting, "_warm_up", trap_them)
    found = estimated(problem_of({"block_pieces": 60_000}, evaluator="dt20"), "splitting", 4)
    assert found["unfinished"] > 0
    assert 160_000 < found["pieces"] < 4 * 161_000
    assert found["heavy_tail"]
    assert found["low"] < found["lines"]


def test_a_block_holds_what_its_method_stands_for():
    """If this fails, stored blocks differ from new ones: give the method another number."""
    problem = problem_of({"block_pieces": 60_000})
    sums = pooled(problem, "splitting", 1)
    found = problem.metric.methods["splitting"], sums["pieces"], sums["lines"], sums["losses"]
    assert found == ("excursions-1", 45697, 617.1875273597054, 0.00012991659039309785)


def naive_depths(grid):
    """Of a board given as rows from the floor up."""
    height, width = grid.shape
    tops = [max(np.flatnonzero(column) + 1, default=0) for column in grid.T]
    walled = [height + 9, *tops, height + 9]
    holes = {(x, y) for x in range(width) for y in range(tops[x]) if not grid[y, x]}
    narrow = holes | {
        (x, y) for x in range(width) for y in range(min(walled[x], walled[x + 2])) if not grid[y, x]
    }
    runs = ({(x, y), (x, y + 1), (x, y + 2)} for x, y in narrow)
    shafts = set().union(*(run for run in runs if run <= narrow))

    def deepest(faults):
        blocked = [x for x, y in shafts if any(row == y and other != x for other, row in faults)]
        return max(map(blocked.count, range(width)))

    return deepest(holes), deepest(holes | shafts)


@pytest.mark.parametrize("width", [10, 5])
def test_shafts_are_those_of_the_naive_twin(width):
    random, seen = np.random.default_rng(width), set()
    engine = Engine(load_strategy("dt20"), width, 24)
    for _ in range(200):
        grid = random.random((24, width)) < random.uniform(0.5, 0.95)
        grid &= np.arange(24)[:, np.newaxis] < random.integers(0, 14, width)
        grid[grid.all(axis=1), 0] = False
        splitting = Splitting(engine, Board.from_array(grid[::-1]), Supply())
        splitting.forest.edge = 512  # so that the roots stay as they are
        splitting._grow(1)
        for game in range(splitting.forest.games):
            columns = splitting.forest.boards[game, :width]
            expected = naive_depths((columns >> np.arange(24)[:, np.newaxis]) & 1)
            assert tuple(splitting.forest.depths[:, game]) == expected
            seen.add(expected)
    assert len(seen) > 20


def test_sampled_boards_differ_and_are_of_all_heights():
    splitting = Splitting(Engine(load_strategy("dt20"), 10, 20), Board(10, 20), Supply())
    boards = splitting.sample_boards(800, 800)
    heights = np.frexp(boards.max(axis=1))[1]
    assert len(boards) == 800 and len(np.unique(boards, axis=0)) > 750
    assert np.bincount(np.minimum(heights // 5, 3)).min() > 40


@pytest.mark.parametrize(("board", "estimator"), [("10x7", "count"), ("10x14", "splitting")])
def test_auto_counts_only_where_games_are_often_lost(board, estimator):
    problem = problem_of(board=board, evaluator="dt10")
    assert problem.choose_estimator(pooled(problem, problem.pilot_estimator(), 1)) == estimator


@pytest.mark.parametrize(
    ("settings", "measure"),
    [({"generator": "lcg"}, {}), ({}, {"metric": "filled_cells"}), ({}, {"block_pieces": 1000})],
)
def test_auto_counts_where_splitting_cannot_work(settings, measure):
    plan = load({"problem": settings, "measure": measure}).plan
    assert (plan.pilot, plan.usual_estimator) == (None, "count")


@pytest.mark.parametrize(
    "settings",
    [
        {"board": "10x9", "evaluator": "dt10", "start_board": ["X-X-XX-X-X", "-X-XX-X-X-"] * 3},
        {"board": "10x10", "evaluator": "dt10", "start_board": ["XXXX-XXXXX"] * 6},
    ],
    ids=["ragged", "tidy"],
)
def test_splitting_agrees_with_counting_from_a_high_start(settings):
    problem = problem_of(**settings)
    counted, split = pooled(problem, "count", 1, 1_000_000), pooled(problem, "splitting", 1)
    expected, error = counted["lines"] / counted["losses"], 3 / np.sqrt(counted["losses"])
    assert split["lines"] / split["losses"] == pytest.approx(expected, rel=error + 0.05)
