"""Tuning an outside bot: its JSON, its failures, and our own bot as one."""

import json
import shutil
import sys
from pathlib import Path

import pytest

import experiments
from experiments import report
from experiments.config import load
from experiments.problems.guideline.layout import Layout
from experiments.store.outputs import write_player
from tests.runner.helpers import write_brief_report
from tetrisai import InputError
from tetrisai.guideline import Player

FLAT = {
    "game": "guideline",
    "bot": [sys.executable, "bot.py", "{weights_file}"],
    "weights": {"height": 1, "faults": {"kind": 0}, "name": "flat"},
}
SURVIVAL = {"metric": "pieces_per_game", "pieces": 400, "block_pieces": 100}


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    shutil.copy(Path(__file__).with_name("bot.py"), tmp_path)
    monkeypatch.chdir(tmp_path)


def problem_of(problem, **measure):
    return load({"problem": {"game": "guideline", **problem}, "measure": measure}).plan.problem


def test_any_json_keeps_its_shape_and_its_numbers_get_short_names():
    data = {"early": {"holes": -1.5, "wells": [1, 2]}, "late": {"holes": 3}, "on": True, "n": "x"}
    layout = Layout(data)
    assert layout.weights == {"early_holes": -1.5, "wells_0": 1, "wells_1": 2, "late_holes": 3}
    assert layout.text(layout.weights) == json.dumps(data, indent=2) + "\n"
    changes = {"early": {"wells": ["5"]}, "Late holes": 4}
    assert layout.named(changes) == {"wells_0": 5, "late_holes": 4}
    assert Layout([[1], 2]).weights == {"weight_0_0": 1, "weight_1": 2}
    with pytest.raises(InputError, match="would have the name 'a_0'"):
        Layout({"a": [1], "a_0": 2})


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such rights")
def test_a_private_json_is_saved_as_a_private_one(tmp_path):
    (tmp_path / "mine.json").write_text('{"height": 1, "licence": "abc"}')
    (tmp_path / "mine.json").chmod(0o600)
    problem = problem_of({"bot": FLAT["bot"], "evaluator": "mine.json"})
    write_player(tmp_path, "best", problem, problem.baseline, {})
    assert (tmp_path / "best.json").stat().st_mode & 0o777 == 0o600


def test_our_own_bot_plays_the_same_duels_from_outside():
    bot = [sys.executable, "-m", "tetrisai", "tbp", "{weights_file}", "--beam", "2"]
    outside = problem_of({"bot": bot, "nodes": 0, "opponent": {"beam": 1}})
    inside = problem_of({"beam": 2, "opponent": {"beam": 1}})
    changes = {"weights": {"holes": -0.7, "tslot": [1, 2, 3, 4]}}
    theirs, ours = (p.play(p.candidate(changes), "count", 1, 200) for p in (outside, inside))
    assert theirs == ours
    assert ours != inside.play(inside.baseline, "count", 1, 200)


def test_a_bot_meets_its_own_baseline_in_duels():
    problem = problem_of(FLAT, metric="wins")
    lower = problem.candidate({"weights": {"height": -1}})
    for candidate, share in (problem.baseline, 0.5), (lower, 1):
        sums = problem.play(candidate, "count", 1, 60).sums
        assert sums["pair_scores"] == share * sums["pairs"]


def test_a_bot_is_told_to_quit(tmp_path):
    weights = FLAT["weights"] | {"farewell": str(tmp_path / "left")}
    problem = problem_of(FLAT | {"weights": weights}, max_pieces=5)
    problem.play(problem.baseline, "count", 1, 5)
    assert (tmp_path / "left").exists()


def test_a_run_names_each_failure_and_saves_the_winner_in_the_bots_json(tmp_path, monkeypatch):
    monkeypatch.setattr(report, "write_report", write_brief_report)
    config = {
        "problem": FLAT | {"garbage_rate": 0, "timeout": "3s"},
        "measure": SURVIVAL,
        "search": {"parameters": {"height": [-1], "kind": [1, 2, 3, 4, 5]}},
    }
    run = experiments.run(config, out="out", backend="inline", progress=False)
    failures = run.candidates.set_index("name")["failure"]
    causes = ["illegal move", "timeout of 3 s", "out of memory", "thinking...", "unsupported_rules"]
    for kind, cause in enumerate(causes, 1):
        assert cause in failures[f"kind={kind}"]
    assert run.verdict.significant
    assert json.loads(Path("out/best.json").read_text()) == FLAT["weights"] | {"height": -1}

    for saved, height in ("out/best.yaml", -1), ("out/best.json", -1), ("out:baseline", 1):
        problem = problem_of({"bot": FLAT["bot"], "evaluator": saved})
        assert problem.baseline.weights == {"height": height, "kind": 0}
    with pytest.raises(InputError, match="an outside bot's weights"):
        Player("out/best.yaml")
    with Path("bot.py").open("a") as script:
        script.write("# changed\n")
    with pytest.raises(InputError, match=r"bot\.py has changed"):
        experiments.run(config, out="out", backend="inline", progress=False)


@pytest.mark.parametrize(
    ("problem", "message"),
    [
        ({"nodes": 5}, "only for an outside 'bot'"),
        (FLAT | {"beam": 4}, "cannot tell a bot its beam"),
        (FLAT | {"bot": "./missing {weights_file}"}, "cannot read"),
        (FLAT | {"bot": "python bot.py {hieght}"}, "did you mean 'height'"),
        (FLAT | {"evaluator": "cold-clear-2"}, "unknown weight 'faults_kind'"),
        ({"bot": "python bot.py", "evaluator": "cold-clear-2"}, "has no {weights_file}"),
        ({"bot": FLAT["bot"], "evaluator": "bad.json"}, "bad.json: Expecting value: line 1"),
    ],
)
def test_bad_settings_are_named(problem, message):
    Path("bad.json").write_text('{"holes": }')
    with pytest.raises(InputError, match=message):
        problem_of(problem)


def test_a_weight_that_would_not_reach_the_bot_is_not_searched():
    problem = problem_of(FLAT | {"bot": "python bot.py {height}"})
    assert problem.parameters("height")
    with pytest.raises(InputError, match=r"neither \{kind\} nor"):
        problem.parameters("kind")
