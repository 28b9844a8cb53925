"""Keeps the account of a study's blocks: which are asked for, which are out, and which are owed."""

import heapq
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, groupby
from operator import attrgetter, itemgetter
from random import Random

from experiments.config.plan import Plan
from experiments.core.files import short_hash
from experiments.core.jobs import Failure, PlayBlock
from experiments.core.problem import Played
from experiments.core.progress import Clock, Progress
from experiments.runner.dispatcher import Backlog, Errand, Order, kind_of
from experiments.runner.failures import Failures
from experiments.runner.pacing import Speedometer
from experiments.store.blocks import BLOCKS_WITH_HISTOGRAM, Block, BlockStore, Series
from experiments.study.repeating import job_for
from experiments.study.requests import Blocks, Measure, Measured


class Measuring:
    """It serves every `Measure` in turn, since what was played ahead outlasts each."""

    def __init__(self, plan: Plan, store: BlockStore, failures: Failures, clock: Clock) -> None:
        self._plan, self._store, self._failures = plan, store, failures
        self.speed, self._work_done = Speedometer(clock), 0  # all that the study has been given
        self._stage, self._sets = "", 0  # of the latest request
        self.asked: dict[Series, int] = {}  # how many blocks of each series
        self.known: dict[Series, Blocks] = {}  # how each is played
        self.methods: set[str] = set()  # of those series
        self._owed: dict[Series, int] = {}  # how many of those are not yet stored
        self._sent: dict[tuple[Series, int], int] = {}  # sizes: ordered, and not yet stored
        self._work_shown = 0  # with what was under way, which is never taken back
        # Played ahead. They stay out of the store until asked for, so it never shows the workers.
        self._early: list[tuple[Block, int]] = []
        self._sure: set[Series] = set()  # to be asked for next
        # But a user's call may take minutes, which a kill must not undo.
        self._keeps_early = bool(plan.problem.outside_code(plan.problem.baseline))
        self._shuffle = Random(plan.seed).shuffle

    def measure(self, request: Measure) -> Errand[Measured]:
        wanted = [(self._series(each), each.count) for each in request.wanted]
        for (series, count), blocks in zip(wanted, request.wanted, strict=True):
            self.known[series] = blocks
            self._ask(series, min(count, self._failures.first(series)[0]), blocks.size)
        self._stage, self._sets = request.wanted[-1].stage.partition(".")[0], len(dict(wanted))
        self._sure = set(map(self._series, request.later))
        early, self._early = self._early, []
        for block, size in early:
            self._keep(block, size)
        backlog = Backlog(self._orders(request.wanted), sum(self._owed.values()))
        later = Backlog(self._orders(request.later), sum(each.count for each in request.later))
        tiers = (list(tier) for _, tier in groupby(request.ahead, attrgetter("stage", "count")))
        spare = chain.from_iterable(map(self._orders, tiers))
        # In short tasks, so that no block that is wanted waits long.
        ahead = Backlog(spare, 0, is_sure=False)
        while self._owed:
            yield backlog, later, ahead
        ends = [(series, count, *self._failures.first(series)) for series, count in wanted]
        causes = {place: cause for place, (_, count, end, cause) in enumerate(ends) if end < count}
        return self._store.table([(s, min(count, end)) for s, count, end, _ in ends]), causes

    def count(self, work: int, is_new: bool) -> None:
        """Work that is no blocks: a critic's."""
        self._work_done += work
        self.speed.work += work * is_new
        self._sets = 0

    def progress(self, planned: int) -> Progress:
        sets = self._sets - len(self._owed), self._sets
        done, left, rate = self._work_done, max(planned - self._work_done, 0), self.speed.read()
        # A slow player's block may take minutes, which must not look like a standstill.
        owed = sum(count * self.known[series].size for series, count in self._owed.items())
        out = min(round(self.speed.since), owed, sum(self._sent.values()))
        self._work_shown = max(self._work_shown, done + out)
        figures = self._plan.problem.unit, self._stage, *sets, done, left, rate
        return Progress(*figures, under_way=min(self._work_shown - done, left))

    def _series(self, blocks: Blocks) -> Series:
        problem = self._plan.problem
        usual = {"size": problem.block_size, **problem.block_settings}
        given = {"size": blocks.size, **blocks.problem.block_settings}
        if blocks.problem.game != problem.game:
            given["game"] = short_hash(blocks.problem.game)
        variant = ", ".join(f"{k}={value}" for k, value in given.items() if value != usual.get(k))
        method = problem.metric.methods.get(blocks.estimator, "")
        return Series(blocks.candidate.digest, blocks.stage, blocks.estimator, method, variant)

    def _ask(self, series: Series, count: int, size: int) -> None:
        if new := range(self.asked.get(series, 0), count):
            self.asked[series] = count
            self.methods.update(filter(None, [series.method]))
            found = self._store.count(series, new)
            self._work_done += found * size
            if found < len(new):
                self._owed[series] = self._owed.get(series, 0) + len(new) - found

    def _orders(self, wanted: Sequence[Blocks]) -> Iterator[Order]:
        """All play one seed, in a random order, before any plays the next.

        So a machine that warms up or slows down favours no candidate.
        """
        missing = heapq.merge(*map(self._missing, wanted), key=itemgetter(0))
        for _, group in groupby(missing, itemgetter(0)):
            self._shuffle(turn := list(group))
            for number, series, blocks, kind in turn:
                is_wanted = partial(self._failures.precedes, series, number)
                is_new = (series, number) not in self._sent and not self._store.has(series, number)
                if is_new and is_wanted():
                    self._sent[series, number] = blocks.size
                    job = job_for(blocks, number, self._plan, number < BLOCKS_WITH_HISTOGRAM)
                    deliver = partial(self._receive, series, number, job)
                    yield Order(job, blocks.candidate, deliver, kind, is_wanted)

    def _missing(self, blocks: Blocks) -> Iterator[tuple[int, Series, Blocks, object]]:
        series = self._series(blocks)
        kind = (blocks.estimator, blocks.size.bit_length(), kind_of(blocks.candidate))
        for number in self._store.missing(series, blocks.count):
            if not self._failures.precedes(series, number):
                return
            yield number, series, blocks, kind

    def _receive(
        self, series: Series, number: int, job: PlayBlock, result: Played | Failure
    ) -> None:
        self.speed.work += job.size
        if not self._failures.precedes(series, number):
            return
        if isinstance(result, Failure):
            self._fail(series, number, result)
        else:
            self._failures.announce(result.remark)
            self._keep(Block(series, number, job.seed, result), job.size)

    def _fail(self, series: Series, number: int, failure: Failure) -> None:
        """End a series. The blocks before this one are still owed, and one of them may fail too."""
        if series.digest == self._plan.problem.baseline.digest:
            raise failure.of_baseline()
        self._failures.add(series, number, failure)
        if number < self.asked.get(series, 0):
            self.asked[series] = number
            self._owe(series, number - self._store.count(series, range(number)))

    def _keep(self, block: Block, size: int) -> None:
        series = block.series
        is_early = block.number >= self.asked.get(series, 0)
        if is_early and not (self._keeps_early or series in self._sure):
            self._early.append((block, size))
            return
        self._store.add(block)
        del self._sent[series, block.number]
        if not is_early:
            self._work_done += size
            self._owe(series, self._owed[series] - 1)

    def _owe(self, series: Series, count: int) -> None:
        self._owed[series] = count
        if not count:
            del self._owed[series]
