"""A problem whose blocks are calls of a user's code, whoever makes them."""

import math
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from experiments.core.instances import CUT, INSTANCE, INSTANCE_KEYS, Call, Instances
from experiments.core.problem import (
    NAMED,
    Calling,
    Candidate,
    Metric,
    Played,
    Problem,
    Sums,
    score_metric,
)
from experiments.core.sections import Measure
from experiments.problems.own.instances import read_instances
from experiments.problems.own.reading import Reading
from experiments.problems.own.settings import OwnMeasure, Scored
from tetrisai.errors import InputError, shorten, under
from tetrisai.inputs import as_path

SEEDS = 2**31  # so that a seed fits the `int` of any language

# Only quick calls come in greater numbers, and a block costs the driver some 50 microseconds.
_MOST_RACING_BLOCKS = 1000  # for one candidate


class Calls(Problem):
    Settings = Scored
    MeasureSettings: ClassVar[type[Measure]] = OwnMeasure
    unit = "calls"
    counts: tuple[str, ...] = ("calls", "games")

    def __init__(
        self, settings: Scored, measure: Measure, folder: Path, is_timed: bool = False
    ) -> None:
        self.folder = folder / as_path(settings.folder)
        if not self.folder.is_dir():
            raise InputError(f"there is no folder {self.folder}", ("problem", "folder"))
        given = {key: each for key in INSTANCE_KEYS[:2] if (each := getattr(settings, key))}
        with under("problem"):
            found, digests = read_instances(given, self.folder)
        self.instances = [each for listed in found.values() for each in listed]
        self.game = {key: [each.plain for each in listed] for key, listed in found.items()}
        self.game |= {"instance_files": digests} if digests else {}

        names, tests = tuple(each.name for each in self.instances), found.get("test_instances", ())
        retries = Calling.retries if settings.retries is None else settings.retries
        self.calling = Calling(retries, {}, SEEDS, Instances(names, len(tests)), is_timed)
        self.block_size = measure.block_size or math.ceil(measure.budget / _MOST_RACING_BLOCKS)
        if self.calling.is_one_by_one:
            if (measure.block_size or 1) > 1:
                reason = "with instances or cpu_seconds, a block is one call"
                raise InputError(reason, ("measure", "block_games"))
            self.block_size = 1
        start = ", ".join(f"{name}={value}" for name, value in settings.weights.items())
        self.wording = replace(self.wording, baseline=shorten(start))
        self.baseline = Candidate({"weights": settings.weights})
        self.metric = score_metric(settings.better, tuned := str(measure.metric))
        self.reading = Reading(tuned, tuple(measure.require or ()))

    def scores(self, sums: Collection[str] = ()) -> list[Metric]:
        names = {name.removeprefix(NAMED) for name in sums if name.startswith(NAMED)}
        names |= set(self.reading.required)
        return [self.metric, *map(self._named, sorted(names - {self.metric.name}))]

    def smallest_block(self, estimator: str) -> int:
        return 1

    def block_of(self, calls: Iterable[Sums], call: Call | None) -> Played:
        scores = list(calls)
        sums = {name: math.fsum(each.get(name, math.nan) for each in scores) for name in scores[0]}
        if call:
            sums = {INSTANCE: call.instance} | ({CUT: 0} if self.calling.is_timed else {}) | sums
        return Played({"calls": len(scores), "games": len(scores), **sums})

    def _named(self, name: str) -> Metric:
        better = "higher" if self.metric.higher_is_better else "lower"
        return replace(score_metric(better, name), numerator=NAMED + name)
