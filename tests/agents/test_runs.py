"""A run measures a network beside the presets, and knows it by its weights."""

import re
import runpy
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import experiments
from experiments import config, report
from tests.agents.test_batch import Network
from tests.runner.helpers import write_brief_report
from tetrisai import Board, InputError, Player

ROOT = Path(__file__).parents[2]
IN_A_FILE = """
import numpy as np
WEIGHTS = np.load("net.npy")

def predict(x):
    return x @ WEIGHTS
"""


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(report, "write_report", write_brief_report)


def sweep(problem, candidates, estimator="count", backend="inline"):
    measure = {"pieces": 12_800, "block_pieces": 6400, "confirm_pieces": 6400, "warm_up": 100}
    measure |= {"estimator": estimator, "racing": False, "slowness": 1}
    experiment = {
        "problem": {"board": "10x6", **problem},
        "measure": measure,
        "search": {"candidates": candidates},
    }
    workers = 1 if backend == "ray" else None
    run = experiments.run(experiment, out="out", backend=backend, workers=workers, progress=False)
    return run.candidates.set_index("name").score


@pytest.mark.slow
def test_on_ray_a_network_with_dt10s_weights_gets_dt10s_score_by_splitting():
    player = Player(Network().predict, features="dt10", batch=True)
    scores = sweep({"evaluator": "dt10"}, {"net": {"evaluator": player}}, "splitting", "ray")
    assert scores["net"] == scores["baseline"] > 50


def test_a_retrained_network_is_never_scored_as_the_old_one():
    network, board = Network(), Board(10, 6)
    player = Player(network.predict, features="dt10", batch=True)
    rivals = {"evaluator": "lee"}, {"net": {"evaluator": player}}
    assert sweep(*rivals)["net"] > 50
    assert Player("out/best.yaml").play(board) == player.play(board)
    network.weights *= -1
    assert sweep(*rivals)["net"] < 1
    assert Player("out:net").play(board) == player.play(board)


def test_a_config_names_a_network_in_a_file_and_will_not_resume_with_another():
    Path("net.py").write_text(IN_A_FILE)
    np.save("net.npy", Network().weights)
    problem = {"evaluator": "net.py:predict", "batch": True, "features": "dt10", "better": "higher"}
    backwards = {"backwards": {"features": list(Player("dt10").evaluator.weights)[::-1]}}
    scores = sweep(problem, backwards)
    assert scores["baseline"] > max(50, scores["backwards"])
    np.save("net.npy", -Network().weights)
    with pytest.raises(InputError, match=r"net\.npy"):
        sweep(problem, backwards)


def test_a_batch_player_takes_neither_the_direction_nor_the_weights_of_the_baseline():
    problem = {"evaluator": lambda weights: 0, "better": "higher", "weights": {"a": 1}}
    player = Player(Network().predict, features="lee", batch=True)
    search = {"candidates": {"net": {"evaluator": player}}}
    candidate = config.load({"problem": problem, "search": search}).plan.candidates["net"]
    assert candidate.settings == player.strategy.settings()
    assert candidate.settings["before_clearing"]


def test_the_examples_in_the_manual_run(monkeypatch, capsys):
    small = {"problem.board": "10x6", "measure.pieces": 20_000, "measure.block_pieces": 10_000}
    monkeypatch.setattr(
        experiments, "run", partial(experiments.run, backend="inline", overrides=small)
    )
    page = (ROOT / "docs/agents.md").read_text("utf-8")
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
    assert re.search(r"mine +\d\d", capsys.readouterr().out)


@pytest.mark.slow
def test_the_example_learns_to_play_and_is_ranked():
    example = SimpleNamespace(**runpy.run_path(str(ROOT / "configs/my_network.py")))
    network = example.train("10x6", 800)
    run = example.measure(network, "10x6", 100_000, backend="inline", progress=False)
    scores = run.candidates.set_index("name").score
    assert set(scores.index) == {"baseline", "bcts", "network"}
    assert scores["network"] > scores["baseline"] / 3
