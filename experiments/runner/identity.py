"""Whether a run may go on in a folder."""

from typing import Any

from experiments.config.plan import Plan
from experiments.core.problem import Candidate
from experiments.search.settings import Optimisation


def identity(plan: Plan) -> dict[str, Any]:
    """Plain data that must stay the same for a folder to be resumed.

    Budgets and a design's candidates may change, and so may an optimiser's `generations`.
    """
    problem, search = plan.problem, plan.search
    baseline = problem.baseline
    tables = {"tables": Candidate({}, baseline.arrays).digest} if baseline.arrays else {}
    measure = {"metric": problem.metric.name, "estimator": plan.estimator, **problem.method}
    fields = type(plan.measure).model_fields
    measure[str(fields["block_size"].alias)] = problem.block_size
    data = {
        "seed": plan.seed,
        "problem": {**problem.game, **baseline.settings, **tables},
        "measure": measure,
    }
    if isinstance(search, Optimisation):
        measure[str(fields["budget"].alias)] = plan.budget * problem.block_size
        # A list, because stored generations have a column for each parameter in this order.
        parameters = [
            {"name": axis.name, "min": axis.low, "max": axis.high, "log": axis.log}
            | {"step": float(f"{axis.step:.9g}")}
            for axis in plan.axes
        ]
        fixed = {key: value for key, value in search.plain().items() if key != "generations"}
        data["search"] = fixed | {"parameters": parameters}
    return data
