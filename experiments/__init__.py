"""Runs experiments on game evaluators and says which weights are best.

run = experiments.run("tengstrand")   # a ready config, a file or a mapping; it resumes
run = experiments.load("results/tengstrand")   # the same results, later
print(run.verdict)
run.plot.ranking()
experiments.explain(run).ablation   # which changes made the gain
experiments.compare(run, "results/other")
experiments.tune(simulate, {"holes": (0.0, 5.0)})   # any function of weights and a seed
experiments.Study({"holes": (0.0, 5.0)}, out="results/lab")   # the same, by ask and tell
experiments.judge(old_scores, new_scores)
experiments.sprt([10, 80, 200, 120, 20], bounds=(0, 5))   # on the pairs of a match
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from experiments.core.problem import Candidate, Metric, Played, Problem
    from experiments.loaded import Run, load
    from experiments.report.comparison import compare
    from experiments.runner.asking import Study, Trial
    from experiments.runner.explaining import explain
    from experiments.runner.start import run
    from experiments.runner.tuning import tune
    from experiments.stats.judging import judge
    from experiments.stats.pentanomial import sprt

__all__ = [
    "Candidate",
    "Metric",
    "Played",
    "Problem",
    "Run",
    "Study",
    "Trial",
    "compare",
    "explain",
    "judge",
    "load",
    "run",
    "sprt",
    "tune",
]

# Imported on first use: a worker or a check of a config should not have to wait for pandas.
_HOMES = {
    **dict.fromkeys(["Candidate", "Metric", "Played", "Problem"], "core.problem"),
    "Run": "loaded",
    **dict.fromkeys(["Study", "Trial"], "runner.asking"),
    "compare": "report.comparison",
    "explain": "runner.explaining",
    "judge": "stats.judging",
    "load": "loaded",
    "run": "runner.start",
    "sprt": "stats.pentanomial",
    "tune": "runner.tuning",
}


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
