"""A user's function or command as a problem: a block is a few calls, each with its own seed."""

import math
from collections.abc import Callable, Mapping
from fnmatch import fnmatchcase
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from experiments.core.files import short_hash
from experiments.core.problem import (
    Candidate,
    Metric,
    Noise,
    Parameter,
    Played,
    Problem,
    Wording,
)
from experiments.problems.own.command import SEED, WEIGHTS_FILE, Command
from experiments.problems.own.function import load_function, read_function
from experiments.problems.own.settings import MEAN, OwnMeasure, OwnSettings, Weight, Weights
from tetrisai.errors import InputError, match_name, shorten, under
from tetrisai.inputs import as_path
from tetrisai.usercode.code import Code
from tetrisai.usercode.files import Files
from tetrisai.usercode.pulse import beat

_SEEDS = 2**31  # so that a seed fits the `int` of any language
_SEED_STRIDE = 1_327_217_885  # odd, so no seed comes twice in a block; 2³¹ over the golden ratio
# Only quick calls come in greater numbers, and a block costs the driver some 50 microseconds.
_MOST_RACING_BLOCKS, _MOST_AUTO_BLOCKS = 1000, 5000  # for one candidate, and in a whole search


class OwnProblem(Problem):
    Settings = OwnSettings
    MeasureSettings = OwnMeasure
    unit = "calls"
    counts = ("calls", "games")
    start_up_seconds = 10.0
    most_blocks = _MOST_AUTO_BLOCKS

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
        self.wording = Wording(baseline=shorten(start) or self.title)
        self.timeout: float = settings.timeout
        self.baseline = Candidate({"weights": settings.weights})
        self.block_size = measure.block_size or math.ceil(measure.budget / _MOST_RACING_BLOCKS)
        self.metric = score_metric(settings.better)

    def candidate(self, changes: Mapping[str, Any]) -> Candidate:
        weights = {}
        for given, value in Weights.parse(changes).weights.items():
            with under("weights", given):
                weights[self._proper_name(given)] = value
        return self.with_weights(self.baseline, weights)

    def with_weights(self, candidate: Candidate, weights: Mapping[str, Any]) -> Candidate:
        changed = {name: _like(self.baseline.weights[name], v) for name, v in weights.items()}
        return Candidate({"weights": {**candidate.weights, **changed}})

    def parameters(self, pattern: str) -> list[Parameter]:
        weights = self.baseline.weights
        names = [
            name for name in weights if fnmatchcase(name, pattern) and name not in self._unused
        ]
        if "*" not in pattern:
            names = [self._proper_name(pattern)]
        return [_parameter(name, weights[name]) for name in names]

    def smallest_block(self, estimator: str) -> int:
        return 1

    def outside_code(self, candidate: Candidate) -> str:
        return self._code.label if isinstance(self._code, Code) else self._code.template[0]

    def load(self) -> None:
        _ = self._call

    def play(self, candidate: Candidate, estimator: str, seed: int, size: int) -> Played:
        return self._files.undisturbed(partial(self._play, candidate, seed, size))

    def _play(self, candidate: Candidate, seed: int, size: int) -> Played:
        scores = []
        for number in range(size):
            beat()
            scores.append(self._call(candidate.weights, (seed + number * _SEED_STRIDE) % _SEEDS))
        return Played({"calls": size, "games": size, "total": math.fsum(scores)})

    def fingerprint(self, candidate: Candidate) -> str:
        """Of the code: a call may take minutes, and need not be repeatable."""
        return short_hash(self.game)

    def player_files(
        self, candidate: Candidate, stem: str
    ) -> tuple[dict[str, Any], dict[str, bytes]]:
        return {"weights": dict(candidate.weights)}, {}

    def _take_function(self, given: str | Callable[..., Any], folder: Path) -> dict[str, Any]:
        """Returns what tells it from any other function."""
        with under("problem", "function"):
            self._code = code = read_function(given, folder, self._files)
        self.title, self._files = code.label, code.files
        return {"function": code.label, "files": code.digests}

    def _take_command(
        self, given: str | list[str], weights: Mapping[str, Weight], folder: Path
    ) -> dict[str, Any]:
        """Returns what tells it from any other command."""
        if taken := weights.keys() & {SEED, WEIGHTS_FILE}:
            key = ("problem", "weights", min(taken))
            raise InputError("a command has another use for this name", key)
        with under("problem", "command"):
            self._code = command = Command.parse(given, folder)
            self._files |= Files.read(folder, command.files.values())
            if WEIGHTS_FILE not in (places := command.places(weights)):
                self._unused = weights.keys() - places
        self.title = shorten(" ".join(command.template))
        return {"command": list(command.template), "files": self._files.digests}

    @cached_property
    def _call(self) -> Callable[[Mapping[str, Any], int], float]:
        if isinstance(self._code, Code):
            return load_function(self._code)
        return partial(self._code.call, files=self._files, timeout=self.timeout)

    def _proper_name(self, given: str) -> str:
        weights = self.baseline.weights
        if not weights:
            raise InputError(f"give '{given}' a first value under problem.weights")
        name = given if given in weights else match_name(given, weights, "parameter")
        if name in self._unused:
            raise InputError(f"the command has neither {{{name}}} nor {{{WEIGHTS_FILE}}}")
        return name


def score_metric(better: str) -> Metric:
    return Metric(
        name="score",
        label="score",
        higher_is_better=better == "higher",
        numerator="total",
        denominator="calls",
        estimators={MEAN: Noise.SAMPLE},
        bounds=(-math.inf, math.inf),
    )


def _like(baseline: Weight, value: Weight) -> Weight:
    """A number in the type of the baseline's, if it fits, so that 2 and 2.0 are one candidate."""
    if type(baseline) is int and isinstance(value, float) and value.is_integer():
        return int(value)
    if type(baseline) is float and type(value) is int and value == baseline:
        return baseline
    return value


def _parameter(name: str, value: Any) -> Parameter:
    step = 1.0 if isinstance(value, str) else abs(value) / 2 or 1.0
    return Parameter(name, value, -math.inf, math.inf, step, guessed=True)
