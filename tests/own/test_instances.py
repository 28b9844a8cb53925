import json
import random
from collections import Counter
from pathlib import Path

import pytest

import experiments
from benchmarks.memory import conduct
from experiments import config
from tests.called import called_plan
from tetrisai.errors import InputError

AUTO = {"budget": 400, "parameters": {"x": {"min": 0, "max": 1}}}
RIVAL = {"candidates": {"rival": {"weights": {"x": 1}}}}


def study(function, search, instances, tests=None, seed=1, start=0.0, **measure):
    given = {"instances": list(instances), "test_instances": tests and list(tests)}
    return conduct(called_plan(function, {"x": start}, search, seed, given, **measure))


def chance(*key):
    return random.Random(repr(key))


def test_the_search_covers_instances_evenly_and_never_sees_the_tests():
    calls = []

    def function(weights, seed, instance):
        calls.append((weights["x"], seed, instance))
        return 1 + (weights["x"] - 0.7) ** 2 + chance(seed).gauss(0, 0.05)

    found = study(function, AUTO, range(10), range(100, 108))
    first_test = next(n for n, call in enumerate(calls) if call[2] >= 100)
    searched = Counter(instance for *_, instance in calls[:first_test])
    tested = Counter(instance for *_, instance in calls[first_test:] if instance >= 100)
    assert len(searched) == 10 and max(searched.values()) < 1.6 * min(searched.values())
    assert len(tested) == 8 and len(set(tested.values())) == 1
    assert len({x for x, _, instance in calls if instance >= 100}) == 2
    assert len({(seed, instance) for _, seed, instance in calls}) == len({c[1] for c in calls})
    assert found.verdict.significant and "on 8 unseen instances" in found.verdict.text
    assert list(found.instances["set"]) == ["test"] * 8 + ["search"] * 10


@pytest.mark.parametrize(("small", "offset"), [(3, 1), (7, 0)])
def test_a_huge_instance_does_not_decide_alone(small, offset):
    def function(weights, seed, instance):
        scale, best = (1000, 0.9) if instance == 0 else (1, 0.2)
        return scale * (offset + (weights["x"] - best) ** 2 + chance(seed).gauss(0, 0.01))

    found = study(function, AUTO, range(small + 1), start=0.9)
    assert found.verdict.significant
    assert found.players[found.verdict.best].weights["x"] < 0.45
    assert found.instances["weight"][0] < 0.01 and (found.instances["weight"][1:] == 1).all()
    assert any("1 large instance" in note for note in found.verdict.notes)


@pytest.mark.parametrize("tests", [None, range(100, 200)])
def test_a_leaders_own_disasters_are_not_scaled_away(tests):
    def function(weights, seed, instance):
        return 10 if not weights["x"] else 5 if instance % 10 else 1000

    verdict = study(function, RIVAL, range(1, 31), tests).verdict
    assert verdict.leader == "baseline" or (not verdict.significant and verdict.gain < -50)


def test_the_instances_that_chose_the_leader_do_not_confirm_it():
    """The seed does nothing, and the rival is better on just those that the race has."""
    raced = set()

    def function(weights, seed, instance):
        if len(raced) < 64:
            raced.add(instance)
        return 10 - weights["x"] * (1 if instance in raced else -1)

    verdict = study(function, RIVAL, range(1000), games=64).verdict
    assert verdict.leader == "rival" and verdict.gain_high < 0


def test_a_limit_is_on_the_plain_mean():
    limit = {"score": {"max": 20}}
    found = study(lambda w, _, size: size * (2 - w["x"]), RIVAL, [1, 2, 900], require=limit)
    assert not found.verdict.significant


def test_names_stay_as_typed(here):
    (here / "c.yaml").write_text(
        "problem:\n  command: cat {instance}\n  instances: [007, 1.10, 1.1, x*y/2]"
    )
    assert config.load("c.yaml").plan.problem.game["instances"] == ["007", "1.10", 1.1, "x*y/2"]


def test_luck_that_the_instance_decides_is_not_taken_for_a_rough_function():
    def function(weights, seed, instance):
        return 5 + (weights["x"] - 0.7) ** 2 + chance(weights, instance).gauss(0, 0.3)

    found = study(function, AUTO | {"budget": 1500}, range(32), confirm_games=2)
    last = found.candidates[found.candidates["name"].str.startswith("g40-")]
    assert last["x"].std() > 0.08


def test_instances_that_disagree_do_not_hide_a_gain_on_their_whole_set():
    def function(weights, seed, instance):
        return 10 - weights["x"] * (instance - 3.4) + chance(seed, weights).gauss(0, 0.1)

    verdict = study(function, RIVAL, range(8), games=16).verdict
    assert 0 < verdict.gain_low < 0.1 < verdict.gain_high < 0.25


def test_like_instances_keep_their_plain_means():
    found = study(lambda w, seed, instance: instance - w["x"], RIVAL, [4, 5, 9])
    assert found.verdict.gain == pytest.approx(1)
    assert found.candidates["confirmed_score"].tolist() == pytest.approx([5, 6])
    assert found.instances[["baseline", "gain"]].to_numpy().tolist() == [[4, 1], [5, 1], [9, 1]]


@pytest.mark.parametrize(
    ("tests", "effect"),
    [(3, lambda draw: draw.choice([-1, 1])), (8, lambda draw: draw.gauss(0, 1))],
)
def test_a_gain_on_some_instances_is_no_proof_about_all(tests, effect):
    def function(weights, seed, instance):
        gain = 1 if instance == "seen" else effect(chance(run, instance))
        return 20 - weights["x"] * gain + chance(seed, weights).gauss(0, 0.05)

    verdicts = []
    for run in range(40):
        verdicts.append(study(function, RIVAL, ["seen"], range(tests), run, games=4).verdict)
    assert sum(each.significant for each in verdicts) <= (tests > 3)
    assert sum(each.gain_low <= 0 <= each.gain_high for each in verdicts) >= 38


def test_the_interval_narrows_with_instances_and_calls_stop_when_they_add_nothing():
    def function(weights, seed, instance):
        return 20 - weights["x"] * chance(instance).gauss(1, 0.5) + chance(seed).gauss(0, 0.01)

    few, many = (
        study(function, RIVAL, [-1], range(n), games=4, confirm_games=4096) for n in (4, 64)
    )
    assert not few.verdict.significant and "more test instances" in few.verdict.text.lower()
    assert 0.7 < many.verdict.gain_low < 1 < many.verdict.gain_high < 1.4
    assert few.instances["calls"][0] == 32  # of the 1,024 that it might have had


def test_files_reach_a_function_as_given_and_the_run_shows_them(here):
    for number in range(10):
        (here / ("train" if number < 3 else "test")).mkdir(exist_ok=True)
        (here / ("train" if number < 3 else "test") / f"{number}.txt").write_text(f"{10 + number}")

    def function(weights, seed, instance):
        assert isinstance(instance, Path) == str(instance).startswith("test")
        return float(Path(instance).read_text()) + weights["x"] + seed / 2**40

    def tune():
        given = {"instances": "train/*.txt", "test_instances": Path("test").glob("*")}
        options = {"backend": "inline", "progress": False, "out": "out"}
        return experiments.tune(function, {"x": (0.0, 1.0)}, budget=40, **given, **options)

    run = tune()
    blocks = run.blocks.dropna(subset="name")
    sizes = blocks["instance"].map(lambda name: float(Path(name).read_text()))
    weights = blocks["name"].map(run.candidates.set_index("name")["x"])
    assert blocks["total"].tolist() == pytest.approx(
        (sizes + weights + blocks["seed"] / 2**40).tolist()
    )
    assert run.verdict.significant and run.difference("tuned").estimate > 0
    assert "instances" in run.plot.available
    assert "<td" in (page := (here / "out/report.html").read_text()) and "train/2.txt" in page

    other = experiments.explain(run, on={"instances": ["test/3.txt"]}, backend="inline")
    assert other.transfer["gain"].item() == pytest.approx(run.verdict.gain)

    (here / "train/1.txt").write_text("99")
    with pytest.raises(InputError, match=r"train/1\.txt has changed"):
        tune()


def test_an_instance_travels_and_is_safe_from_an_edit(here):
    (here / "a.txt").write_text("1")
    problem = {"command": "cat {instance}", "instances": ["a.txt", {"n": [2]}, "2*3"]}
    file, data, text = config.load({"problem": problem}).plan.problem.instances
    assert [each.given(here) for each in (file, data, text)] == ["a.txt", {"n": [2]}, "2*3"]
    assert json.loads(data.name) == {"n": [2]}
    (here / "a.txt").write_text("22")
    assert Path(file.given(here)).read_text() == "1"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"instances": ["lost/*.cnf"]}, "no file in .* matches lost/"),
        ({"instances": ["a.cnf", "set/b.cnf"]}, "no file in .* matches set/b.cnf"),
        ({"instances": [1, "1"]}, "both written 1"),
        ({"instances": []}, "at least 1"),
        ({"test_instances": [1]}, "needs `instances`"),
        ({"instances": [1, 2], "test_instances": [2]}, "2 is not unseen"),
        ({"instances": "a.cnf", "test_instances": "copy.cnf"}, "the search has it, as a.cnf"),
        ({"instances": [1], "command": "cat"}, "needs the place {instance}"),
        ({}, "{instance} needs `instances`"),
        ({"instances": list(range(10_001))}, "the limit is 10,000"),
    ],
)
def test_faults_are_named(here, keys, message):
    (here / "set").mkdir()
    for name in ("a.cnf", "copy.cnf"):
        (here / name).write_text("p cnf")
    with pytest.raises(InputError, match=message):
        config.load({"problem": {"command": "cat {instance}", **keys}})
