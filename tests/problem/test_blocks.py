"""Blocks that are counted agree with the games that `Player` plays."""

import math
import pickle

import numpy as np
import pytest

import experiments
from tests.problem.helpers import pooled, problem_of
from tetrisai import Board, InputError, Player


def test_a_block_is_the_stretch_of_a_game_after_its_warm_up():
    problem = problem_of({"metric": "tail_share", "threshold": 22, "warm_up": 70})
    session = Player("tengstrand-1.4.1").start(Board(10, 20), seed=5)
    session.advance(70)
    lines_before, fillings = session.game.lines, []
    for _ in range(300):
        session.advance()
        fillings.append(int(session.game.board.to_array().sum()))

    played = problem.play(problem.baseline, "count", 5, 300)

    assert played.sums["pieces"] == played.sums["moves"] == 300
    assert played.sums["lines"] == session.game.lines - lines_before
    assert played.sums["cells"] == sum(fillings)
    assert 0 < played.sums["tail"] == sum(cells > 22 for cells in fillings)
    assert np.array_equal(played.histogram, np.bincount(fillings, minlength=200))


def test_counting_finds_the_mean_of_whole_games():
    sums = pooled(problem_of(board="10x6", evaluator="dellacherie"), "count", 1, 400_000)
    player = Player("dellacherie")
    lines = [player.play(Board(10, 6), seed=seed).lines for seed in range(600)]
    assert sums["games"] == sums["losses"] > 1000
    assert sums["lines"] / sums["losses"] == pytest.approx(np.mean(lines), rel=0.12)


def test_points_follow_the_table_and_games_end_at_their_length():
    measure = {"metric": "points", "max_pieces": 10, "line_points": [1, 10, 100, 1000]}
    well = ["-" + "X" * 9] * 4
    problem = problem_of(measure, evaluator="dt20", sequence="I", start_board=well, board="10x8")
    assert pooled(problem, "count", 1)["points"] == 1000

    sums = pooled(problem_of(measure, evaluator="dt20"), "count", 1, 95)
    assert (sums["games"], sums["pieces"], sums["losses"]) == (10, 100, 0)


def test_a_player_that_loses_at_once_still_finishes_its_block():
    spawn_is_blocked = ["-XXXXXXXX-"] * 4
    problem = problem_of({"warm_up": 100}, start_board=spawn_is_blocked)
    for estimator in ("count", "splitting"):
        sums = pooled(problem, estimator, 1, 20_000)
        assert sums["lines"] == 0 < sums["losses"]


@pytest.mark.parametrize("estimator", ["count", "splitting"])
def test_a_block_depends_on_its_seed_alone(estimator):
    problem = problem_of(board="10x8", evaluator="bcts", generator="bag")
    copy = pickle.loads(pickle.dumps(problem))
    first, other, again = (
        each.play(each.baseline, estimator, seed, 30_000).sums
        for each, seed in ((problem, 1), (problem, 2), (copy, 1))
    )
    assert first == again != other
    assert all(map(math.isfinite, first.values()))


def test_doubled_weights_play_the_same_games():
    problem = problem_of(board="10x8", evaluator="dt10")
    weights = {name: 2 * weight for name, weight in problem.baseline.weights.items()}
    doubled = problem.with_weights(problem.baseline, weights)
    for estimator in ("count", "splitting"):
        sums = [
            problem.play(each, estimator, 1, 30_000).sums for each in (problem.baseline, doubled)
        ]
        assert sums[0] == sums[1]


def test_the_fingerprint_follows_behaviour():
    problem = problem_of(board="10x8", evaluator="dt10")
    other = problem.with_weights(problem.baseline, {"holes": -4})
    assert problem.fingerprint(problem.baseline) == problem.fingerprint(problem.candidate({}))
    assert problem.fingerprint(problem.baseline) != problem.fingerprint(other)


@pytest.mark.parametrize(
    ("measure", "constant", "follows"),
    [
        ({}, "tetrisai.engine.splitting._PRIOR_FALL", True),
        ({"estimator": "count"}, "tetrisai.engine.splitting._PRIOR_FALL", False),
        ({"slowness": 100}, "tetrisai.engine.danger._DANGER_A_ROW", True),
    ],
)
def test_the_fingerprint_follows_the_estimators_in_use(monkeypatch, measure, constant, follows):
    problem = problem_of(measure, board="10x8", evaluator="dt10")
    before = problem.fingerprint(problem.baseline)
    monkeypatch.setattr(constant, 0.5)
    assert (problem.fingerprint(problem.baseline) != before) == follows


def test_the_sensitivity_of_a_linear_evaluator_is_its_features():
    """Its equity is linear, so the gradients times the weights give back the gaps."""
    problem = problem_of(board="10x8", evaluator="dt10")
    weights = problem.baseline.weights
    gradients = problem.sensitivity(problem.baseline, list(weights), 1)
    gaps = gradients @ list(weights.values())
    assert len(gradients) > 500
    assert np.allclose(2 * gradients, np.rint(2 * gradients), atol=1e-4)
    assert np.all(np.diff(gaps) > -1e-4) and gaps[0] > -1e-4 and gaps[-1] > 1


@pytest.mark.parametrize("change", [{"warm_up": 7}, {"danger": "board"}])
def test_a_run_is_not_continued_by_another_method(tmp_path, change):
    def run(**measure):
        config = {"problem": {"board": "10x6"}, "measure": measure | few}
        return experiments.run(config, out=tmp_path, backend="inline", progress=False)

    few = {"pieces": 2000, "block_pieces": 1000}
    run()
    with pytest.raises(InputError, match=f"(?s)different experiment.*{next(iter(change))}"):
        run(**change)


def test_a_run_in_which_no_piece_fits_ends_with_a_report(tmp_path):
    config = {
        "problem": {"start_board": ["-XXXXXXXX-"] * 4},
        "measure": {"pieces": 2000, "block_pieces": 1000},
    }
    run = experiments.run(config, out=tmp_path, backend="inline", progress=False)
    assert run.candidates["score"].tolist() == [0]
    assert "nan" not in (tmp_path / "summary.csv").read_text()
    assert (tmp_path / "report.html").exists()
