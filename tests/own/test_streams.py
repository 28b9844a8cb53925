"""Random generators that users' code keeps between calls."""

import random

import numpy as np
import pytest

from experiments.backends.clones import FindClonedStream
from experiments.backends.sandbox import close_sandbox
from experiments.core.jobs import PlayBlock
from tests.own.test_faults import no_child_is_kept, play, problem_of  # noqa: F401
from tetrisai.errors import InputError

KEPT = """
import random, types
import numpy as np
from random import random as uniform
import helper

random.seed(0)
np.random.seed(0)
legacy, unseeded = np.random.RandomState(0), np.random.default_rng()
model = types.SimpleNamespace(parts={"noise": [np.random.Generator(np.random.Philox(0))]})

def closed(rng=random.Random(0)):
    return lambda: rng.gauss()

DRAWS = [uniform, np.random.randn, legacy.randn, unseeded.random, closed()]
DRAWS += [closed(random.Random(0))]
DRAWS += [lambda: model.parts["noise"][0].random(), lambda: helper.rng.random()]

def simulate(weights, seed):
    return DRAWS[weights["x"]]()
"""


def test_no_draw_comes_twice_and_a_block_is_the_same_in_any_process(here):
    (here / "helper.py").write_text("import random; rng = random.Random(0)")
    problem, wanted = problem_of(KEPT), [(x, seed) for x in range(8) for seed in range(3)]
    first = {each: play(problem, *each) for each in wanted}
    close_sandbox()
    assert {each: play(problem, *each) for each in reversed(wanted)} == first
    assert len(set(first.values())) == len(wanted)


def test_a_generator_that_comes_in_a_pickle_is_seeded_too(here):
    rng = np.random.default_rng()
    problem = problem_of(function=lambda weights, seed: rng.random())
    first = play(problem, 1, seed=1)
    close_sandbox()
    assert play(problem, 1, seed=2) != first == play(problem, 1, seed=1)


def test_code_that_seeds_for_itself_or_not_at_all_is_not_disturbed(here):
    def simulate(weights, seed):
        if weights["x"]:
            random.seed(seed)
        return random.random()

    problem = problem_of(function=simulate)
    assert play(problem, 0, seed=5) != play(problem, 0, seed=5)
    assert play(problem, 1, seed=5) == random.Random(5).random()


def test_a_failure_that_a_kept_generator_decides_can_heal(here):
    rng = random.Random(0)
    problem = problem_of(function=lambda weights, seed: 1 / (rng.random() > 0.2))
    assert [play(problem, 2, seed) for seed in range(40)] == pytest.approx([1] * 40)


def test_code_that_is_loaded_again_after_an_edit_draws_as_before(here):
    source = "import random; rng = random.Random(0); simulate = lambda w, seed: rng.random()"
    problem = problem_of(source)
    before = [play(problem, 1, seed) for seed in range(3)]
    (here / "sim.py").write_text("# edited")
    assert [play(problem, 1, seed) for seed in range(3)] == before


HANDMADE = """
import os
state = {start}
def simulate(weights, seed):
    global state
    state = {step}
    return {score}
"""
LEHMER = "state * 48271 % (2**31 - 1)"


def test_a_stream_that_cannot_be_reached_is_refused_with_the_remedy(sweep, here):
    (here / "sim.py").write_text(HANDMADE.format(start=1, step=LEHMER, score="state / 2**31"))
    with pytest.raises(InputError, match=r"starts alike in every process.*random.Random\(seed\)"):
        sweep({"function": "sim.py:simulate"})


@pytest.mark.parametrize(
    ("start", "step", "score", "is_cloned"),
    [
        (1, LEHMER, "state % 2", True),
        ("os.getpid()", LEHMER, "state % 2", False),
        (1, "state + 1", "state", False),
    ],
    ids=["wins and losses", "another stream in each process", "a drift"],
)
def test_only_a_cloned_stream_is_taken_for_one(here, start, step, score, is_cloned):
    problem = problem_of(HANDMADE.format(start=start, step=step, score=score))
    job = FindClonedStream(PlayBlock("mean", 0, 1, False), problem)
    assert job.run(problem, problem.baseline) == is_cloned
