"""A user's evaluator in a run: what it is known by, and what happens when it misbehaves."""

import shutil

import numpy as np
import pytest

import experiments
from experiments import config, report
from experiments.problems.tetris import probes
from experiments.runner import identity
from experiments.store.outputs import write_player
from tests.runner.helpers import write_brief_report
from tetrisai import Board, InputError, Player

TWO_COSTS = """
def evaluate(landing_height, features, weights):
    return weights[0] * landing_height + weights[1] * features.holes
"""
WITH_DATA = """
import numpy as np
NET = dict(np.load("data/net.npz"))

def evaluate(heights):
    return NET["scale"] * sum(height**2 for height in heights)
"""
UNRULY = """
import itertools, random

def evaluate(heights, weights):
    while weights.fault == 1:
        pass
    if weights.fault == 2:
        return 1 / 0
    if weights.fault == 3 and random.random() < 1e-9:
        return 0
    return sum(map(pow, heights, itertools.repeat(2)))
"""
WEIGHTS = {"height": 1, "holes": 4}


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(report, "write_report", write_brief_report)
    for name, text in {"two.py": TWO_COSTS, "net.py": WITH_DATA, "unruly.py": UNRULY}.items():
        (tmp_path / name).write_text(text)
    return tmp_path


def sweep(problem, search=None):
    measure = {"pieces": 200, "block_pieces": 100, "warm_up": 0, "confirm_pieces": 100}
    measure |= {"estimator": "count", "slowness": 100}
    experiment = {"problem": {"board": "10x6", **problem}, "measure": measure, "search": search}
    return experiments.run(experiment, out="out", backend="inline", progress=False)


def candidates(problem, **listed):
    return config.load({"problem": problem, "search": {"candidates": listed}}).plan.candidates


def test_a_weight_keeps_its_position_and_a_function_its_direction():
    again = {"evaluator": "two.py"}
    found = candidates(
        {"evaluator": "./two.py:evaluate", "weights": WEIGHTS, "better": "higher"},
        swapped=again | {"weights": {"holes": 4, "height": 1}},
        in_part=again | {"weights": {"holes": 4}},
        bare=again,
    )
    assert len({candidate.digest for candidate in found.values()}) == 1
    found = candidates(
        {"evaluator": "lee"},
        first=again | {"weights": WEIGHTS},
        swapped=again | {"weights": {"holes": 4, "height": 1}},
    )
    assert found["first"].digest == found["swapped"].digest


def test_sorted_keys_make_no_other_player_unless_the_order_is_stated(here):
    (here / "sorted.yaml").write_text(text := "evaluator: two.py\nweights: {a: 4, b: 1}\n")
    (here / "stated.yaml").write_text(text + "order: [a, b]")
    rivals = {name: {"evaluator": f"{name}.yaml"} for name in ("sorted", "stated")}
    rivals["player"] = {"evaluator": Player("sorted.yaml")}
    found = candidates({"evaluator": "two.py", "weights": {"b": 1, "a": 4}}, **rivals)
    orders = {name: "".join(candidate.settings["order"]) for name, candidate in found.items()}
    assert orders == {"baseline": "ba", "sorted": "ba", "stated": "ab", "player": "ab"}


def test_a_player_keeps_its_own_direction_whatever_the_baselines_is():
    def reward(heights):
        return -max(heights)

    def cost(heights):
        return max(heights)

    rival = {"evaluator": Player(cost)}
    beside_a_reward = candidates({"evaluator": reward, "better": "higher"}, rival=rival)
    alone = candidates({"evaluator": "lee"}, rival=rival)
    assert beside_a_reward["rival"].digest == alone["rival"].digest


def test_a_dict_takes_a_function_or_a_player_wherever_it_takes_an_evaluator():
    def flat(heights):
        return max(heights)

    heavier = Player("lee", weights={"holes": -1}, depth=2)
    found = candidates({"evaluator": flat}, one={"evaluator": heavier}, lee={"evaluator": "lee"})
    assert found["baseline"].settings["function"] == "flat"
    assert (found["one"].weights["holes"], found["one"].settings["depth"]) == (-1, 2)
    assert found["lee"].weights["holes"] != -1

    choices = {"parameters": {"evaluator": [flat, heavier, Player("lee")]}}
    experiment = config.load({"problem": {"evaluator": flat}, "search": choices})
    names = [name.removeprefix("evaluator=") for name in experiment.plan.candidates]
    assert names == ["baseline", "python:lee", "python:lee-2"]
    with pytest.raises(InputError, match="python:flat was an object in a program"):
        config.load(experiment.config)


def test_a_function_from_python_is_saved_and_known_by_what_it_refers_to(here):
    scale = np.ones(1)

    def flat(heights):
        return scale[0] * sum(height**2 for height in heights)

    first = config.load({"problem": {"evaluator": flat}})
    scale[0] = 2
    write_player(here, "best", first.plan.problem, first.plan.problem.baseline, {})
    assert Player("best.yaml").rank(Board(10, 6), "O")[0].equity == 8
    second = config.load({"problem": {"evaluator": flat}})
    with pytest.raises(InputError, match="flat has changed"):
        identity.resumed(here, identity.manifest_of(first, None), second)


def test_data_is_part_of_a_run_and_its_best_player_takes_it_along(here):
    (here / "data").mkdir()
    np.savez("data/net.npz", scale=1)
    first = sweep({"evaluator": "net.py"})
    np.savez("data/net.npz", scale=3)
    with pytest.raises(InputError, match=r"data/net.npz has changed"):
        sweep({"evaluator": "net.py"})
    shutil.rmtree(here / "data")
    shutil.move(first.path, "elsewhere")
    assert Player("elsewhere/best.yaml").rank(Board(10, 6), "O")[0].equity == 8


def test_candidates_that_hang_raise_or_roll_dice_are_named_and_the_rest_ranked():
    problem = {"evaluator": "unruly.py", "weights": {"fault": 0}, "timeout": "3s"}
    table = sweep(problem, {"parameters": {"fault": [1, 2, 3, 4]}}).candidates.set_index("name")
    causes = [":evaluate gave no answer", ":8: ZeroDivisionError", " gives different values"]
    for fault, cause in enumerate(causes, 1):
        assert table["status"][f"fault={fault}"] == "failed"
        assert f"unruly.py{cause}" in table["failure"][f"fault={fault}"]
    assert table["score"]["fault=4"] == table["score"]["baseline"] > 0


def test_the_defaults_suit_a_slow_player_and_stay_when_it_resumes(here):
    def sizes(experiment):
        plan = experiment.plan
        return plan.candidate_budget, plan.problem.block_size, plan.pilot, plan.measure.block_size

    usual = config.load({})
    assert sizes(usual) == (4_000_000, 400_000, "splitting", None)
    assert sizes(usual.slowed(2)) == (2_048_000, 51_200, "splitting", None)
    assert sizes(slow := usual.slowed(100)) == (40_000, 1_600, None, None)
    assert sizes(config.load({"measure": {"pieces": 8000}}).slowed(100))[:2] == (8000, 1_600)
    assert sizes(config.load({"measure": {"slowness": 1}}).slowed(100)) == sizes(usual)
    assert sizes(identity.resumed(here, identity.manifest_of(slow, None), usual)) == sizes(slow)


@pytest.mark.parametrize(
    ("rate", "slowness"), [(1e6, 1), (31_000, 2), (29_000, 10), (1_200, 100), (50, 1000)]
)
def test_a_run_announces_a_function_s_speed_and_a_reversed_sign(rate, slowness, monkeypatch):
    monkeypatch.setattr(probes, "pieces_a_second", lambda *_: rate)
    experiment = config.load({"problem": {"evaluator": "unruly.py", "weights": {"fault": 0}}})
    problem = experiment.plan.problem
    advice = problem.advice(problem.candidate({"better": "higher"}))
    speed, sign = advice.remarks
    assert f"unruly.py runs as plain Python, at about {rate:,.0f} pieces a second" in speed
    assert "better: lower" in sign
    assert advice.slowness == slowness
