"""What a game must offer the runner. Nothing outside `experiments.problems` knows a game."""

import hashlib
import json
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from experiments.core.sections import Measure, Section
from tetrisai.errors import InputError

Arrays = Mapping[str, NDArray[Any]]
Sums = Mapping[str, float]
Value = float | int | bool | str  # of a parameter

FROM_PYTHON = "python:"  # begins the name of an evaluator that a config holds as an object
# A sum that a block may have: a guess at how much of its denominator was chance. It averages zero.
BAD_LUCK = "bad_luck"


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

    @property
    def weights(self) -> Mapping[str, float]:
        weights: Mapping[str, float] = self.settings["weights"]
        return weights

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256(json.dumps(self.settings, sort_keys=True).encode())
        for name, array in sorted(self.arrays.items()):
            digest.update(f"{name} {array.dtype.str} {array.shape}".encode() + array.tobytes())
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
    estimators: Mapping[str, Noise]
    bounds: tuple[float, float] = (0.0, float("inf"))
    elo: bool = False  # the score is a share of points, and is also shown as an Elo difference
    exact: bool = False  # every block is the same, so one gives the score without error
    losses: str | None = None  # the column that counts lost games, where they cut play short
    losing_pays: bool = False  # a loss betters the score, so a candidate must not win by losing

    @property
    def paired(self) -> bool:
        """Whether scores are plain means of any sign, which are compared seed by seed."""
        return Noise.SAMPLE in self.estimators.values()


@dataclass(frozen=True)
class Wording:
    """What the report and the terminal say in a game's own words."""

    baseline: str = ""  # what the baseline is, such as "lee, with 2 weights changed"
    histogram_counts: str = ""  # such as "moves"
    histogram_note: str = ""  # how to read the histograms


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
    step: float = (
        1.0  # the size of a change that matters: an optimiser's first steps are this large
    )
    log: bool = False  # best searched by ratios, unless the config says otherwise
    guessed: bool = False  # nothing is known of its scale, so a range says more than `step`
    whole: bool = False
    choices: tuple[Value, ...] = ()  # the texts to try, if the config lists none
    setting: bool = False  # it is set by `Problem.candidate`, and is not one of the weights


@dataclass(frozen=True)
class Played:
    """The outcome of a block. `sums` has the problem's `counts`, and the terms of its metric."""

    sums: Sums
    histogram: NDArray[np.float64] | None = None  # the weight of each value from 0 upwards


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


class Fitter(ABC):
    """Finds a candidate's arrays by a chain of pure steps, from (state, seed) to state.

    It is pickled to the workers, like a problem.
    """

    steps: int
    settings: Mapping[str, Any]  # plain JSON data: all that decides the result, but for the seeds

    @abstractmethod
    def advance(self, state: Arrays | None, number: int, seed: int) -> tuple[Arrays, Sums]:
        """Step `number`, from no state for step 0.

        The sums are a point of the learning curve: first the work done so far, then its readings.
        """

    @abstractmethod
    def candidate(self, state: Arrays) -> Candidate:
        """The player that the last step's state stands for."""

    @abstractmethod
    def sample(self) -> Candidate:
        """A very short fit with fixed settings, which changes when the way of fitting does."""


class Problem(ABC):
    """A game with its rules and its metric, as parameters and blocks.

    A problem is pickled to workers that have no files of the user's, so it carries what it read.
    Building one checks the input and imports no numba; only playing does. A fault in the input is
    an `InputError` whose key starts from the config's root, or from the mapping that was passed.
    """

    Settings: ClassVar[type[Section]]  # the config's `problem` section
    MeasureSettings: ClassVar[type[Measure]]  # its `measure` section
    unit: ClassVar[str]  # the column of sums that budgets and block sizes count
    histogram_label: ClassVar[str | None] = None

    metric: Metric
    baseline: Candidate
    game: Mapping[str, Any]  # plain JSON data: scores can be compared only where this is equal
    block_settings: Mapping[str, Any] = {}  # the keys of `measure` that change what a block holds
    title: str  # the game in a few words
    wording: Wording = Wording()
    remarks: Sequence[str] = ()  # what a reader of the verdict should know of this game
    block_size: int  # the config's, or else a default that takes a fraction of a second
    timeout: float | None = None  # the seconds that outside code may go without a sign of life
    retries: int = 2  # further tries of a job in which outside code has failed
    env: Mapping[str, str] = {}  # variables for outside code. They travel, but are never stored.
    most_blocks: ClassVar[float] = math.inf  # into which `auto` may cut its budget
    start_up_seconds: ClassVar[float] = math.inf  # after which no result is no sign of a slow start

    @abstractmethod
    def __init__(self, settings: Any, measure: Any, folder: Path) -> None:
        """Check the two sections. Paths in them are relative to `folder`."""

    @abstractmethod
    def candidate(self, changes: Mapping[str, Any]) -> Candidate:
        """The baseline, changed as an entry of a `list` search says."""

    @abstractmethod
    def with_weights(self, candidate: Candidate, weights: Mapping[str, Any]) -> Candidate:
        """`candidate` with some weights set to values within their parameters' limits."""

    @abstractmethod
    def parameters(self, pattern: str) -> list[Parameter]:
        """The baseline's parameters that a name, or a pattern with `*`, stands for."""

    @abstractmethod
    def play(self, candidate: Candidate, estimator: str, seed: int, size: int) -> Played:
        """One block: a pure function, with the same result on every processor."""

    @abstractmethod
    def fingerprint(self, candidate: Candidate) -> str:
        """A hash of short fixed games, which changes when behaviour does. It may compile."""

    @abstractmethod
    def player_files(
        self, candidate: Candidate, stem: str
    ) -> tuple[dict[str, Any], dict[str, bytes]]:
        """What `<stem>.yaml` holds for this player, and the files to put beside it, by name."""

    @classmethod
    def knowing(cls, objects: Mapping[str, object]) -> Callable[[Any, Any, Path], Self]:
        """The constructor, for a config that names these Python objects as evaluators."""
        if objects:
            raise InputError("in this game an evaluator is a name or a file, not a Python object")
        return cls

    @property
    def counts(self) -> tuple[str, ...]:
        """The sums that tables show as work, `unit` among them. The history follows the first."""
        return ("pieces", "games") if self.unit == "pieces" else (self.unit,)

    def replay(self, candidate: Candidate, seed: int) -> Replay | None:
        """A short game to look at."""
        return None

    def advice(self, candidate: Candidate) -> Advice:
        """It is asked before a run, and may compile."""
        return Advice()

    def outside_code(self, candidate: Candidate) -> str | None:
        """The name of the user's code that a candidate runs, if it runs any.

        Such a candidate plays in a child process, where an exception, a crash or a `timeout` makes
        it fail. The start of a job is a sign of life, and so is `tetrisai.usercode.pulse.beat`.
        """
        return None

    def load(self) -> None:  # noqa: B027
        """Prepare that child process. A fault here is no candidate's, and stops the run."""

    def player_settings(self) -> list[Parameter]:
        """What else of the baseline a search may set, by its name alone."""
        return []

    def starting_from(self, candidate: Candidate) -> Self:
        """This problem with another baseline, for the next stage of a search."""
        problem = copy(self)
        problem.baseline = candidate
        return problem

    def smallest_block(self, estimator: str) -> int:
        """Any multiple of this is a size that `play` can take."""
        return self.block_size

    def for_samples(self, estimator: str) -> Self:
        """This problem without the care that only an unbiased score needs, for short blocks."""
        return self

    def method(self, estimator: str) -> str:
        """Names how an estimator works, with its constants. It is part of its blocks' key.

        When it changes, a stored run plays those blocks anew, and never pools them with the old.
        It is empty for an estimator that works as it did when it was first released.
        """
        return ""

    def pilot_estimator(self) -> str | None:
        """The estimator of the pilot blocks for `estimator: auto`; None if there is no choice."""
        return None

    def choose_estimator(self, pilot: Sums) -> str:
        """The estimator for a candidate, from the sums of its pilot blocks (empty if none)."""
        return next(iter(self.metric.estimators))

    def sensitivity(
        self, candidate: Candidate, names: Sequence[str], seed: int
    ) -> NDArray[np.float64] | None:
        """Gradients, with a row for each close decision and a column for each named weight."""
        return None

    def fitter(self, settings: Mapping[str, Any]) -> Fitter:
        """The fit that a `learn` search asks for with these settings."""
        raise InputError("this game has no evaluator that can be learnt")
