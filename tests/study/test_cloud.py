"""The search of `auto`: its models against obvious ones, and what it finds where that is hard."""

import math
from random import Random

import numpy as np
import pytest
from scipy import optimize

from benchmarks.memory import conduct
from benchmarks.runner import function_race
from benchmarks.runner.function_race import plan_for
from experiments.search.axes import Axis
from experiments.search.cloud import Cloud
from experiments.search.gaussian import Gaussian
from experiments.search.losses import Groups, softened
from experiments.search.quadratic import fit_quadratic
from experiments.search.space import Space
from experiments.search.surrogate import Surrogate
from tetrisai import InputError


def noise(weights, seed):
    return Random(repr((weights, seed))).gauss(0, 1)


def study(function, space, start, budget, seed=1):
    return conduct(plan_for(function, space, start, seed, budget=budget))


def found(*given):
    findings = study(*given)
    return findings.players[findings.verdict.leader].weights


def axes_of(size):
    return [Axis(str(n), 0.0, -2.0, 2.0, step=1.0) for n in range(size)]


@pytest.mark.parametrize("luck", [0, 100])
def test_the_quadratic_is_the_true_one_whatever_luck_groups_share(luck):
    random = np.random.default_rng(1)
    places, shape, half = (random.normal(size=size) for size in ((4000, 4), (4, 4), (4, 4)))
    slope, choices = random.normal(size=4), np.eye(2)[random.integers(2, size=4000)]
    losses = places @ slope + (places @ half * places).sum(axis=1) + choices @ [0, 3]
    numbers = np.arange(4000) // 8
    losses += luck * random.normal(size=500)[numbers]
    groups = Groups(numbers, losses, 1000)
    model = fit_quadratic(places, shape, choices, groups.levelled(losses), np.ones(4000), groups)
    assert model.slope == pytest.approx(slope, abs=0.1)
    assert model.hessian == pytest.approx(half + half.T, abs=0.15)
    assert model.effects[1] - model.effects[0] == pytest.approx(3, abs=0.2)


def test_groups_that_share_no_luck_keep_their_levels():
    losses = np.random.default_rng(1).normal(size=400)
    assert Groups(np.arange(400) // 8, losses, 100).levelled(losses).tolist() == losses.tolist()


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_softening_keeps_the_order_tames_a_penalty_and_counts_a_failure_as_bad(scale):
    soft = softened(scale * np.array([*range(20), 1e30, math.nan]), 22)
    assert (np.diff(soft[:21]) > 0).all()
    assert soft[19] < soft[21] < soft[20] < 100


def test_the_surrogate_sees_through_noise_and_of_equal_losses_prefers_nothing():
    random = np.random.default_rng(1)
    points, fresh = random.uniform(-2, 2, (2, 120, 2))
    losses = (points**2).sum(axis=1) + random.normal(0, 1.5, 120)
    assert np.corrcoef(Surrogate(points, losses).predict(fresh), (fresh**2).sum(1))[0, 1] > 0.9
    assert not Surrogate(points, np.ones(120)).predict(fresh).any()


def test_a_point_comes_back_to_the_nearest_place_within_the_bounds():
    random, gaussian = np.random.default_rng(1), Gaussian(Space(axes_of(5), 1))
    for point in random.normal(0, 3, (10, 5)):
        gaussian.shape = np.eye(5) + random.normal(0, 0.2, (5, 5))
        whiten = np.linalg.inv(gaussian.shape).T
        nearest = optimize.lsq_linear(whiten, whiten @ point, (-2, 2)).x
        assert gaussian.inside(point)[0] == pytest.approx(nearest, abs=0.1)


@pytest.mark.parametrize("draw", ["normal", "lognormal", "standard_cauchy"])
def test_steps_do_not_collapse_under_noise_of_any_tail(draw):
    random, cloud = np.random.default_rng(1), Cloud(axes_of(2), 1)
    for generation in range(60):
        samples = np.repeat(cloud.ask(16), [1, 1, 1, 2] + [1] * 12, axis=0)
        groups = 3 * generation + (np.arange(17) + 4) // 8
        cloud.tell(samples, getattr(random, draw)(size=17), groups, np.ones(17), np.empty((17, 0)))
    assert cloud.ask(100).std(axis=0).min() > 0.2


@pytest.mark.parametrize(
    ("task", "most"),
    [("valley", 0.12), ("many", 0.25), ("skewed", 0.06), ("shared", 0.04), ("failures", 0.1)],
)
def test_it_nears_the_optimum_of_mixed_parameters(task, most):
    results = function_race.race([task], ["auto"], 2, [400])
    assert np.mean([each["regret"] for each in results]) < most


def test_it_does_not_overfit_the_seeds_that_its_samples_share():
    def miss(weights, seed):
        return (weights["x"] - 2 - Random(seed).gauss(0, 1)) ** 2

    results = [found(miss, {"x": (-5.0, 5.0)}, {"x": 0.0}, 2000, seed)["x"] for seed in range(3)]
    assert results == pytest.approx([2, 2, 2], abs=0.3)


def test_it_enters_a_hollow_of_a_rough_function():
    def rough(weights, seed):
        ripples = sum(1 - math.cos(40 * x) + (x - 1) ** 2 / 20 for x in weights.values())
        return ripples + noise(weights, seed) / 20

    start = dict.fromkeys("ab", 0.08)
    results = [found(rough, dict.fromkeys("ab", (-5.0, 5.0)), start, 1000, s) for s in range(3)]
    assert np.mean([rough(weights, 0) for weights in results]) < 0.7  # the ripples average 2


@pytest.mark.parametrize(
    ("span", "start", "best"),
    [
        ((1e-6, 1.0), 0.5, 1e-4),
        ((1e-6, 1.0), 0.5, 0.7),
        ((-1e6, -0.1), -5e5, -3.0),
        ((1, 10**6), 500_000, 30),
        ({"min": 0.001, "max": 0.9, "step": 0.0001}, 0.1, 0.8),
        ({}, 1.0, 30.0),
    ],
)
def test_a_wide_range_a_fine_step_and_a_far_optimum_are_no_obstacles(span, start, best):
    def miss(weights, seed):
        return math.log10(abs(weights["x"] / best) + 1e-9) ** 2 + noise(weights, seed) / 50

    assert found(miss, {"x": span}, {"x": start}, 400)["x"] == pytest.approx(best, rel=0.3)


def test_without_noise_it_follows_a_thin_valley_to_its_end():
    def valley(weights, seed):
        return sum(10**n * (x - 0.3) ** 2 for n, x in enumerate(weights.values()))

    space = dict.fromkeys("abcde", (-1.0, 1.0))
    assert valley(found(valley, space, dict.fromkeys(space, 0.0), 1500), 0) < 1e-3


def test_a_search_that_finds_nothing_keeps_the_start():
    assert study(lambda *_: 1.0, {"n": (0, 9)}, {"n": 4}, 60).verdict.leader == "baseline"


def test_an_optimum_on_the_bounds_is_reached():
    def slope(weights, seed):
        return -sum(weights.values()) + noise(weights, seed) / 5

    space = dict.fromkeys("abcdef", (0.0, 1.0))
    assert min(found(slope, space, dict.fromkeys(space, 0.5), 600).values()) > 0.98


@pytest.mark.parametrize("seed", [1, 2])
def test_every_choice_is_tried_or_else_named(seed):
    def loss(weights, call):
        return (weights["style"] != "s17") + noise(weights, call) / 10

    space = {"style": [f"s{n}" for n in range(40)], "x": (0.0, 1.0)}
    enough, little = (study(loss, space, {"style": "s0", "x": 0.5}, n, seed) for n in (150, 30))
    assert set(enough.candidates["style"]) == set(space["style"])
    assert enough.players[enough.verdict.best].weights["style"] == "s17"
    (note,) = (note for note in little.verdict.notes if "too small to try style" in note)
    untried = set(space["style"]) - set(little.candidates["style"])
    assert set(note.removesuffix(".").split(": ")[1].split(", ")) == untried


def test_a_few_choices_alone_get_the_whole_budget_on_seeds_of_their_own():
    calls = set()

    def loss(weights, seed):
        calls.add((weights["on"], seed))
        return noise(weights, seed) - weights["on"] / 2

    assert found(loss, {"on": [False, True]}, {"on": False}, 400) == {"on": True}
    assert len(calls) > 380 + 128


def test_too_many_dimensions_are_refused():
    with pytest.raises(InputError, match="up to 1,000 ranges and listed values"):
        plan_for(noise, {"c": list(range(1001))}, {"c": 0}, 1)
