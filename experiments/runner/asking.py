"""`experiments.Study`: the study of `tune`, with its caller in place of the workers.

Each trial is remembered when it is handed out, and again with its result. So a study that is
opened anew replays to where it stood, as any run does.
"""

import json
import logging
import math
import os
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import chain, count, islice
from numbers import Real
from typing import Any, Self, Unpack, cast

import numpy as np

from experiments.config import load
from experiments.config.keywords import Searching, config_of
from experiments.core.files import short_hash
from experiments.core.jobs import FLAKY_FACTOR, Failure, PlayBlock
from experiments.core.problem import Sums
from experiments.core.progress import Progress
from experiments.problems.own.trials import Trials
from experiments.runner import identity
from experiments.runner.dispatcher import Order
from experiments.runner.lab import Lab
from experiments.runner.pacing import Stopwatch
from experiments.runner.publisher import Publisher
from experiments.runner.upgrading import open_store
from experiments.store import check_ours
from experiments.store.lock import hold_lock
from tetrisai.errors import InputError
from tetrisai.inputs import as_duration, as_integer, as_path, describe

log = logging.getLogger(__name__)

_FAILED = "was told as a failure at every try"
_HEALED = "trial-healed"  # is remembered once a trial has worked at a further try


@dataclass(frozen=True)
class Trial:
    """One call to make. Its `id` is a short word, by which any process may tell its result."""

    id: str
    weights: dict[str, Any]
    seed: int
    instance: Any = None


class Study:
    """Hands out trials and takes their results, in any order. It starts no workers.

        with experiments.Study({"x": (0.0, 5.0)}, budget=300, out="results/lab") as study:
            while not study.finished:
                for trial in study.ask(8):
                    study.tell(trial, simulate(trial.weights, trial.seed))
        run = experiments.load("results/lab")

    Args:
        parameters: As for `tune`.
        out: Its folder. The same arguments reopen it, and untold trials are then handed out again.
        budget: The trials of the search. The confirmation comes on top.
        timeout: After so long, a trial that is still out is handed out again.
        **searching: `better`, `seed`, `start` and the other keywords of `tune`'s search.
    """

    def __init__(
        self,
        parameters: Mapping[str, Any],
        *,
        out: str | os.PathLike[str],
        budget: int = 1000,
        timeout: float | str = "1h",
        **searching: Unpack[Searching],
    ) -> None:
        folder, began = as_path(out).absolute(), time.monotonic()
        own = {"problem.game": "trials", "search.budget": budget, "measure.block_games": 1}
        experiment = load(config_of(folder.name, parameters, searching), own)
        self._timeout, self._turn = as_duration(timeout), threading.RLock()
        self._waiting: dict[str, list[Order]] = {}  # by the id of their first try
        self._out: dict[str, float] = {}  # by the same: when each was handed out
        self.finished = False
        """Whether there is a verdict."""
        check_ours(folder)
        with ExitStack() as closing:
            closing.enter_context(hold_lock(folder))
            experiment, stored, spared = identity.taken_up(folder, experiment)
            self._store = open_store(folder, experiment.plan, stored)
            self._publisher = Publisher(folder, experiment, stored, spared)
            self._stopwatch = Stopwatch(time.monotonic, began, self._publisher.status.progress)
            self._problem = cast(Trials, experiment.plan.problem)
            self._lab = Lab(experiment.plan, self._store, self._stopwatch)
            self._work, self._closing = self._lab.follow_study(), closing.pop_all()
        for hint in experiment.plan.hints:
            log.warning("%s", hint)
        self._is_open = True
        self._advance()
        if not self.finished:
            self._publisher.begin(self._progress())

    def ask(self, count: int = 1) -> list[Trial]:
        """Up to so many trials. There are none while the study waits for those that are out."""
        if (count := as_integer(count)) < 0:
            raise InputError(f"expected a number of trials, not {count}")
        with self._turn:
            self._check_open()
            now, memory = time.monotonic(), self._store.memory
            free = (k for k in self._wanted() if now - self._out.get(k, -math.inf) > self._timeout)
            keys = list(islice(free, count))
            self._out |= dict.fromkeys(keys, now)
            trials = [*map(self._trial, keys)]
            for trial in trials:
                memory.setdefault(f"trial-{trial.id}", {})
            memory.save()
            return trials

    def tell(self, trial: Trial | str, score: float | Mapping[str, float] | None) -> None:
        """Store a result, which no kill can then undo. None is a failure, and is tried again.

        To tell the same again changes nothing, and to tell another result is refused.
        """
        name, memory = str(getattr(trial, "id", trial)).strip(), self._store.memory
        has_failed = score is None or (isinstance(score, Real) and not math.isfinite(score))
        sums = None if has_failed else self._problem.reading.of_result(score, f"{name} was told")
        text = json.dumps(sums, sort_keys=True)
        with self._turn:
            self._check_open()
            if (told := memory.get(f"trial-{name}")) is None:
                raise InputError(f"this study has handed out no trial {describe(name)}")
            if told:
                if told["sums"].item() != text:
                    raise InputError(f"{name} has been told already, with another result")
                return
            memory[f"trial-{name}"] = {"sums": np.array(text)}
            key, _, attempt = name.partition("-")
            if sums and attempt:
                memory[_HEALED] = {}
            memory.save()
            self._out.pop(key, None)
            if key in self._waiting and self._deliver(key):
                self._advance()
            elif key in self._waiting and not self._tries(key)[0] % self._most_tries():
                raise Failure(f"{key} {_FAILED}").of_baseline()

    @property
    def pending(self) -> list[Trial]:
        """Those that this object has handed out, and still waits for."""
        with self._turn:
            return [self._trial(key) for key in self._wanted() if key in self._out]

    def close(self) -> None:
        """Write the tables and the report as they stand, and let another writer have the folder."""
        with self._turn, self._closing:
            was_open, self._is_open = self._is_open, False
            if was_open and not self.finished:
                self._store.save()
                self._publisher.pause(self._lab.course.findings(), self._progress())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _advance(self) -> None:
        """Until the study lacks a result. Trials that it might never need are not handed out."""
        try:
            for wanted, later, _ in self._work:
                new = dict.fromkeys(map(self._enter, chain(wanted.orders, later.orders)))
                if not sum(map(self._deliver, new)):
                    return
            self._store.save()
            self._waiting.clear()
            lab = self._lab
            self._publisher.finish(lab.course.findings(), lab.measuring.asked, self._progress())
            self.finished = True
        except BaseException:  # the study cannot go on from the middle of a step
            self._is_open = False
            self.close()
            raise

    def _enter(self, order: Order) -> str:
        job = cast(PlayBlock, order.job)
        key = "t" + short_hash(order.candidate.digest, job.seed, job.call and job.call.instance)
        self._waiting.setdefault(key, []).append(order)
        return key

    def _deliver(self, key: str) -> bool:
        """If it has its result. The baseline never fails for good, since nothing could go on."""
        (failures, sums), orders = self._tries(key), self._waiting[key]
        is_baseline = orders[0].candidate.digest == self._problem.baseline.digest
        if not sums and (is_baseline or failures < self._most_tries()):
            return False
        call, failure = cast(PlayBlock, orders[0].job).call, Failure(f"{key} {_FAILED}")
        for order in self._waiting.pop(key):
            order.deliver(self._problem.block_of([sums], call) if sums else failure)
        return True

    def _tries(self, key: str) -> tuple[int, Sums | None]:
        """How many have failed, and the result of the next if that is told."""
        for attempt in count():
            told = self._store.memory.get(f"trial-{_id_of(key, attempt)}")
            sums = json.loads(told["sums"].item()) if told else None
            if sums or not told:
                break
        return attempt, sums

    def _most_tries(self) -> int:
        factor = FLAKY_FACTOR if _HEALED in self._store.memory else 1
        return 1 + self._problem.calling.retries * factor

    def _wanted(self) -> Iterator[str]:
        return (key for key, orders in self._waiting.items() if any(o.is_wanted() for o in orders))

    def _trial(self, key: str) -> Trial:
        job, candidate, *_ = self._waiting[key][0]
        assert isinstance(job, PlayBlock)
        instance = job.call and self._problem.instances[job.call.instance].value
        name = _id_of(key, self._tries(key)[0])
        return Trial(name, dict(candidate.weights), job.seed, deepcopy(instance))

    def _check_open(self) -> None:
        if not self._is_open:
            raise InputError("this study is closed; the same arguments open it again")

    def _progress(self) -> Progress:
        return replace(self._lab.progress(), seconds=self._stopwatch.seconds)


def _id_of(key: str, attempt: int) -> str:
    return f"{key}-{attempt}" if attempt else key
