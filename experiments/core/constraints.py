"""The limits that `measure.require` sets on scores."""

from dataclasses import replace
from typing import NamedTuple

from experiments.core import formatting
from experiments.core.problem import Metric, Problem
from experiments.core.sections import Measure
from tetrisai.errors import InputError, match_name, under


class Constraint(NamedTuple):
    """A score must be at least as good as the `bound`. Its metric says which side that is."""

    metric: Metric
    bound: float

    def __str__(self) -> str:
        side = "least" if self.metric.higher_is_better else "most"
        return f"at {side} {formatting.exact(self.bound)}"


def constraints_of(measure: Measure, problem: Problem) -> list[Constraint]:
    metrics, found = {each.name: each for each in problem.scores()}, []
    for given, bounds in (measure.require or {}).items():
        with under("measure", "require", given):
            metric = metrics[given if given in metrics else match_name(given, metrics, "score")]
            for side, bound in bounds.plain().items():
                if not metric.bounds[0] < bound < metric.bounds[1]:
                    ends = " and ".join(map(formatting.exact, metric.bounds))
                    raise InputError(f"expected a limit strictly between {ends}", (side,))
                found.append(Constraint(replace(metric, higher_is_better=side == "min"), bound))
    return found
