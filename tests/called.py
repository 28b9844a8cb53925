"""A user's function as a problem that plays in the test's own process."""

from pathlib import Path

from experiments.config.stages import plan_stages
from experiments.problems.own.problem import OwnProblem
from experiments.problems.own.settings import OwnMeasure, OwnSettings


class Called(OwnProblem):
    def _take_function(self, given, folder):
        self._call = lambda sides, *rest: self.reading.of_result(given(*sides, *rest), "gave")
        return {}

    def outside_code(self, candidate):
        return "the function"


def called_plan(function, start, search, seed=1, problem=None, **measure):
    """Lower is better."""
    settings = OwnSettings.parse(
        {"function": function, "weights": start, "better": "lower"} | (problem or {})
    )
    measure = OwnMeasure.parse(measure)
    return plan_stages(seed, lambda each: Called(settings, each, Path()), measure, search)
