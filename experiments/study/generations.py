"""Runs an optimiser: plays each generation, and then its result beside its start."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from experiments.core.abilities import Looks
from experiments.core.files import short_hash
from experiments.core.jobs import Look
from experiments.core.problem import Arrays, Candidate
from experiments.core.seeds import draw_seed
from experiments.search.axes import Floats, candidate_at
from experiments.search.optimisers import OPTIMISERS, MirroredOptimiser
from experiments.search.settings import Optimisation
from experiments.search.space import Space
from experiments.stats.effects import agreement, fitness
from experiments.study.measurer import Measurer
from experiments.study.repeating import stage_for
from experiments.study.requests import Blocks, Probe, Remember, Steps
from experiments.study.scores import cautious_excess
from tetrisai.errors import InputError

TUNED = "tuned"
_MEAN_PLAYS = 4  # times as long as a sample
_SAMPLES_TO_JUDGE = 64
# Halves agree this well when, in the whole, noise and true differences have equal variance.
_LEAST_AGREEMENT = 1 / 3


class Generations:
    """Each generation's mean is played beside the next generation, so that no worker waits.

    Samples play whole blocks, which double when noise outweighs the true differences.
    """

    def __init__(self, measurer: Measurer) -> None:
        self._measurer, self._standing, self._plan = measurer, measurer.standing, measurer.plan
        self._stage, self._race = self._standing.stage, len(self._standing.races)
        settings = self._plan.search
        assert isinstance(settings, Optimisation)
        self._settings, self._space = settings, Space(self._plan.axes, settings.step)
        self._optimiser = OPTIMISERS[type(settings)](settings, self._space, self._plan.seed)
        self._lineage = self._hash_lineage()
        self._effort = min(2 * self._plan.problem.block_size, self._plan.candidate_budget)
        self._step: dict[str, Any] = {}  # of the history, until its mean has been played
        self._agreements: list[float] = []  # at the present effort

    def run(self) -> Steps[None]:
        measurer, plan, last = self._measurer, self._plan, self._settings.generations
        (self._start,) = yield from self._rankings([plan.problem.baseline])
        means = [self._candidate(self._space.weights(self._optimiser.recommend())[0])]
        for number in range(1, last + 1):
            # That of the mean before last, whose pilot is played by now.
            (estimator,) = yield from measurer.estimators(means[-2:][:1])
            means.append((yield from self._generation(number, means[-1], estimator)))
            each = self._settings.population * self._effort + self._effort_of_mean
            measurer.publish((last - number) * each + plan.candidate_budget)
        yield from self._conclude(means[1:])

    @property
    def _effort_of_mean(self) -> int:
        return min(_MEAN_PLAYS * self._effort, self._plan.candidate_budget)

    def _generation(self, number: int, mean: Candidate, estimator: str) -> Steps[Candidate]:
        """Play a generation drawn around `mean`, and return the next mean."""
        measurer, standing = self._measurer, self._standing
        stage = self._stage.seeds(f"generation-{number}")

        def request(candidate: Candidate, work: int) -> Blocks:
            return replace(measurer.request(stage, estimator, candidate, work), first_turn=number)

        if isinstance(self._optimiser, MirroredOptimiser):
            yield from self._reshape(self._optimiser, number)
        # Asking even when the answer is stored keeps the optimiser's random state in step.
        drawn = yield from self._remember(f"generation-{number}", self._optimiser.ask())
        samples = {
            standing.enter(f"g{number}-{place}", each): request(each, self._effort)
            for place, each in enumerate(map(self._candidate, drawn["weights"]), 1)
        }
        others = {(leader := self._stage.start): self._start}
        if number > 1:
            leader = standing.enter(f"mean-{number - 1}", mean)
            others[leader] = request(mean, self._effort_of_mean)
        requests, pilots = samples | others, measurer.pilots([mean])
        blocks = yield from measurer.blocks(list(requests.values()), pilots)
        table = measurer.tabulate(requests, blocks)

        generation = table.iloc[: len(samples)]
        own = blocks[blocks["request"] < len(samples)]
        excess = cautious_excess(self._plan.constraints, own)
        judged = generation.reset_index(drop=True).assign(excess=excess)
        self._optimiser.tell(np.array(drawn["points"]), fitness(judged, measurer.noise))
        self._double_if_noisy(own)
        moved = yield from self._remember(f"mean-{number}", self._optimiser.recommend())
        (weights,) = moved["weights"]

        self._stage.generations.append(generation)
        standing.means[leader] = table.iloc[len(samples) + 1 :]
        standing.record(self._race, table.loc[list(others)], leader, self._step)
        self._step = (
            {"step": number, "stage": stage, "candidates": len(samples)}
            | {**measurer.so_far, "blocks": int(generation["blocks"].max())}
            | {"median": float(generation["score"].median())}
            | {axis.name: value for axis, value in self._space.values(weights).items()}
        )
        return self._candidate(weights)

    def _double_if_noisy(self, blocks: pd.DataFrame) -> None:
        if self._effort == (most := self._plan.candidate_budget) or blocks.empty:
            return
        self._agreements.append(agreement(blocks, self._measurer.noise))
        window = math.ceil(_SAMPLES_TO_JUDGE / blocks["request"].nunique())
        recent = self._agreements[-window:]
        if len(recent) == window and np.mean(recent) < _LEAST_AGREEMENT:
            self._effort = min(2 * self._effort, most)
            self._agreements.clear()

    def _conclude(self, means: list[Candidate]) -> Steps[None]:
        """The result is the last mean that does not fail, or break a limit."""
        measurer, standing, start = self._measurer, self._standing, self._stage.start
        standing.enter(f"mean-{len(means)}", means[-1])  # by which a failure of it is listed
        for mean in reversed(means):
            tuned = standing.enter(TUNED, mean)
            finalists = yield from self._rankings([mean, self._plan.problem.baseline])
            table = yield from measurer.measure(dict(zip((tuned, start), finalists, strict=True)))
            if not (table["dropped"][tuned] or table["breaks"][tuned]):
                break
        standing.record(self._race, table, tuned, self._step | measurer.so_far)

    def _rankings(self, rivals: list[Candidate]) -> Steps[list[Blocks]]:
        """What each is to play, to be set against the others."""
        measurer, work = self._measurer, self._plan.candidate_budget
        pairs = zip((yield from measurer.estimators(rivals)), rivals, strict=True)
        stage = yield from stage_for(measurer, rivals)
        return [measurer.request(stage, estimator, rival, work) for estimator, rival in pairs]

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
        if self._stage.number == 1:
            return ""
        left_out = {"generations", "then", "parameters", "start", "allowed"}
        settings = self._settings.model_dump(exclude=left_out)
        return "-" + short_hash(
            [settings, self._stage.number, 0, plan.measure.block_size],
            [problem.baseline.digest, [axis.key for axis in plan.axes], *plan.rules.key],
            [plan.estimator, plan.candidate_budget, problem.block_size, problem.block_settings],
        )

    def _candidate(self, weights: Floats) -> Candidate:
        problem = self._plan.problem
        return self._plan.rules.settled(problem, candidate_at(problem, self._space.values(weights)))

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
