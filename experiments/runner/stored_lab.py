"""The lab that real runs use: stored blocks are looked up, and the rest go to the workers."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from experiments.core.files import short_hash
from experiments.core.findings import Findings
from experiments.core.jobs import (
    AdvanceFit,
    Failure,
    FindSensitivity,
    PlayBlock,
    PlayVariant,
    draw_seed,
)
from experiments.core.problem import Arrays, Candidate, Fitter, Played, Problem, Sums
from experiments.runner.dispatcher import Backlog, Dispatcher, Order, kind_of
from experiments.runner.failures import Failures
from experiments.store import Store
from experiments.store.arrays import Checkpoint
from experiments.store.blocks import BLOCKS_WITH_HISTOGRAM, Block, Series
from experiments.study.lab import Fitted, Request
from tetrisai.errors import InputError

log = logging.getLogger(__name__)


@dataclass
class Tally:
    """Where the study stands. Work is in the problem's unit."""

    stage: str = ""
    sets_done: int = 0
    sets: int = 0
    work_done: float = 0.0  # all that the study has been given, stored or fresh
    work_played: float = 0.0  # in this invocation
    work_planned: float = 0.0  # the estimate of `work_done` at the end
    fit_steps: int = 0
    fit_steps_done: int = 0
    fit_steps_played: int = 0  # in this invocation
    leader: str | None = None
    findings: Callable[[], Findings] | None = None


class StoredLab:
    """Implements `experiments.study.lab.Lab`.

    `attend` is called again and again while workers are waited for. It may raise to stop the study.
    """

    def __init__(
        self,
        problem: Problem,
        seed: int,
        store: Store,
        dispatcher: Dispatcher,
        attend: Callable[[], None],
    ) -> None:
        self._problem = problem
        self._seed = seed
        self._store = store
        self._dispatcher = dispatcher
        self._attend = attend
        self.tally = Tally()
        self.asked: dict[Series, int] = {}  # how many blocks of each series
        self._owed: dict[Series, int] = {}  # how many of those are not yet stored
        self._sent: set[tuple[Series, int]] = set()  # ordered, and not yet stored
        # Played ahead. They stay out of the store until asked for, so it never shows the workers.
        self._early: list[tuple[Block, int]] = []
        # But a user's call may take minutes, which a kill must not undo.
        self._keeps_early = bool(problem.outside_code(problem.baseline))
        self._failures = Failures(store.memory, problem.timeout)
        self._warn_of_other_methods()

    def measure(self, requests: Sequence[Request], ahead: Sequence[Request] = ()) -> pd.DataFrame:
        wanted = [(self._series(request), request.numbers) for request in requests]
        self._take_on(self._failures.cut_short(wanted), [request.size for request in requests])
        if self._owed:
            self.tally.stage = requests[0].stage
            # A series has no gaps: to ask for a block is to ask for all before it.
            whole = (replace(request, numbers=range(request.numbers.stop)) for request in requests)
            backlog = Backlog(self._orders(whole), sum(self._owed.values()))
            spare = Backlog(self._orders(ahead), sum(len(request.numbers) for request in ahead))
            while self._owed:
                self._dispatcher.feed(backlog, spare)
                self._wait()
        table = self._store.blocks.table(self._failures.cut_short(wanted))
        return self._failures.added_to(table, wanted)

    def is_repeatable(self, request: Request) -> bool:
        series = self._series(request)

        def play_again() -> Arrays:
            again: dict[int, Played | Failure] = {}
            for number in request.numbers:
                job, deliver = self._job(request, number), partial(again.__setitem__, number)
                self._dispatcher.send([Order(job, request.candidate, deliver)])
            while len(again) < len(request.numbers):
                self._wait()
            stored = self._store.blocks.table([(series, request.numbers)]).set_index("number")
            same = (
                isinstance(played, Played)
                and all(stored[column][number] == value for column, value in played.sums.items())
                for number, played in again.items()
            )
            return {"repeatable": np.array(all(same))}

        return bool(self.remember(f"repeat-{short_hash(series)}", play_again)["repeatable"])

    def fit(self, fits: Sequence[tuple[Fitter, str]]) -> list[Fitted]:
        keys = [short_hash(fitter.settings, fitter.steps, stage) for fitter, stage in fits]
        chains = dict(zip(keys, fits, strict=True))
        reached = {key: self._store.checkpoints.read(key) for key in chains}
        tally = self.tally
        tally.fit_steps = sum(fitter.steps for fitter, _ in chains.values())
        tally.fit_steps_done = sum(len(point.curve) for point in reached.values())

        def order_next_step(key: str) -> None:
            (fitter, stage), number = chains[key], len(reached[key].curve)
            if number < fitter.steps:
                seed = draw_seed(self._seed, stage, number)
                job = AdvanceFit(fitter, reached[key].state, number, seed)
                self._dispatcher.send([Order(job, self._problem.baseline, partial(keep, key))])

        def keep(key: str, result: tuple[Arrays, Sums] | Failure) -> None:
            if isinstance(result, Failure):
                raise InputError(f"a fit failed: {result.message}")
            state, sums = result
            point = {name: float(value) for name, value in sums.items()}
            reached[key] = Checkpoint(state, [*reached[key].curve, point])
            self._store.checkpoints.write(key, reached[key])
            tally.fit_steps_done += 1
            tally.fit_steps_played += 1
            order_next_step(key)

        for key in chains:
            order_next_step(key)
        while tally.fit_steps_done < tally.fit_steps:
            tally.stage = f"fit step {tally.fit_steps_done + 1} of {tally.fit_steps}"
            tally.sets = len(chains)
            tally.sets_done = sum(len(reached[key].curve) == chains[key][0].steps for key in chains)
            self._wait()
        return [_fitted(chains[key][0], reached[key]) for key in keys]

    def sensitivity(
        self, candidate: Candidate, names: Sequence[str], stage: str
    ) -> NDArray[np.float64] | None:
        def find() -> Arrays:
            found: list[NDArray[np.float64] | Failure | None] = []
            job = FindSensitivity(tuple(names), draw_seed(self._seed, stage, 0))
            self._dispatcher.send([Order(job, candidate, found.append)])
            while not found:
                self._wait()
            return {"gradients": found[0]} if isinstance(found[0], np.ndarray) else {}

        name = f"sensitivity-{short_hash(candidate.digest, list(names), stage)}"
        return self.remember(name, find).get("gradients")

    def remember(self, name: str, make: Callable[[], Arrays]) -> Arrays:
        # What was worked out from blocks of an earlier method is as outdated as they are.
        if methods := sorted({series.method for series in self.asked} - {""}):
            name += f"-{short_hash(methods)}"
        if name not in self._store.memory:
            self._store.memory[name] = make()
        return self._store.memory[name]  # always by way of its bytes, as after a resume

    def publish(self, findings: Callable[[], Findings], leader: str | None, work_left: int) -> None:
        self.tally.findings, self.tally.leader = findings, leader
        self.tally.work_planned = self.tally.work_done + work_left

    def _series(self, request: Request) -> Series:
        usual = {"size": self._problem.block_size, **self._problem.block_settings}
        given = {"size": request.size, **request.problem.block_settings}
        variant = ", ".join(f"{key}={value}" for key, value in given.items() if value != usual[key])
        method = request.problem.method(request.estimator)
        return Series(request.candidate.digest, request.stage, request.estimator, method, variant)

    def _warn_of_other_methods(self) -> None:
        stored = self._store.blocks.methods()
        for estimator in sorted({e for e, method in stored if method != self._problem.method(e)}):
            log.warning(
                "This folder has blocks from an earlier method of %s, whose scores may differ. "
                "They are kept, but play no part: their work is done anew.",
                estimator,
            )

    def _wait(self) -> None:
        self._attend()
        self._dispatcher.collect()

    def _take_on(self, wanted: Sequence[tuple[Series, range]], sizes: Sequence[int]) -> None:
        """Count what is owed of these series, and claim the blocks that were played ahead."""
        for (series, numbers), size in zip(wanted, sizes, strict=True):
            if new := range(self.asked.get(series, 0), numbers.stop):
                self.asked[series] = new.stop
                found = self._store.blocks.count(series, new)
                self.tally.work_done += found * size
                if found < len(new):
                    self._owed[series] = self._owed.get(series, 0) + len(new) - found
        self.tally.sets = len({series for series, _ in wanted})
        self.tally.sets_done = self.tally.sets - len(self._owed)
        early, self._early = self._early, []
        for block, size in early:
            self._keep(block, size)

    def _orders(self, requests: Iterable[Request]) -> Iterator[Order]:
        for request in requests:
            series, candidate = self._series(request), request.candidate
            kind = (request.estimator, request.size.bit_length(), kind_of(candidate))
            for number in self._store.blocks.missing(series, request.numbers):
                if not self._failures.precedes(series, number):
                    break
                if (series, number) not in self._sent:
                    self._sent.add((series, number))
                    job = self._job(request, number)
                    deliver = partial(self._receive, series, number, job)
                    is_wanted = partial(self._failures.precedes, series, number)
                    yield Order(job, candidate, deliver, kind, is_wanted)

    def _job(self, request: Request, number: int) -> PlayBlock | PlayVariant:
        seed = draw_seed(self._seed, request.stage, number)
        block = PlayBlock(request.estimator, seed, request.size, number < BLOCKS_WITH_HISTOGRAM)
        is_variant = request.problem.block_settings != self._problem.block_settings
        return PlayVariant(block, request.problem) if is_variant else block

    def _receive(
        self, series: Series, number: int, job: PlayBlock | PlayVariant, result: Played | Failure
    ) -> None:
        block = job.block if isinstance(job, PlayVariant) else job
        self.tally.work_played += block.size
        if not self._failures.precedes(series, number):
            return
        if isinstance(result, Failure):
            self._fail(series, number, result)
        else:
            self._keep(Block(series, number, block.seed, result), block.size)

    def _fail(self, series: Series, number: int, failure: Failure) -> None:
        """End a series. The blocks before this one are still owed, and one of them may fail too."""
        if series.digest == self._problem.baseline.digest:
            raise failure.of_baseline()
        self._failures.add(series, number, failure.message)
        if number < self.asked.get(series, 0):
            self.asked[series] = number
            self._owed[series] = number - self._store.blocks.count(series, range(number))
            if not self._owed[series]:
                del self._owed[series]
                self.tally.sets_done += 1

    def _keep(self, block: Block, size: int) -> None:
        series = block.series
        is_early = block.number >= self.asked.get(series, 0)
        if is_early and not self._keeps_early:
            self._early.append((block, size))
            return
        self._store.blocks.add(block)
        self._sent.remove((series, block.number))
        if is_early:
            return
        self.tally.work_done += size
        self._owed[series] -= 1
        if not self._owed[series]:
            del self._owed[series]
            self.tally.sets_done += 1


def _fitted(fitter: Fitter, checkpoint: Checkpoint) -> Fitted:
    curve = pd.DataFrame(checkpoint.curve).rename_axis("step").reset_index()
    return Fitted(fitter.candidate(checkpoint.state or {}), curve)
