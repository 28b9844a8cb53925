"""A user's function or command as a problem: a block is a few calls, each with its own seed."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from experiments.core.jobs import FLAKY_FACTOR
from experiments.core.masking import shown_command
from experiments.core.problem import (
    NAMED,
    Calling,
    Candidate,
    Metric,
    Noise,
    Parameter,
    Played,
    Problem,
    Sums,
)
from experiments.core.processes import TimedOut
from experiments.problems.own.command import SEED, WEIGHTS_FILE, Command
from experiments.problems.own.function import load_function, read_function
from experiments.problems.own.reading import TOTAL, Reading
from experiments.problems.own.settings import MEAN, SCORE, OwnMeasure, OwnSettings, values_of
from tetrisai.errors import InputError, RunError, shorten, under
from tetrisai.inputs import as_path
from tetrisai.usercode.code import Code
from tetrisai.usercode.files import Files
from tetrisai.usercode.pulse import beat

_SEEDS = 2**31  # so that a seed fits the `int` of any language
_SEED_STRIDE = 1_327_217_885  # odd, so no seed comes twice in a block; 2³¹ over the golden ratio
# Only quick calls come in greater numbers, and a block costs the driver some 50 microseconds.
_MOST_RACING_BLOCKS = 1000  # for one candidate


class OwnProblem(Problem):
    Settings = OwnSettings
    MeasureSettings = OwnMeasure
    unit = "calls"
    counts = ("calls", "games")

    def __init__(self, settings: OwnSettings, measure: OwnMeasure, folder: Path) -> None:
        folder = folder / as_path(settings.folder)
        if not folder.is_dir():
            raise InputError(f"there is no folder {folder}", ("problem", "folder"))
        self._code: Code | Command
        self._unused: set[str] = set()  # the weights that a command has no place for
        with under("problem", "files"):
            self._files = Files.read(folder, settings.files)
        if settings.function is not None:
            code = self._take_function(settings.function, folder)
        else:
            code = self._take_command(settings.command or "", settings.weights, folder)

        self.game = {"game": "own", **code, "better": settings.better}
        start = ", ".join(f"{name}={value}" for name, value in settings.weights.items())
        self.wording = replace(self.wording, baseline=shorten(start) or self.title)
        self.timeout: float = settings.timeout
        retries = Calling.retries if settings.retries is None else settings.retries
        with under("problem"):
            self.calling = Calling(retries, values_of(settings.env), _SEEDS)
        self.baseline = Candidate({"weights": settings.weights})
        self.block_size = measure.block_size or math.ceil(measure.budget / _MOST_RACING_BLOCKS)
        self.metric = score_metric(settings.better, measure.metric)
        self._reading = Reading(measure.metric, tuple(measure.require or ()))

    def scores(self, sums: Collection[str] = ()) -> list[Metric]:
        names = {name.removeprefix(NAMED) for name in sums if name.startswith(NAMED)}
        names |= set(self._reading.required)
        return [self.metric, *map(self._named, sorted(names - {self.metric.name}))]

    def parameters(self, pattern: str) -> list[Parameter]:
        found = super().parameters(pattern)
        if "*" not in pattern and (name := found[0].name) in self._unused:
            raise InputError(f"the command has neither {{{name}}} nor {{{WEIGHTS_FILE}}}")
        return [parameter for parameter in found if parameter.name not in self._unused]

    def smallest_block(self, estimator: str) -> int:
        return 1

    def outside_code(self, candidate: Candidate) -> str:
        return self._code.label if isinstance(self._code, Code) else self._code.template[0]

    def load(self) -> None:
        _ = self._call

    def play(self, candidate: Candidate, estimator: str, seed: int, size: int) -> Played:
        return self._files.undisturbed(partial(self._play, candidate, seed, size))

    def _play(self, candidate: Candidate, seed: int, size: int) -> Played:
        # To try a whole block again is no cure where one of its many calls nearly always fails.
        retries = self.calling.retries * FLAKY_FACTOR if size > 1 else 0
        scores: list[Sums] = []
        failures = 0  # of the call in hand
        while (number := len(scores)) < size:
            beat()
            call_seed = (seed + number * _SEED_STRIDE) % _SEEDS
            try:
                scores.append(self._call(candidate.weights, call_seed))
                failures = 0
            except Exception as error:
                if (failures := failures + 1) > retries or isinstance(error, TimedOut | RunError):
                    raise
        sums = {name: math.fsum(each.get(name, math.nan) for each in scores) for name in scores[0]}
        return Played({"calls": size, "games": size, **sums})

    def _named(self, name: str) -> Metric:
        return replace(self.metric, name=name, label=name, numerator=NAMED + name)

    def _take_function(self, given: str | Callable[..., Any], folder: Path) -> dict[str, Any]:
        """Returns what tells it from any other function."""
        with under("problem", "function"):
            self._code = code = read_function(given, folder, self._files)
        self.title, self._files = code.label, code.files
        return {"function": code.label, "files": code.digests}

    def _take_command(
        self, given: str | list[str], weights: Mapping[str, Any], folder: Path
    ) -> dict[str, Any]:
        """Returns what tells it from any other command."""
        if taken := weights.keys() & {SEED, WEIGHTS_FILE}:
            key = ("problem", "weights", min(taken))
            raise InputError("a command has another use for this name", key)
        with under("problem", "command"):
            self._code = command = Command.parse(given, folder, weights)
            self._files, digests = command.read(folder, self._files)
            if WEIGHTS_FILE not in (places := command.places()):
                self._unused = weights.keys() - places
        self.title = shorten(shown_command(command.template))
        return {"command": list(command.template), **digests}

    @cached_property
    def _call(self) -> Callable[[Mapping[str, Any], int], Sums]:
        if isinstance(self._code, Code):
            return load_function(self._code, self._reading)
        return partial(
            self._code.call, files=self._files, timeout=self.timeout, reading=self._reading
        )


def score_metric(better: str, name: str = SCORE) -> Metric:
    return Metric(
        name=name,
        label=name,
        higher_is_better=better == "higher",
        numerator=TOTAL,
        denominator="calls",
        estimators={MEAN: Noise.SAMPLE},
        bounds=(-math.inf, math.inf),
    )
