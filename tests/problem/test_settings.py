"""What a config may say about Tetris."""

from dataclasses import replace

import pytest

from experiments.config import load
from experiments.problems.tetris.candidates import strategy_of
from experiments.runner.identity import manifest_of, resumed
from tests.problem.helpers import problem_of
from tetrisai import InputError
from tetrisai.inputs import dump_yaml

OWN = (
    "def evaluate(rows, width, landing, lines, eroded, weights):\n    return weights[0] * landing\n"
)


@pytest.mark.parametrize(
    ("settings", "measure", "message"),
    [
        ({"board": "3x20"}, {}, r"problem\.board: .*from 4 to 24"),
        ({"evaluator": "dt2O"}, {}, r"problem\.evaluator: .*did you mean 'dt20'"),
        ({"weights": {"altitud": 1}}, {}, r"problem\.weights\.altitud: .*'altitude'"),
        ({"weights": {"altitude": 1001}}, {}, "within ±1,000"),
        ({"rules": "drop", "sliding": True}, {}, r"problem\.sliding: .*cannot slide"),
        ({"depth": 4}, {}, r"problem\.depth: .*from 1 to 3"),
        ({"before_clearing": True}, {}, "only a linear evaluator"),
        ({"evaluator": "linear", "weights": {"column_height_10": 1}}, {}, "10 columns"),
        ({"start_board": ["XX--"] * 4, "board": "10x20"}, {}, "4 wide do not fit"),
        ({"start_board": ["XX--"] * 5, "board": "4x4"}, {}, "5 high do not fit"),
        ({"sequence": "OIQ"}, {}, r"problem\.sequence: 'Q' is not a piece"),
        ({"sequence": "OIL"}, {}, r"measure\.metric: a sequence may end"),
        ({"generator": "lcg"}, {"estimator": "splitting"}, "the lcg cannot"),
        ({}, {"estimator": "splitting", "metric": "points"}, "only lines_per_game"),
        ({}, {"estimator": "splitting", "block_pieces": 1000}, "at least 51,200 pieces"),
        ({}, {"line_points": [1, 2, 3]}, "at least 4 entries"),
    ],
)
def test_bad_settings_name_their_key_and_cause(settings, measure, message):
    with pytest.raises(InputError, match=message):
        problem_of(measure, **settings)


def test_a_few_start_rows_lie_on_the_floor():
    problem = problem_of(board="6x5", start_board="#XX--XX#\n#X-XXXX#\n########")
    assert problem.game["start_board"] == [*["#------#"] * 3, "#XX--XX#", "#X-XXXX#", "########"]


def test_a_rival_plays_by_the_baselines_rules():
    problem = problem_of(evaluator="tengstrand-2011", known_pieces=2)
    rival = strategy_of(problem.candidate({"evaluator": "dt20", "weights": {"holes": 1}}))
    assert (rival.rules.name, rival.rules.sliding, rival.depth) == ("basic", True, 2)
    assert rival.evaluator.weights["holes"] == 1


def test_a_pattern_names_the_listed_entries_and_a_name_any_usable_one():
    problem = problem_of(board="10x12")
    assert [each.name for each in problem.parameters("height_*")] == [
        "height_0",
        "height_1",
        "height_decay",
    ]
    assert problem.parameters("Height 3")[0].value == pytest.approx(2.5 * 0.81**2)
    with pytest.raises(InputError, match="10x12 makes no use of 'height_13'"):
        problem.parameters("height_13")


def test_setting_a_weight_to_its_own_value_makes_no_new_candidate():
    problem = problem_of()
    same = problem.with_weights(problem.baseline, {"area_height_6": 4.6 + 1.1, "altitude": 1.4})
    assert same.digest == problem.baseline.digest


@pytest.mark.parametrize(
    "settings",
    [
        {"evaluator": "tengstrand-2011", "weights": {"height_18": -0.5}, "turning": "clockwise"},
        {"evaluator": "lee", "known_pieces": 2, "depth": 3},
        {"evaluator": "linear"},
        {"evaluator": "tables-10x10"},
        {"evaluator": "own.py:evaluate", "weights": {"z": 1, "a": 2}},
    ],
    ids=lambda settings: settings["evaluator"],
)
def test_a_players_files_give_the_same_player_back(settings, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.py").write_text(OWN)
    problem = problem_of(**settings)
    data, beside = problem.player_files(problem.baseline, "best")
    (tmp_path / "own.py").unlink()
    for name, content in {"best.yaml": dump_yaml(data).encode(), **beside}.items():
        (tmp_path / name).write_bytes(content)

    again = problem_of(evaluator="best.yaml").baseline

    assert {**again.settings, "file": ""} == {**problem.baseline.settings, "file": ""}
    assert {name: array.tobytes() for name, array in again.arrays.items()} == {
        name: array.tobytes() for name, array in problem.baseline.arrays.items()
    }


def test_a_rivals_file_keeps_its_lookahead(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "deep.yaml").write_text("evaluator: dt20\nknown_pieces: 2\n")
    rival = strategy_of(problem_of().candidate({"evaluator": "deep.yaml"}))
    assert (rival.known_pieces, rival.depth) == (2, 2)


def test_a_far_slower_rival_needs_a_block_size_of_its_own():
    with pytest.raises(InputError, match=r"times slower than the baseline.*block_pieces"):
        problem_of().candidate({"depth": 3})
    assert strategy_of(problem_of({"block_pieces": 500}).candidate({"depth": 3})).depth == 3


def test_a_block_of_points_holds_whole_games():
    measure = {"metric": "points", "max_pieces": 300, "block_pieces": 1000}
    assert problem_of(measure).block_size == 1200


@pytest.mark.parametrize(
    ("measure", "played", "size"),
    [
        ({"pieces": 100_000}, 100_000, 100_000),
        ({"pieces": 500_000}, 500_000, 250_000),
        ({"pieces": 1_000_000}, 1_200_000, 400_000),
        ({"pieces": 10_000}, 10_000, 10_000),
        ({"pieces": 10_000, "estimator": "splitting"}, 51_200, 51_200),
        ({"pieces": 60_000, "slowness": 10}, 60_000, 60_000),
        ({"pieces": 60_000, "slowness": 10, "estimator": "count"}, 60_000, 4_000),
        ({"pieces": 100_000, "block_pieces": 400_000}, 400_000, 400_000),
    ],
)
def test_a_small_budget_is_not_rounded_far_up(measure, played, size):
    plan = load({"measure": measure}).plan
    assert (plan.candidate_budget, plan.problem.block_size) == (played, size)


@pytest.mark.parametrize(
    ("measure", "stored_format", "sizes"),
    [
        ({"pieces": 100_000}, 2, [400_000, 400_000]),
        ({}, 2, [400_000, 400_000]),
        ({"slowness": 100}, 2, [4_000, 4_000]),
        ({}, 3, [400_000, 200_000]),
        ({}, 3, [100_000, 100_000]),  # it began with a smaller budget
    ],
)
def test_a_stored_run_keeps_its_blocks_in_every_stage(tmp_path, measure, stored_format, sizes):
    then = {"method": "auto", "measure": {"pieces": 200_000}}
    search = {"method": "grid", "parameters": {"altitude": [1, 2]}, "then": then}
    experiment = load({"measure": measure, "search": search})
    stored = replace(manifest_of(experiment, None), format=stored_format, block_size=sizes[0])
    stored.identity["measure"]["block_pieces"] = sizes[0]
    for _ in range(2):
        plan = (going_on := resumed(tmp_path, stored, experiment)).plan
        assert [stage.problem.block_size for stage in plan.stages] == sizes
        assert plan.measure.block_size is None  # so `auto` still cuts its blocks to fit
        stored = manifest_of(going_on, stored)
