"""Plays the samples of `auto`'s cloud. Each generation is a share of all the work before it.

So a search is the same under any budget, which only cuts it short, and it soon fills any number of
workers. The last few samples of a generation keep them busy while the next one is drawn.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from experiments.core.files import short_hash
from experiments.core.problem import Candidate
from experiments.search.axes import Axis, Floats, candidate_at
from experiments.search.cloud import Cloud
from experiments.search.settings import Auto
from experiments.stats.effects import scores_and_losses
from experiments.stats.noise import TAIL
from experiments.study.checks import Checks
from experiments.study.measurer import Measurer
from experiments.study.purse import Purse
from experiments.study.requests import Blocks, Remember, Steps
from experiments.study.scores import excesses

_GROWTH, _MOST_GROWTH = 0.1, 0.5  # it rises once a generation has over a hundred blocks
_MOST_SAMPLES = 128  # in a generation, or one for each dimension; beyond that, each plays longer
_HEAD_START = 30  # by which a critic's work is divided, to count as the work before
_SAMPLES_IN_A_BLOCK = 64  # at most: a shorter one costs more to set up than to play
_LATE = 9  # one sample in so many, and two more, are told only with the next generation
# Samples that share their seeds are compared more sharply, but a single seed would be overfitted.
_GROUP = 8
_REPEAT = 16  # one in so many plays again in the next group, which tells noise from roughness
_FIRST_CHECK, _CHECK = 100, 0.015  # after so many samples; and its share of the work
_BETWEEN_CHECKS = 3  # by which the work grows
_PROBES = 256  # by whose answers one `allowed` is told from another


class Sampling:
    _Cloud = Cloud

    def __init__(
        self, measurer: Measurer, purse: Purse, checks: Checks, start: str, axes: Sequence[Axis]
    ) -> None:
        self._measurer, self._standing, self._plan = measurer, measurer.standing, measurer.plan
        self._purse, self._checks, self._stage = purse, checks, self._standing.stage
        self._start = start
        self._problem = self._plan.problem.starting_from(self._standing.players[start])
        self._lineage = self._plan.lineage(self._stage.number, self._problem.baseline, axes)
        axes = [replace(axis, baseline=axis.value_in(self._problem.baseline)) for axis in axes]
        allows = self._allows if self._plan.rules.allowed else None
        self._cloud = self._Cloud(axes, self._plan.seed, allows)
        if allows:
            self._lineage += short_hash([allows(each) for each in Cloud(axes, 0).ask(_PROBES)])
        self._as_drawn: dict[Candidate, Floats] = {}  # an idle weight is no step back to the start
        self._groups: dict[str, int] = {}  # by the stage of their seeds
        self._told = self._lineage  # a hash of all that the cloud has learnt from
        self._late: list[tuple[str, Blocks]] = []
        self._unlisted: dict[str, Blocks] = {}
        self._untabulated: dict[int, pd.DataFrame] = {}  # their blocks, by the first one's place
        self._drawn = self._inherited = self._checked = self._turn = 0
        self._work = purse.spent // _HEAD_START if self._plan.critic else 0

    def run(self, until: float = math.inf) -> Steps[str]:
        """It ends with the budget, or once so much of it is spent, and names its result."""
        purse, is_cut_short = self._purse, False
        while purse.spent < until and not is_cut_short:
            count, blocks, size = self._size()
            if not (room := (yield from purse.room(count * blocks * size)) // (blocks * size)):
                break
            samples = (yield from self._draw(count, blocks, size))[:room]
            self._drawn, self._work = self._drawn + count, self._work + count * blocks * size
            purse.spend(room * blocks * size)
            self._leave_for_later(self._late + samples)
            yield from self._checks.begin()
            if not (is_cut_short := room < count):
                yield from self._check_if_due()
                yield from self._play(len(self._late) - count // _LATE - 2)
        if self._late:
            yield from self._play(len(self._late))
        self._tabulate()
        return (yield from self._result())

    def inherit(self, played: Sequence[Blocks]) -> Steps[None]:
        """Learn from a generation of another search."""
        yield from self._checks.begin()
        self._tell(played, (yield from self._measurer.blocks(played)))
        self._note_told(played)
        self._inherited += 1
        self._drawn += len(played)
        self._work += sum(each.work for each in played)

    def _note_told(self, played: Iterable[Blocks]) -> None:
        self._told = short_hash(self._told, [(b.candidate.digest, b.stage, b.work) for b in played])

    def _leave_for_later(self, samples: list[tuple[str, Blocks]]) -> None:
        self._late, self._measurer.later = samples, [each for _, each in samples]

    def _check_if_due(self) -> Steps[None]:
        if self._drawn >= _FIRST_CHECK and self._work >= _BETWEEN_CHECKS * self._checked:
            self._tabulate()
            self._checked = self._work
            mean = yield from self._enter("mean", self._cloud.recommend())
            yield from self._checks.check(mean, _CHECK)

    def _play(self, count: int) -> Steps[None]:
        """The first so many of the samples that are drawn."""
        named = dict(self._late[:count])
        self._leave_for_later(self._late[count:])
        step, figures = self._step + 1, (yield from self._learn(named))
        self._note_told(named.values())
        row = {"step": step, "stage": self._stage.seeds(f"generation-{step}")}
        row |= {"candidates": len(named), "blocks": [*named.values()][-1].count, **figures}
        self._checks.add_step(row, self._candidate(self._cloud.centre))

    def _learn(self, named: dict[str, Blocks]) -> Steps[dict[str, float]]:
        """Returns figures for the history."""
        played = list(named.values())
        names = [self._standing.enter(name, each.candidate) for name, each in named.items()]
        blocks = yield from self._measurer.blocks(played)
        scores = self._tell(played, blocks)
        self._untabulated[len(self._unlisted)] = blocks
        self._unlisted |= zip(names, played, strict=True)
        return {"median": float(pd.Series(scores).median())}

    def _tell(self, played: Sequence[Blocks], blocks: pd.DataFrame) -> Floats:
        """Returns their scores. One that wins by losing counts as failed."""
        measurer = self._measurer
        scores, losses = scores_and_losses(blocks, len(played), measurer.noise)
        if measurer.metric.losing_pays:
            table = measurer.tabulate({str(n): each for n, each in enumerate(played)}, blocks, TAIL)
            reckless = measurer.noise.loses_far_more(table, self._checks.of_start)
            losses = np.where(reckless, np.nan, losses)
        candidates = [each.candidate for each in played]
        samples = zip(candidates, self._cloud.samples_of(candidates), strict=True)
        self._cloud.tell(
            np.array([self._as_drawn.pop(candidate, sample) for candidate, sample in samples]),
            losses,
            [self._groups.setdefault(each.stage, len(self._groups)) for each in played],
            np.array([each.work for each in played]) / self._unit(played[-1].estimator),
            excesses(self._plan.constraints, blocks, len(played)),
        )
        return scores

    def _tabulate(self) -> None:
        """Several generations at once, since a table takes longer than a quick call."""
        if self._unlisted:
            blocks = pd.concat(self._untabulated)
            blocks["request"] += blocks.index.get_level_values(0)
            blocks = blocks.reset_index(drop=True)
            self._stage.generations.append(self._measurer.tabulate(self._unlisted, blocks))
        self._unlisted, self._untabulated = {}, {}

    @property
    def _step(self) -> int:
        """Generations count on from a critic's rounds."""
        return max([self._inherited, *(int(row["step"]) for row in self._stage.history[-1:])])

    def _unit(self, estimator: str) -> int:
        least = self._plan.smallest_block(self._plan.for_samples(estimator), estimator)
        return least * max(self._plan.problem.block_size // _SAMPLES_IN_A_BLOCK // least, 1)

    def _pace(self) -> tuple[float, int]:
        """The next generation's share of the work before it, and its most samples."""
        rise = math.sqrt(_GROWTH * self._work / self._plan.problem.block_size / _MOST_SAMPLES)
        return min(_GROWTH * max(rise, 1), _MOST_GROWTH), max(_MOST_SAMPLES, self._cloud.dimensions)

    def _size(self) -> tuple[int, int, int]:
        """The samples of the next generation, with the count and the size of each one's blocks."""
        search = self._plan.search
        assert isinstance(search, Auto)
        unit = self._unit(self._checks.estimator)
        growth, most = self._pace()
        most = max(most, search.population)
        units = max(int(growth * self._work / unit), search.population)
        each = 1 if self._measurer.metric.exact else math.ceil(units / most)
        largest = max(self._plan.largest_block(units * unit) // unit, 1)
        blocks = math.ceil(each / largest)
        return min(units // each, most), blocks, unit * round(each / blocks)

    def _draw(self, count: int, blocks: int, size: int) -> Steps[list[tuple[str, Blocks]]]:
        step, estimator = self._step + 1, self._checks.estimator
        repeats = np.arange(_GROUP // 2, count * (self._drawn >= _REPEAT), _REPEAT)
        repeats -= np.arange(len(repeats))
        drawn = self._cloud.ask(count - len(repeats))
        drawn = np.insert(drawn, repeats, drawn[repeats - 1], axis=0)
        # Processors differ in the last bits, so the first draws are the ones that count.
        stored = yield Remember(f"samples-{step}-{count}{self._lineage}", {"weights": drawn})
        problem, samples, seen = self._plan.for_samples(estimator), [], Counter[object]()
        turns: dict[str, int] = {}  # by stage
        for place, weights in enumerate(stored["weights"]):
            self._as_drawn[candidate := self._candidate(weights)] = weights
            group = (self._drawn + place + _GROUP // 2) // _GROUP
            seen[group, candidate.digest] += 1  # where all is discrete, samples are often alike
            stage = self._stage.seeds(f"generation-{step}.{group}.{seen[group, candidate.digest]}")
            turn = self._turn + blocks * turns.setdefault(stage, len(turns))
            if problem.calling.instances:  # a repeat on the same ones would hide their noise
                stage += f".{turn}"
            request = Blocks(candidate, stage, estimator, blocks, size, problem, first_turn=turn)
            samples.append((f"g{step}-{place + 1}", request))
        self._turn += blocks * len(turns)
        return samples

    def _result(self) -> Steps[str]:
        """The cloud's mean, unless that fails, or a sample was expected to beat it and does."""
        cloud, checks = self._cloud, self._checks
        if not self._drawn:
            return self._start
        mean = yield from self._enter("mean", cloud.recommend())
        if not cloud.prefers_sample and not (yield from checks.fails(mean)):
            return mean
        names = [mean, (yield from self._enter("sample", cloud.best_sample))]
        return (yield from checks.best_of(names)) or self._start

    def _enter(self, kind: str, weights: Floats) -> Steps[str]:
        """As with the draws, the first result counts, or another processor would test a new one."""
        stored = yield Remember(f"{kind}-{self._told}", {"weights": weights})
        return self._standing.enter(f"{kind}-{self._step}", self._candidate(stored["weights"]))

    def _candidate(self, weights: Floats) -> Candidate:
        candidate = candidate_at(self._problem, self._cloud.values(weights))
        return self._plan.rules.settled(self._problem, candidate)

    def _allows(self, weights: Floats) -> bool:
        return self._plan.rules.allows(self._candidate(weights))
