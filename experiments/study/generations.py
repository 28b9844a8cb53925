"""Runs an optimiser: plays each generation, and then its result beside its start."""

import logging
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from experiments.core.abilities import Probes
from experiments.core.files import short_hash
from experiments.core.findings import BASELINE
from experiments.core.jobs import FindSensitivity, draw_seed
from experiments.core.problem import Arrays, Candidate
from experiments.search.axes import Floats, candidate_at
from experiments.search.optimisers import make_optimiser
from experiments.search.recipe import recipe_for
from experiments.search.settings import Auto, Optimisation
from experiments.search.space import Space
from experiments.stats.effects import fitness
from experiments.stats.noise import TAIL, growth_to_prove
from experiments.study.effort import Budgeted, Doubling, Effort
from experiments.study.measurer import Measurer
from experiments.study.repeating import stage_for
from experiments.study.requests import Blocks, Probe, Remember, Steps
from experiments.study.standing import Standing, leader_entry
from tetrisai.errors import InputError

log = logging.getLogger(__name__)

TUNED = "tuned"


class Generations:
    """Each generation's mean is played beside the next generation, so that no worker waits."""

    def __init__(self, measurer: Measurer, standing: Standing) -> None:
        self._measurer, self._standing = measurer, standing
        self._plan = plan = standing.plan
        self._players = {BASELINE: plan.problem.baseline}
        self._steps: list[dict[str, Any]] = []  # the history, but for the scores of the means
        self._work_before = measurer.work

    def run(self) -> Steps[Standing]:
        measurer, plan = self._measurer, self._plan
        (self._baseline,) = yield from self._ranking(plan.problem.baseline)
        self._effort = effort = self._choose_effort()
        self._space = Space(plan.axes, effort.settings.step)
        self._optimiser = make_optimiser(effort.settings, self._space, plan.seed)
        self._lineage = self._hash_lineage()
        # A generation takes the estimator of the mean before last, whose pilot is played by then.
        mean = piloted = self._candidate(self._space.weights(self._optimiser.recommend())[0])
        estimator, number = self._baseline.estimator, 0
        while effort.affords(number := number + 1):
            if effort.affords_pilot():
                (estimator,) = yield from measurer.estimators([piloted])
            piloted, mean = mean, (yield from self._generation(number, mean, estimator))
            measurer.publish(self._standing, effort.after(number) + plan.candidate_budget)
        self._players[f"mean-{number - 1}"] = mean
        for earlier in range(number - 1, 0, -1):  # the last mean that does not fail
            self._players[TUNED] = tuned = self._players[f"mean-{earlier}"]
            finalists = yield from self._ranking(tuned, plan.problem.baseline)
            table = yield from measurer.measure(
                dict(zip((TUNED, BASELINE), finalists, strict=True))
            )
            if not table["dropped"][TUNED]:
                break
        self._steps[-1] |= measurer.so_far
        self._lead(table, TUNED)
        return self._concluded(table) if plan.auto_budget else self._standing

    def _choose_effort(self) -> Effort:
        plan, estimator = self._plan, self._baseline.estimator
        if isinstance(plan.search, Optimisation):
            return Doubling(plan, plan.search)
        assert isinstance(plan.search, Auto)
        # The result will need a pilot and a ranking, as the start does.
        apart = self._measurer.work - self._work_before + self._baseline.work
        least = plan.smallest_block(plan.for_samples(estimator), estimator)
        noise = plan.problem.metric.estimators[estimator]
        pilots = round(Budgeted.PILOTS * plan.auto_budget) if plan.pilot else 0
        for_samples = plan.auto_budget - 2 * apart - pilots
        recipe = recipe_for(plan.search, Space(plan.axes, 1), for_samples, least, noise)
        settings, efforts = recipe.settings, (recipe.efforts[0], recipe.efforts[-1])
        choice = (
            f"auto chose {settings.method}: {settings.generations} generations of "
            f"{settings.population} samples, which play "
            f"{' rising to '.join(dict.fromkeys(map(plan.amount, efforts)))} each."
        )
        log.info("%s", choice)
        self._standing = replace(self._standing, notes=(choice,))
        return Budgeted(plan, recipe, plan.auto_budget - apart)

    def _generation(self, number: int, mean: Candidate, estimator: str) -> Steps[Candidate]:
        """Play a generation drawn around `mean`, and return the next mean."""
        measurer, effort = self._measurer, self._effort
        stage = self._standing.stage(f"generation-{number}")
        request = partial(measurer.request, stage, estimator, problem=effort.problem(estimator))
        if (point := self._optimiser.point_to_probe()) is not None:
            self._optimiser.reshape((yield from self._sensitivity(point, number)))
        # Asking even when the answer is stored keeps the optimiser's random state in step.
        drawn = yield from self._remember(f"generation-{number}", self._optimiser.ask())
        samples = {
            f"g{number}-{position}": request(self._candidate(row), effort.of_sample(number))
            for position, row in enumerate(drawn["weights"], 1)
        }
        others = {BASELINE: self._baseline}
        if number > 1:
            others[f"mean-{number - 1}"] = request(mean, effort.of_mean(number))
        requests = samples | others
        pilots = [] if self._plan.auto_budget else measurer.pilots([mean])
        blocks = yield from measurer.blocks(list(requests.values()), pilots)
        table = measurer.tabulate(requests, blocks)

        generation = table.iloc[: len(samples)]
        self._optimiser.tell(np.array(drawn["points"]), fitness(generation, measurer.noise))
        effort.observe(blocks[blocks["request"] < len(samples)], measurer.work - self._work_before)
        moved = yield from self._remember(f"mean-{number}", self._optimiser.recommend())
        (weights,) = moved["weights"]

        self._players |= {name: request.candidate for name, request in requests.items()}
        self._lead(table.loc[list(others)], list(others)[-1])
        generations = (*self._standing.generations, generation)
        self._standing = replace(self._standing, generations=generations)
        self._steps.append(
            {"step": number, "stage": stage, "candidates": len(samples)}
            | {**measurer.so_far, "blocks": int(generation["blocks"].max())}
            | {"median": float(generation["score"].median())}
            | {axis.name: value for axis, value in self._space.values(weights).items()}
        )
        return self._candidate(weights)

    def _lead(self, table: pd.DataFrame, leader: str) -> None:
        """Make a newly measured mean the leader, and complete its generation's history."""
        standing = self._standing
        history, means = standing.history, standing.means
        if leader != BASELINE:
            history += (self._steps[-1] | leader_entry(table, leader, self._measurer.noise),)
        if standing.leader not in (None, BASELINE):
            means += (standing.races[0].drop(index=BASELINE),)
        self._standing = replace(
            standing,
            players=self._players,
            leader=leader,
            races=(table,),
            history=history,
            means=means,
        )

    def _concluded(self, table: pd.DataFrame) -> Standing:
        """`auto` keeps a start that it has made worse, and sizes the confirmation."""
        noise = self._measurer.noise
        if table["dropped"].any():
            return self._standing
        worse = noise.gains(table.loc[[TUNED]], table.loc[[BASELINE]])["high"].item() < 0
        worse &= self._baseline.work >= noise.fewest
        needed = growth_to_prove(noise.resolution(table), TAIL) * self._baseline.work
        return replace(
            self._standing,
            leader=BASELINE if worse else TUNED,
            needed=round(max(needed, self._baseline.work)) if np.isfinite(needed) else None,
        )

    def _remember(self, name: str, points: Floats) -> Steps[Arrays]:
        """Points with their weights, stored together since processors differ in the last bits."""
        arrays = {"points": points, "weights": self._space.weights(points)}
        stored: Arrays = yield Remember(name + self._lineage, arrays)
        if stored["points"].shape != points.shape:
            raise InputError("this folder's search had other choices; choose another with --out")
        return stored

    def _hash_lineage(self) -> str:
        """All that decides the generations, where a run's identity does not hold it fixed."""
        plan, effort = self._plan, self._effort
        if self._standing.earlier is None and not plan.auto_budget:
            return ""
        settings = effort.settings.model_dump(exclude={"generations", "then", "parameters"})
        problem = plan.problem
        return "-" + short_hash(
            [settings, self._standing.number, plan.auto_budget, plan.measure.block_size],
            [problem.baseline.digest, [axis.key for axis in plan.axes]],
            [plan.estimator, plan.candidate_budget, problem.block_size, problem.block_settings],
        )

    def _candidate(self, weights: Floats) -> Candidate:
        return candidate_at(self._plan.problem, self._space.values(weights))

    def _ranking(self, *rivals: Candidate) -> Steps[list[Blocks]]:
        measurer, work = self._measurer, self._plan.candidate_budget
        pairs = zip((yield from measurer.estimators(rivals)), rivals, strict=True)
        stage = yield from stage_for(measurer, rivals)
        return [measurer.request(stage, estimator, rival, work) for estimator, rival in pairs]

    def _sensitivity(self, point: Floats, generation: int) -> Steps[Floats | None]:
        candidate, names = self._candidate(self._space.weights(point)[0]), self._space.names
        stage = f"shape-{generation}"
        name = f"sensitivity-{short_hash(candidate.digest, names, stage)}"
        if (stored := (yield Remember(name))) is None and isinstance(self._plan.problem, Probes):
            job = FindSensitivity(tuple(names), draw_seed(self._plan.seed, stage, 0))
            (found,) = yield Probe([(job, candidate)])
            stored = yield Remember(
                name, {"gradients": found} if isinstance(found, np.ndarray) else {}
            )
        return stored.get("gradients") if stored else None
