"""From named requests for blocks to tables of estimates, with an account of the work."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from experiments.config.plan import Plan
from experiments.core.abilities import Pilots
from experiments.core.findings import BASELINE
from experiments.core.instances import CUT, INSTANCE
from experiments.core.pairs import REPLACED
from experiments.core.problem import BAD_LUCK, TOTAL, Candidate
from experiments.stats.noise import TAIL
from experiments.stats.pentanomial import EVEN
from experiments.study.requests import Blocks, Measure, Measured, Remember, Steps
from experiments.study.scores import UNWEIGHTED, other_scores
from experiments.study.standing import Standing
from experiments.study.tally import Tally, observations

PILOT, RANK = "pilot", "rank"
# Marks a run of format 1 or 2, whose baseline played itself in full, and goes on doing so.
PLAYED_ITSELF = "played-itself"
_PILOTS_AFTER = 10  # blocks
_AGAINST_ITSELF = 8  # games, or one block: enough to see that the baseline works, and repeats
_OF_FAILED = {"blocks": 0, "disqualified": False, "meets": False, "breaks": False, "excess": np.inf}


class Measurer:
    def __init__(self, standing: Standing) -> None:
        self.standing, self.noise = standing, standing.noise
        self.plan = plan = standing.plan  # of the stage in hand; the first again, to confirm
        self.metric = plan.problem.metric
        self.latest: dict[str, Blocks] = {}  # by digest: what each candidate last played
        # In all the blocks asked for so far, each counted once.
        self._totals = dict.fromkeys(plan.problem.counts, 0)
        self._counted: dict[tuple[object, ...], int] = {}
        self._piloted = 0  # instances
        self.work_asked = 0
        self.work_after = 0  # that is to follow the part in hand
        self.later: list[Blocks] = []  # see `Measure`

    @property
    def work(self) -> int:
        """So far, in the problem's unit."""
        return self._totals[self.plan.problem.unit]

    @property
    def so_far(self) -> dict[str, int]:
        """The history's column of work."""
        column = self.plan.problem.counts[0]
        return {column: self._totals[column]}

    def move_to(self, game: Plan) -> None:
        """Nothing that was learnt of the candidates holds in another game."""
        self.plan, self._counted = game, {}
        self.standing.failures, self.standing.tally = {}, Tally(game.problem)

    def request(self, stage: str, estimator: str, candidate: Candidate, work: int) -> Blocks:
        """At least so much work, in the usual blocks."""
        size = self.plan.problem.block_size
        return Blocks(candidate, stage, estimator, math.ceil(work / size), size, self.plan.problem)

    def pilots(self, candidates: Sequence[Candidate]) -> list[Blocks]:
        """The blocks that `estimators` needs. `auto` does without while they would cost much."""
        pilot, problem = self.plan.pilot, self.plan.problem
        if pilot is None or (self.plan.is_auto and self.work < _PILOTS_AFTER * problem.block_size):
            return []
        return [Blocks(each, PILOT, pilot, 1, problem.block_size, problem) for each in candidates]

    def estimators(self, candidates: Sequence[Candidate]) -> Steps[list[str]]:
        """Chosen from blocks that enter no score, so that the choice cannot bias one."""
        problem, pilots = self.plan.problem, self.pilots(candidates)
        if not pilots or not isinstance(problem, Pilots):
            return [self.plan.usual_estimator] * len(candidates)
        blocks = yield from self.blocks(pilots)
        sums: Mapping[Any, Any] = blocks.set_index("request").to_dict("index")
        return [
            problem.choose_estimator(sums[place]) if place in sums else self.plan.usual_estimator
            for place in range(len(candidates))
        ]

    def blocks(self, wanted: Sequence[Blocks], ahead: Sequence[Blocks] = ()) -> Steps[pd.DataFrame]:
        """The table that `Measure` describes. A candidate that fails has no rows in it.

        Each score has the weight of its instance.
        """
        for each in (*wanted, *ahead, *self.later) if self.plan.rules.allowed else ():
            self._check_allowed(each)
        if self.standing.failures:
            wanted = [replace(each, count=0) if self._failed(each) else each for each in wanted]
        ahead, later = ([b for b in each if not self._failed(b)] for each in (ahead, self.later))
        if self.plan.is_self_play and (yield Remember(PLAYED_ITSELF, derived=False)) is None:
            wanted, ahead = ([*map(self._shortened, each)] for each in (wanted, ahead))
        calling, tally = self.plan.problem.calling, self.standing.tally
        if calling.is_timed:
            wanted, ahead, later = yield from self._limited(wanted, ahead, later)
        answer: Measured = yield Measure(wanted, ahead, later)
        blocks, causes = answer
        counted = np.zeros(len(wanted))
        for position, each in enumerate(wanted):
            key = (each.candidate.digest, each.stage, each.estimator, each.size)
            counted[position] = before = self._counted.get(key, 0)
            self._counted[key] = max(before, each.count)
            self.work_asked += max(each.count - before, 0) * each.size
            self.latest[each.candidate.digest] = each
        new = blocks["number"].to_numpy() >= counted[blocks["request"].to_numpy(np.intp)]
        self.standing.sums.update(blocks.columns)
        self.standing.replaced += int(blocks[REPLACED][new].sum()) if REPLACED in blocks else 0
        for column in self._totals.keys() & set(blocks.columns):
            self._totals[column] += round(np.nansum(blocks[column].to_numpy()[new]))
        if calling.is_one_by_one and len(blocks):
            tally.add([each.candidate.digest for each in wanted], blocks[new])
            if wanted[0].is_test:
                tally.guard(blocks)
            weighted = tally.weights[blocks[INSTANCE].to_numpy(np.intp)] * blocks[TOTAL]
            blocks = blocks.assign(**{UNWEIGHTED: blocks[TOTAL], TOTAL: weighted})
        for position, cause in causes.items():
            each, own = wanted[position], blocks[blocks["request"] == position]
            self.work_asked -= (each.count - len(own)) * each.size
            counts = own.reindex(columns=[*self._totals]).sum()
            cells = {**counts, "estimator": each.estimator, "failure": cause}
            self.standing.failures.setdefault(each.candidate.digest, cells)
        failed = [position for position, each in enumerate(wanted) if causes and self._failed(each)]
        return blocks[~blocks["request"].isin(failed)] if failed else blocks

    def tabulate(
        self, wanted: Mapping[str, Blocks], blocks: pd.DataFrame, tail: float | None = None
    ) -> pd.DataFrame:
        """For each name its estimates, `estimator`, counts, losses and `other_scores`.

        With a `tail`, it is for a decision: it has only the scores that have limits, at that tail.
        One that has failed is `dropped`, and its figures are NaN.
        Where losing pays, one that loses far more often than the baseline is `disqualified`.
        """
        if any(failed := [self._failed(each) for each in wanted.values()]):
            sound = {name: each for name, each in wanted.items() if not self._failed(each)}
            places = np.cumsum(np.logical_not(failed)) - 1
            blocks = blocks[~np.array(failed)[blocks["request"]]]  # it may have failed only later
            table = self.tabulate(sound, blocks.assign(request=places[blocks["request"]]), tail)
            table = table.reindex(list(wanted)).fillna(_OF_FAILED).assign(dropped=failed)
            return table.astype({name: type(value) for name, value in _OF_FAILED.items()})
        instances = self.plan.problem.calling.instances
        if instances and any(each.is_test for each in wanted.values()):
            blocks = observations(blocks, instances)
        if self.plan.is_self_play:
            are_even = [each.problem.is_opponent(each.candidate) for each in wanted.values()]
            blocks = blocks.assign(**{EVEN: np.take(are_even, blocks["request"].to_numpy(np.intp))})
        estimators = [each.estimator for each in wanted.values()]
        requests, metric = blocks["request"].to_numpy(np.intp), self.metric
        summed = blocks.columns.intersection([*self._totals, metric.losses or "", BAD_LUCK, CUT])
        sums = {
            name: blocks[name].to_numpy()
            for name in (*summed, metric.numerator, metric.denominator)
        }
        # Equal for candidates that score alike in every block, and not merely in total.
        marks = np.sqrt(blocks["number"].to_numpy() + 2) * (sums[metric.numerator] + 1)
        sums["signature"] = marks / (sums[metric.denominator] + 1)
        more: dict[str, Any] = {"estimator": estimators, "dropped": False}
        more["seeds"] = [f"{each.stage} {each.size}" for each in wanted.values()]
        more |= {n: np.bincount(requests, sums[n], len(wanted)) for n in (*summed, "signature")}
        estimates = self.noise.summarise(blocks, estimators).drop(columns="seeds", errors="ignore")
        more |= other_scores(self.plan, blocks, estimators, tail or TAIL, every=tail is None)
        added = pd.DataFrame(more | {"disqualified": False})
        table = pd.concat([estimates, added], axis=1).set_axis(list(wanted))
        if self.metric.losing_pays and wanted:
            # A race without the baseline or the stage's start is led by the one to beat.
            rival = next(n for n in (BASELINE, self.standing.stage.start, *wanted) if n in wanted)
            table["disqualified"] = self.noise.loses_far_more(table, table.loc[[rival]])
        return table

    def measure(
        self, wanted: Mapping[str, Blocks], ahead: Sequence[Blocks] = (), tail: float | None = None
    ) -> Steps[pd.DataFrame]:
        blocks = yield from self.blocks(list(wanted.values()), ahead)
        return self.tabulate(wanted, blocks, tail)

    def count(self, work: int) -> None:
        """Work that is no blocks: a critic's."""
        self._totals[self.plan.problem.unit] += work
        self.work_asked += work

    def publish(self, work_left: int) -> None:
        """`work_left` is that of this stage. Later ones and the confirmation are added here."""
        stage = self.standing.stage
        work_left += sum(later.search_work for later in stage.plan.stages[1:])
        sizes = () if stage.plan.then else (stage.needed, stage.budget)
        confirming = self.standing.plan.confirm_work(*sizes)
        self.expect(work_left + stage.plan.finalists * confirming.planned)
        self.standing.version += 1

    def expect(self, work_left: int) -> None:
        self.standing.work_planned = self.work_asked + work_left + self.work_after

    def _limited(self, *lists: Sequence[Blocks]) -> Steps[list[list[Blocks]]]:
        """With limits on their time, for which the baseline first plays their instances once."""
        standing, problem = self.standing, self.standing.plan.problem

        def may_be_cut(blocks: Blocks) -> bool:
            return not blocks.is_test and blocks.candidate.digest != problem.baseline.digest

        ends = [each.first_turn + each.count for each in chain(*lists) if may_be_cut(each)]
        turns = min(max(ends, default=0), len(problem.calling.instances.pool(is_test=False)))
        if turns > self._piloted:
            later, self.later, self._piloted = self.later, [], turns
            latest = dict(self.latest)
            pilot = Blocks(problem.baseline, PILOT, self.plan.usual_estimator, turns, 1, problem)
            yield from self.blocks([pilot])
            self.later, self.latest = later, latest
        limits = standing.tally.limits(standing.players[standing.chosen]) if ends else ()
        return [[replace(b, limits=limits if may_be_cut(b) else ()) for b in bs] for bs in lists]

    def _check_allowed(self, blocks: Blocks) -> None:
        """Whoever proposes a forbidden candidate learns of it as of any failure."""
        digest = blocks.candidate.digest
        if digest not in self.latest and not self.plan.rules.allows(blocks.candidate):
            cells = {"estimator": blocks.estimator, "failure": "`allowed` forbids it"}
            self.standing.failures[digest] = dict.fromkeys(self._totals, 0) | cells

    def _shortened(self, blocks: Blocks) -> Blocks:
        if not blocks.problem.is_opponent(blocks.candidate):
            return blocks
        return replace(blocks, count=min(blocks.count, math.ceil(_AGAINST_ITSELF / blocks.size)))

    def _failed(self, blocks: Blocks) -> bool:
        return blocks.candidate.digest in self.standing.failures
