"""What a game must offer the runner. Nothing outside `experiments.problems` knows a game."""

import hashlib
import json
import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from enum import StrEnum
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from experiments.core.instances import Instances
from experiments.core.sections import GamesMeasure, Measure, Section, Weights, as_value
from experiments.core.sections import Value as Value
from tetrisai.errors import InputError, match_name, shorten, under
from tetrisai.inputs.tree import Unquoted

Arrays = Mapping[str, NDArray[Any]]
Sums = Mapping[str, float]

FROM_PYTHON = "python:"  # begins the name of an evaluator that a config holds as an object
# A sum that a block may have: a guess at how much of its denominator was chance. It averages zero.
BAD_LUCK = "bad_luck"
SCORE, TOTAL, MEAN = "score", "total", "mean"  # a call's tuned score, its sum, and its estimator
LARGEST_SCORE = 1e100  # so that the squares of sums of scores are finite
NAMED = "total_"  # begins the sum of each further score that a user's call gives
_FEWEST_CALLS = 64  # so many miss an outcome of one in 17 with a chance of 2%


@dataclass(frozen=True, eq=False)
class Candidate:
    """A player, resolved so fully that it needs no preset and no file to be played.

    `settings` is plain JSON data and has the tunable numbers under "weights". `arrays` holds
    weights too many to name, such as fitted tables. A candidate has no name: two that play by the
    same numbers share their blocks.
    """

    settings: Mapping[str, Any]
    arrays: Arrays = field(default_factory=dict)
    # Settings as a config names them, where `settings` has them resolved. They are for show.
    labels: Mapping[str, Value] = field(default_factory=dict)
    code: object = None  # a user's, with all that it uses. `settings` has only the hashes of that.
    opponent: "Candidate | None" = None  # in a match, whom it plays in place of the problem's

    @property
    def weights(self) -> Mapping[str, float]:
        weights: Mapping[str, float] = self.settings["weights"]
        return weights

    @cached_property
    def digest(self) -> str:
        """What its blocks are stored under. A change to this is a change to the format."""
        digest = hashlib.sha256(json.dumps(self.settings, sort_keys=True).encode())
        for name, array in sorted(self.arrays.items()):
            digest.update(f"{name} {array.dtype.str} {array.shape}".encode() + array.tobytes())
        digest.update(self.opponent.digest.encode() if self.opponent else b"")
        return digest.hexdigest()[:16]


class Noise(StrEnum):
    """How an estimator's blocks vary, which decides the statistics that suit them."""

    EVENTS = "events"  # the denominator counts rare events, and is often 0
    FLOW = "flow"  # the denominator is a weighted share of rare events, skewed to the right
    MEAN = "mean"  # the numerator is a sum of many bounded terms
    SAMPLE = "sample"  # blocks of one size, each with any real mean, whose seeds decide their luck


@dataclass(frozen=True)
class Metric:
    """A score: the sum of one column of the blocks, divided by the sum of another."""

    name: str
    label: str
    higher_is_better: bool
    numerator: str
    denominator: str
    estimators: Mapping[str, Noise] = field(default_factory=lambda: {"count": Noise.MEAN})
    bounds: tuple[float, float] = (0.0, float("inf"))
    elo: bool = False  # the score is a share of points, and is also shown as an Elo difference
    exact: bool = False  # every block is the same, so one gives the score without error
    losses: str | None = None  # the column that counts lost games, where they cut play short
    losing_pays: bool = False  # a loss betters the score, so a candidate must not win by losing
    # The version of each estimator that has changed since its first release. It is part of its
    # blocks' key, so that old blocks are never pooled with new ones.
    methods: Mapping[str, str] = field(default_factory=dict)

    @property
    def paired(self) -> bool:
        """Whether scores are plain means of any sign, which are compared seed by seed."""
        return self.bounds[0] == -math.inf or Noise.SAMPLE in self.estimators.values()

    @property
    def fewest(self) -> int:
        """The work before a candidate may be dropped or proven, to have met its rare outcomes."""
        return _FEWEST_CALLS if self.paired else 0


def score_metric(better: str, name: str = SCORE) -> Metric:
    """The mean of what a user's calls give."""
    return Metric(
        name=name,
        label=name,
        higher_is_better=better == "higher",
        numerator=TOTAL,
        denominator="calls",
        estimators={MEAN: Noise.SAMPLE},
        bounds=(-math.inf, math.inf),
    )


@dataclass(frozen=True)
class Wording:
    """What the report and the terminal say in a game's own words."""

    baseline: str = ""  # what the baseline is, such as "lee, with 2 weights changed"
    histogram_counts: str = ""  # such as "moves"
    histogram_note: str = ""  # how to read the histograms
    histogram_label: str | None = None  # what their values are, such as "filled cells"
    remarks: tuple[str, ...] = ()  # what a reader of the verdict should know of this game


def describe_baseline(evaluator: str, changes: Mapping[str, Any]) -> str:
    """An evaluator with what a config changes of it: "lee with holes=-1, depth=2"."""
    changed = [f"{key}={value}".removesuffix(".0") for key, value in changes.items()]
    listed = ", ".join(changed) if len(changed) <= 3 else f"{len(changed)} changes"
    return f"{evaluator} with {listed}" if changed else evaluator


@dataclass(frozen=True)
class Parameter:
    """Something that a search may set. The type of `value` says if it is a switch or a text."""

    name: str
    value: Value
    low: float = -math.inf
    high: float = math.inf
    step: float = 1.0  # a change that matters: an optimiser's first steps are this large
    log: bool = False  # best searched by ratios, unless the config says otherwise
    guessed: bool = False  # nothing is known of its scale, so a range says more than `step`
    whole: bool = False
    choices: tuple[Value, ...] = ()  # the texts to try, if the config lists none
    setting: bool = False  # it is set by `Problem.candidate`, and is not one of the weights

    @classmethod
    def guess(cls, name: str, value: Value) -> Self:
        """For a user's weight, which may take any value and of which only this one is known."""
        size = abs(value) / 2 if isinstance(value, int | float) else 0
        return cls(name, value, step=size or 1.0, guessed=True)


@dataclass(frozen=True)
class Played:
    """The outcome of a block. `sums` has the problem's `counts`, and the terms of its metric."""

    sums: Sums
    histogram: NDArray[np.float64] | None = None  # the weight of each value from 0 upwards
    remark: str = ""  # a warning for the log


@dataclass(frozen=True)
class Replay:
    """A stretch of a game as plain data, so that a report can show it without the game's code."""

    frames: Sequence[Sequence[str]]  # rows top first, one character a cell
    captions: Sequence[str]
    colours: Mapping[str, str]  # from a cell's character to "#rrggbb"
    round_cells: bool = False  # discs, on a board that has the colour of ".", the empty cell
    key: Mapping[str, str] = field(default_factory=dict)  # from a cell's character to its meaning
    marks: Sequence[tuple[int, int] | None] = ()  # each frame's last move, as a row and a column


@dataclass(frozen=True)
class Advice:
    """What a short look at a player's play shows."""

    remarks: Sequence[str] = ()
    slowness: int = 1  # the `measure.slowness` that suits it, for a problem that has that key


@dataclass(frozen=True)
class Calling:
    """How a problem's outside code is called."""

    retries: int = 2  # further tries of a job in which it has failed
    env: Mapping[str, str] = field(default_factory=dict)  # they travel, but are never stored
    seeds: int = 2**63  # a block's seed is below this
    instances: Instances = field(default_factory=Instances)
    is_timed: bool = False  # the score is a call's time, so a slow one may be cut short

    @property
    def is_one_by_one(self) -> bool:
        """Whether each block is one call, whose `play` also takes a `Call`."""
        return bool(self.instances) or self.is_timed


class Problem(ABC):
    """A game with its rules and its metric, as parameters and blocks.

    A subclass needs only `weights`, `metric` and `play`. `experiments.core.abilities` has what else
    it may offer. It is pickled to workers that have no files of the user's, so it carries what it
    read. A fault in the input is an `InputError` whose key starts from the config's root.
    """

    Settings: ClassVar[type[Section]] = Weights  # the config's `problem` section
    MeasureSettings: ClassVar[type[Measure]] = GamesMeasure  # its `measure` section
    unit: ClassVar[str] = "games"  # the sum that budgets and block sizes count

    weights: Mapping[str, Value] = {}  # the baseline's, unless the config changes them
    metric: Metric
    metrics: Sequence[Metric] = ()  # further scores that its blocks give
    baseline: Candidate
    opponent: Candidate | None = None  # in a match of `core.pairs`, whom the scores are against
    title: str = ""  # the game in a few words
    wording: Wording = Wording()
    game: Mapping[str, Any] = {}  # plain JSON data: scores can be compared only where this is equal
    block_size: int = 10  # a block should take at most a few seconds
    block_settings: Mapping[str, Any] = {}  # the keys of `measure` that change what a block holds
    timeout: float | None = None  # the seconds that outside code may go without a sign of life
    calling: Calling = Calling()

    def __init__(self, settings: Any, measure: Any, folder: Path) -> None:
        """Check the two sections, without importing numba. Paths in them start from `folder`."""
        self.block_size = measure.block_size or self.block_size
        self.game = {**self.game, **{k: v for k, v in settings.plain().items() if k != "weights"}}
        self.baseline = Candidate({"weights": dict(self.weights)})
        with under("problem"):
            self.baseline = self.candidate({"weights": getattr(settings, "weights", None)})
        start = ", ".join(f"{name}={value}" for name, value in self.baseline.weights.items())
        self.wording = replace(self.wording, baseline=self.wording.baseline or shorten(start))

    @abstractmethod
    def play(self, candidate: Candidate, estimator: str, seed: int, size: int) -> Played:
        """A block of `size` units: a pure function, with the same result on every processor."""

    def scores(self, sums: Collection[str] = ()) -> list[Metric]:
        """All of them, the tuned one first. Some may be known only by the `sums` of its blocks."""
        return [self.metric, *(each for each in self.metrics if each.name != self.metric.name)]

    def parameters(self, pattern: str) -> list[Parameter]:
        """The baseline's parameters that a name, or a pattern with `*`, stands for."""
        weights = self.baseline.weights
        if not weights:
            raise InputError(f"give '{pattern}' a first value under problem.weights")
        names = [name for name in weights if name == pattern or fnmatchcase(name, pattern)]
        if not names and "*" not in pattern:
            names = [match_name(pattern, weights, "parameter")]
        return [Parameter.guess(name, weights[name]) for name in names]

    def candidate(self, changes: Mapping[str, Any]) -> Candidate:
        """The baseline, changed as an entry of a `list` search says."""
        weights = {}
        for given, value in Weights.parse(changes).weights.items():
            with under("weights", given):
                parameter = self.parameters(given)[0]
                if isinstance(value, str) and not isinstance(parameter.value, str | None):
                    value = as_value(Unquoted(value))  # a number in quotes, as a config may have it
                weights[parameter.name] = like(parameter.value, value)
        return self.with_weights(self.baseline, weights)

    def with_weights(self, candidate: Candidate, weights: Mapping[str, Any]) -> Candidate:
        """`candidate` with some weights set to values within their parameters' limits."""
        settings = {**candidate.settings, "weights": {**candidate.weights, **weights}}
        return replace(candidate, settings=settings)

    def is_opponent(self, candidate: Candidate) -> bool:
        """Whether it would play itself."""
        return self.opponent is not None and self.opponent.digest == candidate.digest

    def starting_from(self, candidate: Candidate) -> Self:
        """This problem with another baseline, for the next stage of a search."""
        problem = copy(self)
        problem.baseline = candidate
        return problem

    def player_files(
        self, candidate: Candidate, stem: str
    ) -> tuple[dict[str, Any], dict[str, bytes]]:
        """What `<stem>.yaml` holds for this player, and the files to put beside it, by name."""
        return {"weights": dict(candidate.weights)}, {}

    @property
    def counts(self) -> tuple[str, ...]:
        """The sums that tables show as work, `unit` among them. The history follows the first."""
        return ("pieces", "games") if self.unit == "pieces" else (self.unit,)

    def outside_code(self, candidate: Candidate) -> str | None:
        """The name of the user's code that a candidate runs, if it runs any.

        Such a candidate plays in a child process, where an exception, a crash or a `timeout` makes
        it fail. The start of a job is a sign of life, and so is `tetrisai.usercode.pulse.beat`.
        """
        return None


def like(baseline: Value, value: Value) -> Value:
    """A number in the type of the baseline's, if it fits, so that 2 and 2.0 are one candidate."""
    if type(baseline) is int and isinstance(value, float) and value.is_integer():
        return int(value)
    return (
        baseline if type(baseline) is float and type(value) is int and value == baseline else value
    )
