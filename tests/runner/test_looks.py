"""The looks at a run's players, which compile their kernels."""

import psutil

from experiments import config
from experiments.backends.sandbox import close_sandbox
from experiments.core.abilities import Looks
from experiments.runner.looks import look_at_samples


def test_kinds_of_player_are_looked_at_side_by_side_and_show_the_same():
    rivals = {"other": {"evaluator": "tengstrand-1.4.1"}}
    problem = {"board": "10x10", "evaluator": "dt20"}
    plan = config.load({"problem": problem, "search": {"candidates": rivals}}).plan
    bystanders = set(psutil.Process().children())

    def look(cores):
        found = look_at_samples(plan, Looks.fingerprint, lambda: None, cores)
        seen = [(sample.digest, fingerprint) for sample, fingerprint in found]
        return seen, len(set(psutil.Process().children()) - bystanders)

    try:
        (here, none), (apart, children) = look(1), look(8)
    finally:
        close_sandbox()
    assert here == apart and len(dict(here)) == 2
    assert (none, children) == (0, 2)
