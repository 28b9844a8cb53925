"""Runs an optimiser: plays each generation, and then its result beside its start."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from experiments.core.abilities import Looks
from experiments.core.files import short_hash
from experiments.core.jobs import Look, draw_seed
from experiments.core.problem import Arrays, Candidate
from experiments.search.axes import Floats, candidate_at
from experiments.search.optimisers import OPTIMISERS, MirroredOptimiser
from experiments.search.recipe import Recipe, recipe_for
from experiments.search.settings import Auto, Optimisation
from experiments.search.space import Space
from experiments.stats.effects import agreement, fitness
from experiments.stats.noise import TAIL, growth_to_prove
from experiments.study.measurer import Measurer
from experiments.study.repeating import stage_for
from experiments.study.requests import Blocks, Probe, Remember, Steps
from experiments.study.standing import Standing
from tetrisai.errors import InputError

TUNED = "tuned"
_PILOTS = 0.01  # their most, as a share of the work of `auto`
_MEAN_PLAYS = 4  # times as long as a sample, unless `auto` chooses
_SAMPLES_TO_JUDGE = 64
# Halves agree this well when, in the whole, noise and true differences have equal variance.
_LEAST_AGREEMENT = 1 / 3


class Generations:
    """Each generation's mean is played beside the next generation, so that no worker waits.

    `auto` follows its recipe while its budget lasts. Other optimisers play whole blocks, which
    double when noise outweighs the true differences.
    """

    def __init__(self, measurer: Measurer, start: str) -> None:
        """`start` is the run's name for the baseline of the measurer's plan."""
        self._measurer, self._standing, self._plan = measurer, measurer.standing, measurer.plan
        self._stage, self._race = self._standing.stage, len(self._standing.races)
        self._step: dict[str, Any] = {}  # of the history, until its mean has been played
        self._agreements: list[float] = []  # at the present effort
        self._work_before, self._start_name = measurer.work, start
        self._steps_before = self._stage.history[-1]["step"] if self._stage.history else 0

    def run(self) -> Steps[None]:
        measurer, plan = self._measurer, self._plan
        (self._start,) = yield from rankings(measurer, [plan.problem.baseline])
        # The result will need a pilot and a ranking, as the start does.
        apart = self._spent + self._start.work
        self._recipe = recipe = self._choose_recipe(plan.auto_budget - 2 * apart)
        self._space = Space(plan.axes, recipe.settings.step)
        self._optimiser = OPTIMISERS[type(recipe.settings)](recipe.settings, self._space, plan.seed)
        self._lineage = self._hash_lineage()

        means = [self._candidate(self._space.weights(self._optimiser.recommend())[0])]
        estimator, piloted_at, last = self._start.estimator, 0, recipe.settings.generations
        for number in range(1, last + 1):
            spent = self._spent if number > 1 else 0
            # Samples play more than was planned if a later pilot calls for a costlier estimator.
            if spent and 0 < plan.auto_budget < apart + spent + recipe.of_generation(number):
                break
            if not plan.auto_budget or _PILOTS * (spent - piloted_at) >= plan.problem.block_size:
                # That of the mean before last, whose pilot is played by now.
                (estimator,), piloted_at = (yield from measurer.estimators(means[-2:][:1])), spent
            means.append((yield from self._generation(number, means[-1], estimator)))
            later = sum(map(recipe.of_generation, range(number + 1, last + 1)))
            measurer.publish(later + plan.candidate_budget)
        yield from self._conclude(means[1:])

    @property
    def _spent(self) -> int:
        return self._measurer.work - self._work_before

    def _choose_recipe(self, budget: int) -> Recipe:
        plan, estimator = self._plan, self._start.estimator
        if isinstance(search := plan.search, Optimisation):
            efforts = [min(2 * plan.problem.block_size, plan.candidate_budget)] * search.generations
            return Recipe(search, efforts, _MEAN_PLAYS, plan.candidate_budget)
        assert isinstance(search, Auto)
        least = plan.smallest_block(plan.for_samples(estimator), estimator)
        noise = plan.problem.metric.estimators[estimator]
        pilots = round(_PILOTS * plan.auto_budget) if plan.pilot else 0
        recipe = recipe_for(search, Space(plan.axes, 1), budget - pilots, least, noise)
        settings, ends = recipe.settings, (recipe.efforts[0], recipe.efforts[-1])
        choice = (
            f"auto chose {settings.method}: {settings.generations} generations of "
            f"{settings.population} samples, which play "
            f"{' rising to '.join(dict.fromkeys(map(plan.amount, ends)))} each."
        )
        self._standing.note(choice + plan.why_no_critic)
        return recipe

    def _generation(self, number: int, mean: Candidate, estimator: str) -> Steps[Candidate]:
        """Play a generation drawn around `mean`, and return the next mean."""
        measurer, standing, plan = self._measurer, self._standing, self._plan
        stage = self._stage.seeds(f"generation-{number}")
        problem = plan.for_samples(estimator) if plan.auto_budget else plan.problem
        request = partial(measurer.request, stage, estimator, problem=problem)
        if isinstance(self._optimiser, MirroredOptimiser):
            yield from self._reshape(self._optimiser, number)
        # Asking even when the answer is stored keeps the optimiser's random state in step.
        drawn = yield from self._remember(f"generation-{number}", self._optimiser.ask())
        samples = {
            standing.enter(f"g{number}-{place}", each): request(
                each, self._recipe.of_sample(number)
            )
            for place, each in enumerate(map(self._candidate, drawn["weights"]), 1)
        }
        others = {(leader := self._start_name): self._start}
        if number > 1:
            leader = standing.enter(f"mean-{number - 1}", mean)
            others[leader] = request(mean, self._recipe.of_mean(number))
        requests, pilots = samples | others, [] if plan.auto_budget else measurer.pilots([mean])
        blocks = yield from measurer.blocks(list(requests.values()), pilots)
        table = measurer.tabulate(requests, blocks)

        generation = table.iloc[: len(samples)]
        self._optimiser.tell(np.array(drawn["points"]), fitness(generation, measurer.noise))
        if not plan.auto_budget:
            self._double_if_noisy(number, blocks[blocks["request"] < len(samples)])
        moved = yield from self._remember(f"mean-{number}", self._optimiser.recommend())
        (weights,) = moved["weights"]

        self._stage.generations.append(generation)
        standing.means.append(table.iloc[len(samples) + 1 :])
        standing.record(self._race, table.loc[list(others)], leader, self._step)
        self._step = (
            {"step": self._steps_before + number, "stage": stage, "candidates": len(samples)}
            | {**measurer.so_far, "blocks": int(generation["blocks"].max())}
            | {"median": float(generation["score"].median())}
            | {axis.name: value for axis, value in self._space.values(weights).items()}
        )
        return self._candidate(weights)

    def _double_if_noisy(self, number: int, blocks: pd.DataFrame) -> None:
        effort, most = self._recipe.of_sample(number), self._plan.candidate_budget
        if effort == most or blocks.empty:
            return
        self._agreements.append(agreement(blocks, self._measurer.noise))
        window = math.ceil(_SAMPLES_TO_JUDGE / blocks["request"].nunique())
        recent, efforts = self._agreements[-window:], self._recipe.efforts
        if len(recent) == window and np.mean(recent) < _LEAST_AGREEMENT:
            efforts[number:] = [min(2 * effort, most)] * (len(efforts) - number)
            self._agreements.clear()

    def _conclude(self, means: list[Candidate]) -> Steps[None]:
        """The result is the last mean that does not fail."""
        measurer, standing, start = self._measurer, self._standing, self._start_name
        standing.enter(f"mean-{len(means)}", means[-1])  # by which a failure of it is listed
        for mean in reversed(means):
            tuned = standing.enter(TUNED, mean)
            finalists = yield from rankings(measurer, [mean, self._plan.problem.baseline])
            table = yield from measurer.measure(dict(zip((tuned, start), finalists, strict=True)))
            if not table["dropped"][tuned]:
                break
        if self._plan.auto_budget and not table["dropped"].any():
            noise, work = measurer.noise, self._start.work
            if noise.gains(table[:1], table[1:])["high"].item() < 0 and work >= noise.metric.fewest:
                tuned = start  # `auto` keeps a start that it has made worse
            size_confirmation(standing, table, work)
        standing.record(self._race, table, tuned, self._step | measurer.so_far)

    def _remember(self, name: str, points: Floats) -> Steps[Arrays]:
        """Points with their weights, stored together since processors differ in the last bits."""
        arrays = {"points": points, "weights": self._space.weights(points)}
        stored: Arrays = yield Remember(name + self._lineage, arrays)
        if stored["points"].shape != points.shape:
            raise InputError("this folder's search had other choices; choose another with --out")
        return stored

    def _hash_lineage(self) -> str:
        """All that decides the generations, where a run's identity does not hold it fixed."""
        plan, problem = self._plan, self._plan.problem
        if self._stage.number == 1 and not plan.auto_budget:
            return ""
        settings = self._recipe.settings.model_dump(exclude={"generations", "then", "parameters"})
        return "-" + short_hash(
            [settings, self._stage.number, plan.auto_budget, plan.measure.block_size],
            [problem.baseline.digest, [axis.key for axis in plan.axes]],
            [plan.estimator, plan.candidate_budget, problem.block_size, problem.block_settings],
        )

    def _candidate(self, weights: Floats) -> Candidate:
        return candidate_at(self._plan.problem, self._space.values(weights))

    def _reshape(self, optimiser: MirroredOptimiser, generation: int) -> Steps[None]:
        if (point := optimiser.point_to_probe()) is None:
            return
        candidate, names = self._candidate(self._space.weights(point)[0]), self._space.names
        stage = f"shape-{generation}"
        name = f"sensitivity-{short_hash(candidate.digest, names, stage)}"
        if (stored := (yield Remember(name))) is None:
            job = Look(Looks.sensitivity, (tuple(names), draw_seed(self._plan.seed, stage, 0)))
            (found,) = yield Probe([(job, candidate)])
            arrays = {"gradients": found} if isinstance(found, np.ndarray) else {}
            stored = yield Remember(name, arrays)
        if stored:
            optimiser.reshape(stored["gradients"])


def rankings(measurer: Measurer, rivals: Sequence[Candidate]) -> Steps[list[Blocks]]:
    """What each is to play, to be set against the others."""
    pairs = zip((yield from measurer.estimators(rivals)), rivals, strict=True)
    stage, work = (yield from stage_for(measurer, rivals)), measurer.plan.candidate_budget
    return [measurer.request(stage, estimator, rival, work) for estimator, rival in pairs]


def size_confirmation(standing: Standing, finalists: pd.DataFrame, work: int) -> None:
    """From a table in which each has done that much work."""
    needed = growth_to_prove(standing.noise.resolution(finalists), TAIL) * work
    standing.stage.needed = round(max(needed, work)) if np.isfinite(needed) else None
