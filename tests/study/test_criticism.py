"""Whole runs by a critic, on a board so low that they take seconds."""

import re
from itertools import count

import numpy as np
import pytest

import experiments
from experiments.config import load
from experiments.problems.tetris.critic_jobs import Refit
from experiments.runner.pacing import Pause
from experiments.runner.start import run_in
from tests.runner.helpers import ShuffledBackend, assert_same_results, assert_same_search
from tetrisai import InputError

DT = list(experiments.config.load({"problem": {"evaluator": "dt10"}}).plan.problem.baseline.weights)
ZEROS = {"board": "10x6", "evaluator": "dt10", "weights": dict.fromkeys(DT, 0)}
FUNCTION = """
def evaluate(heights, features, weights):
    if weights.holes > {limit}:
        raise ValueError("too many")
    steps = [abs(a - b) for a, b in zip(heights, [*heights[1:]])]  # which numba refuses
    rough = sum(step for step in steps if step >= weights.least)
    return features.landing_height + weights.holes * features.holes + weights.rough * rough
"""


@pytest.fixture(autouse=True)
def short_rounds(monkeypatch):
    """The driver sizes the jobs, so this holds in child processes too."""
    for name, size in {"_FIRST_BACKUPS": 30_000, "_BACKUPS": 1, "_POSITIONS": 2048}.items():
        monkeypatch.setattr(f"experiments.problems.tetris.critic.{name}", size)


def config(problem=ZEROS, budget=2_500_000, **search):
    measure = {"estimator": "count", "confirm_pieces": 100_000}
    search = {"method": "auto", "budget": budget, **search}
    return {"name": "c", "seed": 1, "problem": problem, "measure": measure, "search": search}


def play(given, out):
    return experiments.run(given, out=out, backend="inline", progress=False)


def own(folder, limit=1e9, **search):
    (folder / "mine.py").write_text(FUNCTION.format(limit=limit))
    problem = {"board": "10x6", "evaluator": f"{folder / 'mine.py'}:evaluate"}
    given = config(problem | {"weights": {"holes": 0.2, "rough": 0.02, "least": 2}}, 9000, **search)
    return given | {"measure": {"slowness": 100, "confirm_pieces": 3000}}


def test_from_zero_it_passes_the_published_weights_within_its_budget(tmp_path):
    run = play(config(), tmp_path / "tuned")
    published = play(
        config({"board": "10x6", "evaluator": "dt10"}) | {"search": None}, tmp_path / "dt"
    )
    assert run.verdict.best == "tuned"
    assert run.verdict.notes[0].startswith("auto chose a critic")
    assert run.candidates["confirmed_score"][0] > published.candidates["score"][0]
    assert 2_000_000 < run.history["pieces"].iloc[-1] <= 2_500_000
    assert run.history["step"].is_monotonic_increasing
    assert run.history[DT].iloc[-1].to_dict() == run.best_weights
    assert run.plot.progress().layout.xaxis.title.text == "Round"


def test_pauses_workers_and_a_raised_budget_change_nothing_and_repeat_no_round(
    tmp_path, monkeypatch
):
    expected, seeds, refit = play(config(), tmp_path / "whole"), [], Refit.run
    monkeypatch.setattr(Refit, "run", lambda job, *a: seeds.append(job.seed) or refit(job, *a))
    experiment, pause, shown = load(config()), Pause(float, None), []

    def stop_soon(progress):
        shown.append(progress)
        pause.terminated = len(seeds) > 2

    def start(workers):
        return lambda *_: ShuffledBackend(experiment.plan.problem, workers)

    watched = {"observer": stop_soon, "clock": count(0, 0.1).__next__}
    paused = run_in(tmp_path / "run", experiment, start(5), pause=pause, **watched)
    assert paused.state == "paused"
    assert {each.unit for each in shown} == {"pieces"}
    assert shown[-1].work_done > shown[0].work_done
    pause.terminated = False
    assert_same_results(run_in(tmp_path / "run", experiment, start(3), pause=pause), expected)
    assert len(seeds) <= len(set(seeds)) + 1  # the round that was under way

    seeds.clear()
    play(config(budget=1_800_000), tmp_path / "raised")
    assert_same_search(play(config(), tmp_path / "raised"), expected)
    assert len(seeds) == len(set(seeds))


@pytest.mark.parametrize("factor", [-1, 0], ids=["diverges", "stalls"])
def test_a_critic_that_gains_nothing_gives_way_to_a_search(factor, tmp_path, monkeypatch):
    from experiments.problems.tetris import critic

    step = critic.newton_step
    monkeypatch.setattr(critic, "newton_step", lambda *given: factor * step(*given))
    monkeypatch.setattr(critic, "_HOPELESS", np.inf)
    run = play(config({"board": "10x6", "evaluator": "lee"}, 4_000_000), tmp_path)
    assert "The critic gained nothing in play, so a search takes over." in run.verdict.notes
    assert any(stage.startswith("generation") for stage in run.history["stage"])
    assert run.history["step"].is_monotonic_increasing
    assert run.verdict.leader in ("tuned", "baseline")
    assert run.history["leader"].iloc[-1] == run.verdict.leader
    assert run.candidates["difference"][0] >= 0


def test_plain_python_gains_and_leaves_a_threshold_to_a_search(tmp_path):
    run = play(own(tmp_path), tmp_path / "run")
    assert run.verdict.best == "tuned"
    assert any(note.startswith("A critic cannot tune least, so") for note in run.verdict.notes)
    assert (run.history.query("stage == 'critic'")["least"] == 2).all()
    assert run.best_weights["holes"] > 0.5


def test_a_function_that_fails_on_the_way_ends_the_rounds_and_not_the_run(tmp_path):
    given = own(tmp_path, 0.21, parameters=["holes", "rough"])
    run = play(given, tmp_path / "run")
    assert re.search("The critic stopped after . rounds: .*too many", " ".join(run.verdict.notes))
    assert run.best_weights["holes"] <= 0.21
    assert play(given, tmp_path / "run").verdict == run.verdict


def test_weights_without_a_slope_go_to_the_search_at_once(tmp_path):
    run = play(own(tmp_path, parameters=["least"]), tmp_path / "run")
    assert any(note.startswith("The critic stopped after 0 rounds") for note in run.verdict.notes)
    assert run.history["stage"].tolist()[:2] == ["critic", "generation-1"]


def test_bounds_hold_even_for_a_nudge(tmp_path):
    run = play(
        own(tmp_path, 0.5, parameters={"holes": {"max": 0.5}, "rough": None}), tmp_path / "r"
    )
    assert not any("stopped" in note for note in run.verdict.notes)
    assert 0.4 < run.history["holes"].max() <= 0.5


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"problem.known_pieces": 2}, "no preview"),
        ({"problem.generator": "sz"}, "S and Z"),
        ({"problem.board": "17x6"}, "up to 16 columns"),
        ({"problem.start_board": "XXXX-XXXXX"}, "empty board"),
        ({"measure.metric": "points"}, "not points"),
        ({"search.parameters": {"holes": {"type": "int"}}}, "real numbers"),
    ],
)
def test_where_there_is_no_critic_auto_searches_and_the_method_is_refused(changes, reason):
    plan = load(config(), changes).plan
    assert plan.critic is None
    assert reason in plan.why_no_critic
    with pytest.raises(InputError, match=reason):
        load(config(method="critic"), changes)


def test_auto_takes_a_critic_only_if_the_budget_affords_it_and_sizes_a_budget_by_it():
    assert "needs a budget of" in load(config(budget=100_000)).plan.why_no_critic
    assert load(config(budget=100_000, method="critic")).plan.critic
    assert not load(config(method="black_box")).plan.critic
    plan = load(config(budget=None)).plan
    assert 1 < plan.budget / plan.critic.work(plan.critic.usual) < 1.5
    with pytest.raises(InputError, match="only classic Tetris has a critic"):
        load({"problem": {"game": "ywf"}, "search": {"method": "critic"}})


def test_a_weight_that_follows_from_others_is_shown_as_each_candidate_plays_it(tmp_path):
    then = {"method": "grid", "parameters": {"height_3": [1]}}
    search = {"parameters": {"height_decay": [0.5]}, "then": then}
    problem = {"board": "10x6", "weights": {"height_1": 2, "height_decay": 3}}
    run = play({"problem": problem, "measure": {"pieces": 20_000}, "search": search}, tmp_path)
    shown = run.candidates.set_index("name")["height_3"].to_dict()
    assert shown == {"baseline": 18, "height_decay=0.5": 0.5, "height_3=1": 1}


def test_two_stars_name_the_entries_that_a_preset_leaves_out():
    def names(pattern):
        search = {"method": "auto", "parameters": [pattern]}
        return [
            axis.name for axis in load({"problem": {"board": "10x6"}, "search": search}).plan.axes
        ]

    assert names("height_*") == ["height_0", "height_1", "height_decay"]
    assert names("height_**") == [*(f"height_{row}" for row in range(7)), "height_decay"]
