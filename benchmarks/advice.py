"""Check the features that `explain` suggests, by tuning each evaluator with each absent feature."""

import argparse
import sys
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from benchmarks.memory import conduct
from experiments import config
from experiments.core.problem import Candidate, Problem
from tetrisai.cli.command import execute
from tetrisai.evaluators.linear import BOARD_FEATURES
from tetrisai.player_files import load_strategy

_PIECES = 2_000_000
_OWN = """
def evaluate(features, heights, weights):
    steps = 0
    for x in range(1, len(heights)):
        steps += (heights[x] - heights[x - 1]) ** 2
    cost = weights.landing * features.landing_height + weights.gaps * features.holes
    return cost + weights.steps * steps
"""


def _costs(board: str, **costs: float) -> dict[str, Any]:
    weights = {name: -cost for name, cost in costs.items()}
    return {"board": board, "evaluator": "linear", "weights": weights}


STUDENTS: Mapping[str, Mapping[str, Any]] = {
    **{
        name: {
            "board": "10x10",
            "evaluator": name,
            "weights": load_strategy(name).evaluator.weights,
        }
        for name in ("lee", "dellacherie")
    },
    "landing": _costs("10x10", landing_height=1, holes=4),
    "surface": _costs("10x10", holes=4, bumpiness=1, max_height=1),
    "rows": _costs("10x10", aggregate_height=0.3, holes=3, row_transitions=1),
    "transitions": _costs("8x12", landing_height=1, row_transitions=1, column_transitions=1.5),
    "wells": _costs("10x10", landing_height=1, eroded_cells=-1, hole_depth=1, cumulative_wells=1),
    "own": {"board": "10x10", "weights": {"landing": 1, "gaps": 4, "steps": 0.1}},
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--students", nargs="+", choices=STUDENTS, default=list(STUDENTS))


def run(options: argparse.Namespace) -> None:
    """It takes about two minutes for each student, and eight for the function."""
    with TemporaryDirectory() as folder:
        for name in options.students:
            table = pd.DataFrame(gains(STUDENTS[name], Path(folder)))
            print(f"\n{name}\n{table.sort_values('tuned', ascending=False).round(2).to_string()}")


def gains(student: Mapping[str, Any], folder: Path) -> Iterator[dict[str, Any]]:
    """As factors: with the feature at its suggested weight, and after tuning with it."""
    problem, player = tuned(student, folder)
    score, advice = lines(problem, player), dict(problem.suggestions(player, 1))  # type: ignore[attr-defined]
    for feature in BOARD_FEATURES:
        if feature not in student["weights"]:
            weights = {**player.weights, feature: advice.get(feature, 0.0)}
            other, best = tuned({**student, "weights": weights}, folder)
            row = {"feature": feature, "tuned": lines(other, best) / score}
            if feature in advice:
                row["place"] = list(advice).index(feature) + 1
                row["at once"] = lines(other, other.baseline) / score
            yield row


def tuned(student: Mapping[str, Any], folder: Path) -> tuple[Problem, Candidate]:
    if "evaluator" not in student:
        added = [name for name in student["weights"] if name in BOARD_FEATURES]
        file = folder / f"{'_'.join(['own', *added])}.py"
        file.write_text(_OWN.rstrip() + "".join(f" + weights.{n} * features.{n}" for n in added))
        student = {**student, "evaluator": f"{file}:evaluate"}
    measure, search = {"estimator": "count", "confirm_pieces": 1}, {"method": "critic"}
    plan = config.load({"problem": student, "measure": measure, "search": search}).plan
    findings = conduct(plan)
    assert findings.verdict
    return plan.problem, findings.players[findings.verdict.leader]


def lines(problem: Problem, player: Candidate, pieces: int = _PIECES) -> float:
    sums = problem.play(player, "count", 0, pieces).sums
    return sums["lines"] / sums["losses"]


main = partial(execute, "benchmarks.advice")

if __name__ == "__main__":
    sys.exit(main())
