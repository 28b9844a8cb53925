"""What the runner relies on, for every problem. A new one adds its cases here."""

import json
import math
import pickle
from random import Random

import pytest

from experiments.config import load
from experiments.core.abilities import Hurries, Looks
from experiments.core.jobs import Look
from experiments.problems import GAMES
from tetrisai.inputs import dump_yaml


def simulate(weights, seed):
    return weights["x"] * seed - weights["n"]


def referee(first, second, seed):
    return float(first["x"] - second["x"] + Random(seed).gauss(0, 5) > 0)


SMALL = {"board": "10x8", "evaluator": "dellacherie"}
MODERN = {"game": "guideline", "beam": 2}
CASES = {
    "toy": ({"game": "toy"}, {}),
    "tetris": (SMALL, {"block_pieces": 8000, "warm_up": 100}),
    "tetris-cells": (SMALL, {"block_pieces": 2000, "metric": "filled_cells"}),
    "guideline": (MODERN, {"block_pieces": 200, "max_pieces": 100}),
    "guideline-dig": (MODERN, {"block_pieces": 200, "metric": "dig_pieces"}),
    "guideline-wins": (MODERN, {"block_pieces": 1000, "metric": "wins"}),
    "connect-four": ({"game": "connect-four", "depth": 2}, {"block_games": 20}),
    "own": ({"game": "own", "function": simulate, "weights": {"x": 1.0, "n": 2}}, {}),
    "match": ({"game": "match", "function": referee, "weights": {"x": 1.0}}, {"block_games": 20}),
    "ywf": ({"game": "ywf", "depth": 1}, {"block_games": 10}),
}


@pytest.fixture(params=CASES)
def problem(request, toy_game):
    settings, measure = CASES[request.param]
    return load({"problem": settings, "measure": measure}).plan.problem


def changed(problem):
    parameter, *_ = problem.parameters("*")
    value = min(parameter.value + 8 * parameter.step, parameter.high)
    return problem.with_weights(problem.baseline, {parameter.name: value})


def test_every_game_has_a_case():
    played = GAMES.keys() - {"trials"}  # which are their caller's to play
    assert {settings.get("game", "tetris") for settings, _ in CASES.values()} >= played


def test_a_block_is_a_pure_function_of_its_seed_on_any_worker(problem):
    travelled = pickle.loads(pickle.dumps(problem))
    for estimator in problem.metric.estimators:
        first, *others = (
            problem.play(changed(problem), estimator, seed, problem.block_size).sums
            for seed in (2**62, 1, 2)
        )
        assert (
            travelled.play(changed(travelled), estimator, 2**62, problem.block_size).sums == first
        )
        assert any(sums != first for sums in others)
        assert {problem.unit, problem.metric.numerator, problem.metric.denominator} <= first.keys()
        assert all(map(math.isfinite, first.values()))
    here, there = (
        Look(Looks.fingerprint).run(each, each.baseline) for each in (problem, travelled)
    )
    assert here == there


def test_a_candidate_is_plain_data_that_goes_by_how_it_plays(problem):
    baseline = problem.baseline
    assert json.loads(json.dumps([baseline.settings, problem.game])) == [
        baseline.settings,
        problem.game,
    ]
    values = {parameter.name: parameter.value for parameter in problem.parameters("*")}
    assert problem.with_weights(baseline, values).digest == baseline.digest
    assert problem.candidate({}).digest == baseline.digest != changed(problem).digest
    assert (
        problem.candidate({"weights": changed(problem).weights}).digest == changed(problem).digest
    )


def test_a_parameter_has_room_around_its_value(problem):
    for parameter in problem.parameters("*"):
        assert parameter.low <= parameter.value <= parameter.high
        assert parameter.step > 0
        assert problem.parameters(parameter.name) == [parameter]


def test_a_later_stage_starts_from_any_candidate(problem):
    later = problem.starting_from(start := changed(problem))
    assert later.baseline.digest == later.candidate({}).digest == start.digest
    assert {
        each.name: each.value for each in later.parameters("*")
    }.items() <= start.weights.items()
    assert problem.candidate({}).digest == problem.baseline.digest != start.digest


def test_a_sample_can_play_the_smallest_block(problem):
    for estimator in problem.metric.estimators:
        variant = problem.for_samples(estimator) if isinstance(problem, Hurries) else problem
        size = variant.smallest_block(estimator)
        assert variant.play(problem.baseline, estimator, 1, size).sums[problem.unit] > 0


def test_a_saved_player_is_the_same_candidate(problem, tmp_path):
    settings, beside = problem.player_files(changed(problem), "best")
    for name, content in {"best.yaml": dump_yaml(settings).encode(), **beside}.items():
        (tmp_path / name).write_bytes(content)
    by_file = "evaluator" in problem.Settings.key_names()
    saved = problem.candidate({"evaluator": str(tmp_path / "best.yaml")} if by_file else settings)
    assert saved.digest == changed(problem).digest


def test_a_replay_is_a_captioned_picture_for_each_move(problem):
    if (replay := Look(Looks.replay, (1,)).run(problem, problem.baseline)) is None:
        pytest.skip("it has nothing to show")
    assert len(replay.frames) == len(replay.captions) > 1
    assert len({(len(frame), len(row)) for frame in replay.frames for row in frame}) == 1
    assert replay == problem.replay(problem.baseline, 1)
