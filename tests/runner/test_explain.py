"""`experiments.explain` on real folders: what it stores, what it leaves alone, what it refuses."""

import json
from pathlib import Path

import pandas as pd
import pytest

import experiments
from benchmarks import advice
from experiments import config
from experiments.__main__ import main
from experiments.report.page import render_report
from experiments.terminal.summary import print_summary
from tests.toy import Toy
from tetrisai import InputError

INLINE = {"backend": "inline", "progress": False}
LISTED = {"candidates": {"both": {"weights": {"a": 2, "idle": 5}}}}
ANSWER = ("status.json", "manifest.json", "best.yaml", "summary.csv")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def answer_of(run):
    return [(run.path / name).read_bytes() for name in ANSWER]


def test_an_explanation_is_stored_beside_an_answer_that_stays_as_it_is(run_toy, capsys):
    before = run_toy(LISTED)
    assert before.parameters["gain"].isna().all()
    assert list(before.ablation)[:4] == ["parameter", "baseline", "use", "loss"]
    print_summary(before)
    assert "tetrisai explain" in capsys.readouterr().out
    answer, on = answer_of(before), [{"peak": 10}, "peak=1000, weights.b=2"]
    run = experiments.explain(before.path, on=on, **INLINE)

    gain = 100 - 100 / 2.718
    assert run.ablation[["parameter", "baseline", "use", "keep"]].to_numpy().tolist() == [
        ["a", 1, 2, True],
        ["idle", 1, 5, False],
    ]
    assert run.ablation["loss_low"][0] < gain < run.ablation["loss_high"][0]
    assert run.simplest_weights == run.best_weights | {"idle": 1}
    truth = [gain / 10, gain * 10 / 2.718]
    assert ((run.transfer["gain_low"] < truth) & (run.transfer["gain_high"] > truth)).all()
    assert run.transfer["game"].tolist() == ["peak=10", "peak=1000, weights.b=2"]
    assert answer_of(run) == answer
    pd.testing.assert_frame_equal(run.blocks, before.blocks)
    assert run.plot.importance().layout.yaxis.ticktext == ("a", "idle")
    page = render_report(run)
    assert all(words in page for words in ("Which parameters matter", "peak=10", "simplest.yaml"))
    assert {"ablation.tex", "transfer.md"} <= {path.name for path in run.export("paper")}

    stored = len(pd.read_parquet(run.path / "blocks"))
    again = experiments.explain(run, on=on, **INLINE)
    assert len(pd.read_parquet(run.path / "blocks")) == stored
    pd.testing.assert_frame_equal(again.ablation, run.ablation)
    pd.testing.assert_frame_equal(run_toy(LISTED).transfer, run.transfer)

    replaced = run_toy({"parameters": {"a": [1.8]}})
    assert replaced.ablation.empty
    assert replaced.transfer.empty
    assert replaced.simplest_weights is None


def test_one_that_is_stopped_leaves_the_run_finished_and_goes_on(run_toy, monkeypatch):
    whole = experiments.explain(run_toy(LISTED, out="whole"), **INLINE)
    run, play, calls = run_toy(LISTED), Toy.play, []

    def interrupted(*block):
        calls.append(block)
        if len(calls) == 30:
            raise KeyboardInterrupt
        return play(*block)

    monkeypatch.setattr(Toy, "play", interrupted)
    with pytest.raises(KeyboardInterrupt):
        experiments.explain(run, **INLINE)
    assert experiments.load(run.path).verdict == run.verdict
    pd.testing.assert_frame_equal(experiments.explain(run, **INLINE).ablation, whole.ablation)


def test_a_function_from_python_is_explained_on_workers_with_all_its_scores():
    def simulate(weights, seed):
        miss = weights["size"] * (weights["x"] - 8) ** 2 + seed % 7
        return {"miss": miss, "cost": weights["x"], "clock": __import__("time").time(), "who": "me"}

    keywords = {"better": "lower", "metric": "miss", "require": {"cost": {"max": 5}}, "budget": 60}
    space, start = {"x": (0.0, 10.0)}, {"x": 1.0, "size": 1}
    tuned = experiments.tune(simulate, space, start=start, **keywords, **INLINE)
    assert 4.5 < tuned.best_weights["x"] <= 5
    assert not any("not repeatable" in note for note in tuned.notes)
    assert tuned.scores["name"].tolist() == ["miss", "clock", "cost"]
    (front,) = (each for each in tuned.plot.trade_off().data if each.name == "The front")
    assert list(front.x) == sorted(front.x)
    assert list(front.y) == sorted(front.y, reverse=True)

    run = experiments.explain(tuned, on={"weights": {"size": 3}}, workers=2, progress=False)
    assert run.ablation["loss"][0] == pytest.approx(tuned.verdict.gain)
    assert run.transfer["gain"][0] == pytest.approx(3 * tuned.verdict.gain)
    with pytest.raises(InputError, match="changed by instances, or"):
        experiments.explain(tuned, on={"files": ["results/" + tuned.path.name + "/best.yaml"]})


def test_a_command_is_tried_with_other_arguments(capsys):
    Path("bot.sh").write_text("""echo '{"score":' $(($1 * $2)), '"steps": 4}'""")
    command = "sh bot.sh {x}"
    problem = {"command": f"{command} 1", "weights": {"x": 1}}
    measure = {"games": 4, "confirm_games": 8, "block_games": 2}
    data = {"problem": problem, "measure": measure, "search": {"parameters": {"x": [3]}}}
    Path("bot.yaml").write_text(json.dumps(data))
    assert experiments.run("bot.yaml", **INLINE).candidates["steps"].tolist() == [4, 4]
    assert main(["explain", "results/bot", "--on", f"command={command} -2"]) == 0
    assert "worse" in capsys.readouterr().out
    assert experiments.load("results/bot").transfer["gain"].tolist() == [-4]
    Path("bot.sh").write_text("echo 1")
    assert main(["explain", "results/bot"]) == 2
    assert "bot.sh has changed" in capsys.readouterr().err


def test_a_weak_evaluator_is_told_so_and_what_it_lacks():
    problem = {
        "board": "10x10",
        "evaluator": "linear",
        "weights": {"landing_height": -1, "holes": 0},
    }
    measure, search = {"pieces": 40_000, "block_pieces": 5000}, {"parameters": {"holes": [-4]}}
    run = experiments.run({"problem": problem, "measure": measure, "search": search}, **INLINE)
    (note,) = (note for note in run.notes if "tetrisai explain" in note)
    assert "roughly 200 times" in note or "roughly 100 times" in note

    run = experiments.explain(run, on=["board=12x10", "rules=analyzer,generator=bag"], **INLINE)
    assert run.transfer["significant"].all()
    assert run.transfer["score"].nunique() == 2
    assert len(run.suggestions) >= 2
    for feature, weight in run.suggestions.to_numpy()[:2]:
        more = problem | {"weights": {**run.best_weights, feature: weight}}
        better = config.load({"problem": more}).plan.problem
        assert advice.lines(better, better.baseline, 100_000) > 4 * run.candidates["score"][0]


@pytest.mark.parametrize("better", ["lower", "higher"])
def test_a_suggested_weight_has_the_sign_of_the_function(better):
    sign = -1 if better == "higher" else 1
    weights = {"landing_height": sign, "holes": 4 * sign}
    settings = {"board": "10x10", "evaluator": "linear", "weights": weights, "better": better}
    problem = config.load({"problem": settings}).plan.problem
    assert all(sign * weight > 0 for weight in problem.suggestions(problem.baseline, 1).values())


def test_an_evaluator_from_python_is_explained_whatever_became_of_its_config():
    def evaluate(features, weights):
        return weights.height * features.landing_height + weights.holes * features.holes

    problem = {"board": "6x8", "evaluator": evaluate, "weights": {"height": -1, "holes": 0}}
    search = {"candidates": {"sane": {"weights": {"height": 1, "holes": 2}}}}
    measure = {"pieces": 8000, "block_pieces": 1000}
    run = experiments.run({"problem": problem, "measure": measure, "search": search}, **INLINE)
    problem["board"] = "10x10"
    run = experiments.explain(run, **INLINE)
    assert run.ablation["parameter"].tolist() == ["height", "holes"]
    assert run.suggestions["weight"][0] > 0
    assert "holes" not in run.suggestions["feature"].tolist()


def test_without_a_winner_there_is_nothing_to_put_back(run_toy):
    run = experiments.explain(run_toy({"parameters": {"a": [0]}}), on={"peak": 5}, **INLINE)
    assert run.ablation.empty
    assert run.transfer["verdict"].tolist() == ["no winner"]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"on": "8x16"}, "as in board=8x16"),
        ({"on": [{}]}, "as in board=8x16"),
        ({"on": {"peek": 3}}, "on peek=3: .*did you mean 'peak'"),
        ({"on": "game=tetris"}, "changes the players"),
        ({"on": "measure.metric=filled_cells"}, "another kind of score"),
        ({"budget": 0}, "at least 1"),
    ],
)
def test_a_question_that_makes_no_sense_is_refused(run_toy, given, message):
    with pytest.raises(InputError, match=message):
        experiments.explain(run_toy(LISTED), **given, **INLINE)


def test_an_unfinished_run_is_refused(run_toy):
    run = run_toy(LISTED)
    (run.path / "status.json").unlink()
    with pytest.raises(InputError, match="is interrupted; finish it first"):
        experiments.explain(run.path)
