"""Fitting tables: the backups are the naive ones, and a fit is a pure chain of steps."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import experiments
from tests.game import naive, naive_tables
from tests.game.cases import rows_of
from tests.game.naive_evaluators import board_features
from tests.problem.helpers import problem_of
from tetrisai import Board, InputError, Player
from tetrisai.engine.danger import DANGER
from tetrisai.engine.learning import MARGIN, PLAUSIBLE, Learning
from tetrisai.evaluators.tables import FEATURES, UNIT, Recipe
from tetrisai.kernels.learning import GAMES, RIVALS
from tetrisai.pieces import Supply
from tetrisai.rules import RuleSet
from tetrisai.strategy import Strategy

SIZE = (10, 6)


def value(tables, board, rules):
    return UNIT * sum(naive_tables.terms(tables, board, rules).values())


def danger(board):
    features = board_features(board, len(board))
    return sum(weight * features[name] for name, weight in DANGER.items())


def backup(tables, board, rules):
    risks = []
    for piece in naive.PIECES:
        replies = {move.board: danger(move.board) for move in rules.placements(board, piece)}
        # The dangers lie on a grid, so some are on the very edge of the plausible.
        limit = min(replies.values(), default=0) + PLAUSIBLE + 1e-9
        values = [value(tables, reply, rules) for reply in replies if replies[reply] <= limit]
        risks.append(math.exp(min([0, *values])))
    return math.log(np.mean(risks))


def best_few(tables, board, piece, rules):
    boards = [move.board for move in rules.placements(board, piece)]
    best = sorted(((value(tables, each, rules), each) for each in boards), key=lambda x: x[0])
    return [
        outcome
        for place, (worth, outcome) in enumerate(best[:RIVALS])
        if place < 2 or worth <= best[0][0] + MARGIN
    ]


def misses(tables, board, piece, rules):
    """By how much the best few moves' values miss their backups."""
    outcomes = best_few(tables, board, piece, rules)
    return [backup(tables, each, rules) - value(tables, each, rules) for each in outcomes]


@pytest.mark.parametrize("name", ["drop", "analyzer"])
def test_a_round_backs_up_what_the_naive_version_does(name, monkeypatch):
    rules = RuleSet.named(name)
    trained = Learning(rules, SIZE, Recipe(), Supply(seed=1), None)
    trained.learn(1)
    state, tables = trained.state(), trained.evaluator().tables
    some = np.arange(GAMES) % 12
    state |= {"boards": state["boards"][some], "pieces": state["pieces"][some], "backups": 0}
    boards = [
        rows_of(Board.from_columns(columns[: SIZE[0]], SIZE[1])) for columns in state["boards"][:12]
    ]
    found = [
        misses(tables, board, naive.PIECES[piece], naive.Rules(name))
        for board, piece in zip(boards, state["pieces"], strict=False)
    ]
    expected = np.concatenate([found[game] for game in some])

    monkeypatch.setattr("tetrisai.engine.learning._ROUNDS_A_CALL", 1)
    frozen = Learning(rules, SIZE, Recipe(first_rate=1e-30, last_rate=1e-30), Supply(seed=1), state)
    error = frozen.learn(1)

    assert frozen.backups == len(expected) > GAMES
    assert error == pytest.approx(np.sqrt(np.mean(expected**2)), rel=0.005)


def test_a_step_moves_the_inputs_as_the_naive_version_does():
    """All games but the last are lost, so that a round takes one step."""
    rules, recipe = RuleSet.named("drop"), Recipe(hidden_layer=True, layer_from=0)
    trained = Learning(rules, SIZE, recipe, Supply(seed=1), None)
    trained.learn(1)
    state, before = trained.state(), trained.evaluator().arrays()
    start = Board.from_text(["." * 10] * 3 + ["#.........", "##..###.##", "#.########"])
    state["boards"][:, : SIZE[0]] = Board.from_text(["#." * 5, ".#" * 5] * 3).columns
    state["boards"][-1, : SIZE[0]], state["pieces"][-1] = start.columns, 0
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("tetrisai.engine.learning._ROUNDS_A_CALL", 1)
        stepped = Learning(rules, SIZE, recipe, Supply(seed=1), state)
        stepped.learn(stepped.backups)

    rules, gradients = naive.Rules("drop"), {}
    outcomes = best_few(before, rows_of(start), naive.PIECES[0], rules)
    backups = np.array([backup(before, board, rules) for board in outcomes])
    for boards in outcomes, [tuple(row[::-1] for row in board) for board in outcomes]:
        missed = backups - [value(before, board, rules) for board in boards]
        errors, level = missed - missed.mean(), missed[0] - recipe.discount
        errors[0] += 0.6 * (level + np.clip(level, 0, 1) ** 2)
        for board, error in zip(boards, errors, strict=True):
            picked = [each for each in naive_tables.lookups(board, rules) if each[0] in state]
            sums = sum(before[f"{feature}_inputs"][index].astype(int) for feature, index in picked)
            slopes = sums.clip(0, 2048) * np.where(np.arange(32) < 8, -1, 1)
            for entry in picked:
                gradients[entry] = gradients.get(entry, 0) + error * slopes

    after, cosines = stepped.state(), []
    for (feature, index), gradient in gradients.items():
        is_picked_once = feature in ("height", "step", "two_steps", "stack")
        if is_picked_once and np.linalg.norm(gradient) > 10:
            moved = after[feature][index] - state[feature][index]
            cosines.append(moved @ gradient / np.linalg.norm(moved) / np.linalg.norm(gradient))
    assert len(cosines) > 50
    assert np.median(cosines) > 0.999
    assert min(cosines) > 0.9


@pytest.mark.parametrize("hidden_layer", [False, True])
def test_a_step_depends_on_its_state_and_seed_alone(hidden_layer):
    settings = {"backups": 200_000, "hidden_layer": hidden_layer}
    fitter = problem_of(board="10x6", evaluator="dt10").fitter(settings)
    state, _ = fitter.advance(None, 0, 1)
    kept = {name: array.copy() for name, array in state.items()}
    (first, sums), (other, _), (again, same_sums) = (
        fitter.advance(state, 1, seed) for seed in (2, 3, 2)
    )
    assert sums == same_sums
    assert all(np.array_equal(first[name], again[name]) for name in first)
    assert all(np.array_equal(state[name], kept[name]) for name in state)
    assert not np.array_equal(first["weights"], other["weights"])


@pytest.mark.parametrize("hidden_layer", [False, True])
def test_a_short_fit_beats_the_record_holder_and_its_file_plays(tmp_path, hidden_layer):
    settings = {"backups": 300_000, "hidden_layer": hidden_layer}
    config = {
        "problem": {"board": "10x6", "evaluator": "dt10"},
        "measure": {"estimator": "count", "pieces": 40_000, "block_pieces": 5000},
        "search": {"method": "learn", "fits": 1, "settings": settings},
    }
    run = experiments.run(config, out=tmp_path, backend="inline", progress=False)

    baseline, fit = run.candidates.set_index("name").confirmed_score[["baseline", "fit-1"]]
    assert run.verdict.best == "fit-1"
    assert fit > 1.5 * baseline
    assert run.curves.lines_per_game.iloc[-1] > run.curves.lines_per_game.iloc[0]
    player = Player(tmp_path / "best.yaml")
    assert ("hidden_layer" in player.rank(Board(*SIZE), "T")[0].terms) == hidden_layer
    lines = [player.play(Board(*SIZE), seed=seed).lines for seed in range(200)]
    assert np.mean(lines) == pytest.approx(fit, rel=0.35)


@pytest.mark.parametrize(
    "settings",
    [
        {"board": "4x4", "rules": "drop-clear-first"},
        {"board": "6x30", "rules": "basic"},
        {"board": "16x5", "rules": "atari"},
    ],
    ids=lambda settings: settings["board"],
)
def test_tables_are_fitted_under_any_rules_and_to_any_height(settings):
    problem = problem_of({"warm_up": 20}, evaluator="dt10", **settings)
    fitter = problem.fitter({"backups": 1, "features": ["row_cover", "height", "six_steps"]})
    state, sums = fitter.advance(None, 0, 1)
    fit = fitter.candidate(state)
    assert list(fit.arrays) == ["height", "six_steps", "row_cover"]
    assert 0 < sums["error"] < 10
    assert problem.play(fit, "count", 1, 2000).sums["lines"] > 0


@pytest.mark.parametrize("features", [FEATURES, ["height", "fits"]], ids=len)
def test_a_hidden_layer_is_fitted_to_the_largest_board(features):
    problem = problem_of({"warm_up": 20}, evaluator="dt10", board="12x60")
    fitter = problem.fitter(
        {"backups": 1, "hidden_layer": True, "layer_from": 0, "features": list(features)}
    )
    state, sums = fitter.advance(None, 0, 1)
    assert 0 < sums["error"] < 100
    assert state["fits"].any()  # its inputs began at zero
    assert problem.play(fitter.candidate(state), "count", 1, 2000).sums["moves"] > 0


@pytest.mark.parametrize("seed", [3, 13])
def test_a_hidden_layer_does_not_run_away_in_its_first_steps(seed):
    recipe = Recipe(hidden_layer=True)
    learning = Learning(RuleSet.named("drop"), (10, 20), recipe, Supply(seed=seed), None)
    learning.learn(200_000)
    player = Player(Strategy(learning.evaluator(), RuleSet.named("drop")))
    assert not player.play(Board(10, 20), max_pieces=1000).over


def test_a_hidden_layer_that_could_not_begin_to_learn_is_refused():
    with pytest.raises(InputError, match="starts from 'height'"):
        problem_of(evaluator="dt10").fitter({"hidden_layer": True, "features": ["fits"]})


@pytest.mark.parametrize(("settings", "widest"), [({}, 16), ({"hidden_layer": True}, 12)])
def test_a_board_too_wide_for_tables_is_refused(settings, widest):
    with pytest.raises(InputError, match=f"up to {widest} columns, not {widest + 1}"):
        problem_of(board=f"{widest + 1}x10", evaluator="dt10").fitter(settings)


@pytest.mark.parametrize("preset", ["tables-10x10-v2", "linear-10x10"])
def test_a_preset_scores_by_splitting_what_its_record_counted(preset):
    records = pd.read_csv(Path(__file__).parents[2] / "results/records/summary.csv")
    (counted,) = records.score[records.name == preset]
    problem = problem_of(board="10x10", evaluator=preset)
    sums = problem.play(problem.baseline, "splitting", 1, 800_000).sums
    assert sums["lines"] / sums["losses"] == pytest.approx(counted, rel=0.25)
