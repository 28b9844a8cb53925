"""Runs an optimiser: plays each generation, and decides how long its candidates play."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from experiments.core.findings import BASELINE
from experiments.core.problem import Arrays, Candidate
from experiments.search.optimisers import make_optimiser
from experiments.search.settings import Optimisation
from experiments.search.space import Floats, Space
from experiments.stats.effects import agreement, fitness
from experiments.study.lab import Request
from experiments.study.measurer import CONFIRM, RANK, Measurer
from experiments.study.standing import Standing, leader_entry

TUNED = "tuned"

_MEAN_PLAYS = 4  # times as long as a sample, within the budget: it is only for the history


class Effort:
    """The blocks that each sample plays. They double when noise outweighs the true differences."""

    _SAMPLES_TO_JUDGE = 64
    # Halves agree this well when, in the whole, noise and true differences have equal variance.
    _LEAST_AGREEMENT = 1 / 3

    def __init__(self, budget: int) -> None:
        self.blocks = min(2, budget)
        self._budget = budget
        self._agreements: list[float] = []

    def observe(self, even: Floats, odd: Floats) -> None:
        """Take a generation's fitness, as measured by each half of its blocks."""
        self._agreements.append(agreement(even, odd))
        window = math.ceil(self._SAMPLES_TO_JUDGE / len(even))
        recent = self._agreements[-window:]
        if len(recent) == window and np.mean(recent) < self._LEAST_AGREEMENT:
            self.blocks, self._agreements = min(2 * self.blocks, self._budget), []


class Generations:
    """Each generation's mean is played beside the next generation, so that no worker waits."""

    def __init__(self, measurer: Measurer, settings: Optimisation) -> None:
        self._measurer, self._settings = measurer, settings
        self._plan = plan = measurer.plan
        self._space = Space(plan.axes, settings.step)
        self._optimiser = make_optimiser(settings, self._space, plan.seed, self._sensitivity)
        self._effort = Effort(plan.budget)
        self._players = {BASELINE: plan.problem.baseline}
        self._standing = Standing(self._players)
        self._steps: list[dict[str, Any]] = []  # the history, but for the scores of the means

    def run(self) -> Standing:
        measurer, budget = self._measurer, self._plan.budget
        baseline = self._request(self._players[BASELINE], RANK, budget)
        # A generation takes the estimator of the mean before last, whose pilot is played by then.
        mean = piloted = self._candidate(self._space.weights(self._optimiser.recommend())[0])
        for number in range(1, self._settings.generations + 1):
            (estimator,) = measurer.estimators([piloted])
            piloted, mean = mean, self._generation(number, mean, estimator, baseline)
            left = self._settings.generations - number
            blocks = self._effort.blocks * (self._settings.population + _MEAN_PLAYS)
            measurer.publish(self._standing, left * blocks + budget)

        self._players[TUNED] = mean
        finalists = {TUNED: self._request(mean, RANK, budget), BASELINE: baseline}
        confirming = range(self._plan.confirmation())
        ahead = [replace(each, stage=CONFIRM, numbers=confirming) for each in finalists.values()]
        table = measurer.measure(finalists, ahead)
        self._steps[-1]["pieces"] = measurer.pieces
        self._lead(table, TUNED)
        return self._standing

    def _generation(
        self, number: int, mean: Candidate, estimator: str, baseline: Request
    ) -> Candidate:
        """Play a generation drawn around `mean`, and return the next mean."""
        measurer, stage, count = self._measurer, f"generation-{number}", self._effort.blocks
        # Asking even when the answer is stored keeps the optimiser's random state in step.
        drawn = measurer.lab.remember(stage, partial(self._with_weights, self._optimiser.ask()))
        samples = {
            f"g{number}-{position}": Request(self._candidate(row), stage, estimator, range(count))
            for position, row in enumerate(drawn["weights"], 1)
        }
        others = {BASELINE: baseline}
        if number > 1:
            numbers = range(min(_MEAN_PLAYS * count, self._plan.budget))
            others[f"mean-{number - 1}"] = Request(mean, stage, estimator, numbers)
        requests = samples | others
        blocks = measurer.blocks(list(requests.values()), measurer.pilots([mean]))
        table = measurer.tabulate(requests, blocks)
        generation = table.iloc[: len(samples)]

        self._optimiser.tell(np.array(drawn["points"]), fitness(generation, measurer.metric))
        if count < self._plan.budget:
            self._effort.observe(*self._halves(blocks[blocks["request"] < len(samples)]))
        recommend = partial(self._with_weights, self._optimiser.recommend())
        (weights,) = measurer.lab.remember(f"mean-{number}", recommend)["weights"]

        self._players |= {name: request.candidate for name, request in requests.items()}
        self._lead(table.loc[list(others)], list(others)[-1])
        generations = (*self._standing.generations, generation)
        self._standing = replace(self._standing, generations=generations)
        self._steps.append(
            {"step": number, "stage": stage, "candidates": len(samples), "pieces": measurer.pieces}
            | {"blocks": count, "median": float(np.median(generation["score"]))}
            | dict(zip(self._space.names, weights, strict=True))
        )
        return self._candidate(weights)

    def _lead(self, table: pd.DataFrame, leader: str) -> None:
        """Make a newly measured mean the leader, and complete its generation's history."""
        standing = self._standing
        history, means = standing.history, standing.means
        if leader != BASELINE:
            history += (self._steps[-1] | leader_entry(table, leader, self._measurer.metric),)
        if standing.leader not in (None, BASELINE):
            means += (standing.races[0].drop(index=BASELINE),)
        self._standing = replace(
            standing, leader=leader, races=(table,), history=history, means=means
        )

    def _halves(self, blocks: pd.DataFrame) -> list[Floats]:
        metric = self._measurer.metric
        sums = blocks.assign(
            numerator=blocks[metric.numerator], denominator=blocks[metric.denominator]
        )
        halves = sums.groupby(blocks["number"] % 2)
        return [fitness(half.groupby("request").sum(), metric) for _, half in halves]

    def _with_weights(self, points: Floats) -> Arrays:
        """Points with their weights, stored together since processors differ in the last bits."""
        return {"points": points, "weights": self._space.weights(points)}

    def _candidate(self, weights: Floats) -> Candidate:
        named = dict(zip(self._space.names, map(float, weights), strict=True))
        return self._plan.problem.with_weights(self._plan.problem.baseline, named)

    def _request(self, candidate: Candidate, stage: str, blocks: int) -> Request:
        return Request(candidate, stage, self._measurer.estimators([candidate])[0], range(blocks))

    def _sensitivity(self, point: Floats, generation: int) -> Floats | None:
        candidate = self._candidate(self._space.weights(point)[0])
        return self._measurer.lab.sensitivity(candidate, self._space.names, f"shape-{generation}")
