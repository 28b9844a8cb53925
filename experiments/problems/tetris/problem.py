"""Turns Tetris into parameters and blocks. The modules that play are imported only to play."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from experiments.core.chains import Fitter
from experiments.core.problem import (
    Advice,
    Candidate,
    Parameter,
    Played,
    Problem,
    Replay,
    Sums,
    Wording,
    describe_baseline,
)
from experiments.problems.tetris.arena import Arena
from experiments.problems.tetris.candidates import candidate_of, strategy_of, weights_in_force
from experiments.problems.tetris.critic import TetrisCritic
from experiments.problems.tetris.evaluators import Evaluators
from experiments.problems.tetris.fitter import FitSettings, TablesFitter
from experiments.problems.tetris.settings import (
    COUNT,
    METRICS,
    SPLITTING,
    PlayerSettings,
    TetrisMeasure,
    TetrisSettings,
    further_metrics,
)
from experiments.search.axes import Axis
from experiments.search.critic import Critic
from tetrisai.errors import InputError, spelling_of, under
from tetrisai.evaluators.custom import Custom
from tetrisai.evaluators.tables import Tables
from tetrisai.player_files import player_files
from tetrisai.strategy import MAX_DEPTH, Strategy
from tetrisai.usercode.code import Code

_USUAL_TIMEOUT = 20.0
# With this many lost games in a block, counting is as precise as splitting for the same time.
_LOSSES_WORTH_COUNTING = 20
_HISTOGRAM_NOTE = (
    "A safe player's curve falls steeply towards a full board. So may a poor player's, which loses "
    "before its board can fill: read the curves beside the ranking."
)
_EXACT = "All play one fixed sequence, so the scores are exact, and hold for that sequence alone."
# The number goes up with any change to what a block holds, which a test watches for.
_SPLITTING_METHOD = "excursions-1"


class TetrisProblem(Problem):
    Settings = TetrisSettings
    MeasureSettings = TetrisMeasure
    unit = "pieces"

    def __init__(
        self,
        settings: TetrisSettings,
        measure: TetrisMeasure,
        folder: Path,
        objects: Mapping[str, object] = {},
    ) -> None:
        with under("problem"):
            self._evaluators = Evaluators(folder, objects)
            named = self._evaluators.named_in(settings)
            self._strategy = self._evaluators.baseline(settings).changed(
                rules=settings.rules, sliding=settings.sliding, turning=settings.turning
            )
        self._switches = {spelling_of(k) for k, v in settings.weights.items() if type(v) is bool}
        self.timeout = settings.timeout or _USUAL_TIMEOUT
        self._arena = arena = Arena.of(settings, measure, self._strategy, folder)
        with under("problem"):
            self.baseline = self._checked(self._strategy)

        rules = self._strategy.rules
        methods, exact = {SPLITTING: _SPLITTING_METHOD}, bool(arena.supply.sequence)
        self.metric = replace(METRICS[measure.metric], exact=exact, methods=methods)
        self.metrics = further_metrics(measure.metric, exact=exact)
        self.block_size = arena.block_size(self._strategy)
        self.game = {
            "game": "tetris",
            "rules": rules.name,
            "sliding": rules.sliding,
            "turning": rules.turning,
            **arena.described(),
        }
        self.block_settings = {"warm_up": arena.warm_up, "danger": measure.danger}
        if arena.slowness > 1:  # it decides whether blocks record their luck
            self.block_settings["slowness"] = arena.slowness
        self.title = f"Tetris on {arena.start.width}×{arena.start.height}, {rules.name} rules"
        looks = settings.model_dump(include={"known_pieces", "depth"}, exclude_none=True)
        baseline = describe_baseline(named.evaluator.name, settings.weights | looks)
        remarks = [_EXACT] * self.metric.exact
        if remark := named.remark_on(*arena.size):
            remarks.append(f"The baseline {remark}.")
        self.wording = Wording(baseline, "moves", _HISTOGRAM_NOTE, "filled cells", tuple(remarks))

    def candidate(self, changes: Mapping[str, Any]) -> Candidate:
        strategy = self._evaluators.rival(PlayerSettings.parse(changes), self._strategy)
        self._arena.check_pace(strategy, self._strategy)
        return self._checked(strategy)

    def with_weights(self, candidate: Candidate, weights: Mapping[str, Any]) -> Candidate:
        strategy = self._strategy if candidate is self.baseline else strategy_of(candidate)
        # Listing an entry at the value that it has anyway must not make another candidate.
        changed = {name: value + 0.0 for name, value in weights.items()}
        if all(strategy.evaluator.weight(name) == value for name, value in changed.items()):
            return candidate
        return super().with_weights(candidate, changed)

    def parameters(self, pattern: str) -> list[Parameter]:
        evaluator = self._strategy.evaluator
        usable = evaluator.weight_names(self._arena.size)
        if "*" in pattern and not isinstance(evaluator, Tables):  # which explain their refusal
            matching = [name for name in usable if fnmatchcase(name, spelling_of(pattern))]
            listed = [name for name in matching if name in evaluator.weights]
            names = listed if listed and "**" not in pattern else matching
        else:
            names = [evaluator.proper_name(pattern)]
            if not usable:
                raise InputError(f"give '{pattern}' a first value under problem.weights")
            if names[0] not in usable:
                raise InputError(
                    "a board of {}x{} makes no use of '{}'".format(*self._arena.size, *names)
                )
        return [self._parameter(name) for name in names]

    def weights_in_force(self, candidate: Candidate) -> Mapping[str, float]:
        return weights_in_force(candidate, self._arena.size)

    def player_settings(self) -> list[Parameter]:
        strategy, setting = self._strategy, partial(Parameter, setting=True)
        return [
            setting("evaluator", strategy.evaluator.name),
            setting("before_clearing", self.baseline.settings.get("before_clearing", False)),
            setting("known_pieces", strategy.known_pieces, 1, MAX_DEPTH, whole=True),
            setting("depth", strategy.depth, 1, MAX_DEPTH, whole=True),
        ]

    def starting_from(self, candidate: Candidate) -> Self:
        problem = super().starting_from(candidate)
        problem._strategy = strategy_of(candidate)
        return problem

    def smallest_block(self, estimator: str) -> int:
        if estimator != COUNT:
            return self._arena.smallest_split_block
        measure = self._arena.measure
        if measure.metric == "points":
            return measure.max_pieces
        # In a shorter block than it takes to settle, a sample shows only how it begins a game.
        return self._arena.usual_warm_up

    def for_samples(self, estimator: str) -> Self:
        # An easy start flatters all counted samples alike. Splitting has no care to spare: shorter
        # blocks rank no better for their time, and most of them meet no trap.
        if estimator != COUNT or self._arena.measure.warm_up is not None:
            return self
        problem = copy(self)
        measure = self._arena.measure.model_copy(update={"warm_up": 0})
        problem._arena = replace(self._arena, measure=measure)
        problem.block_settings = {**self.block_settings, "warm_up": 0}
        return problem

    def play(self, candidate: Candidate, estimator: str, seed: int, size: int) -> Played:
        from experiments.problems.tetris import blocks

        play = blocks.split if estimator == SPLITTING else blocks.count
        return play(self._arena, strategy_of(candidate), seed, size)

    def outside_code(self, candidate: Candidate) -> str | None:
        return candidate.code.label if isinstance(candidate.code, Code) else None

    def load(self) -> None:
        import numba  # noqa: F401 - so that compiling is seen, and left out of the timeout

        if isinstance(evaluator := self._strategy.evaluator, Custom):
            _ = evaluator.code.function  # its imports may take longer than the timeout

    def advice(self, candidate: Candidate) -> Advice:
        from experiments.problems.tetris import probes

        return probes.advice(self._arena, strategy_of(candidate))

    def fingerprint(self, candidate: Candidate) -> str:
        from experiments.problems.tetris import probes

        return probes.fingerprint(
            self._arena, strategy_of(candidate), self._arena.may_split(self.block_size)
        )

    def replay(self, candidate: Candidate, seed: int) -> Replay:
        from experiments.problems.tetris import probes

        return probes.replay(self._arena, strategy_of(candidate), seed)

    def sensitivity(
        self, candidate: Candidate, names: Sequence[str], seed: int
    ) -> NDArray[np.float64] | None:
        from experiments.problems.tetris import probes

        if self._arena.is_slow:
            return None
        return probes.sensitivity(self._arena, strategy_of(candidate), names, seed)

    def suggestions(self, candidate: Candidate, seed: int) -> dict[str, float]:
        from experiments.problems.tetris.suggestions import suggestions

        return suggestions(self._arena, strategy_of(candidate), seed)

    def shortfall(self, candidate: Candidate, score: float) -> str | None:
        from experiments.problems.tetris.suggestions import shortfall

        return shortfall(self._arena, strategy_of(candidate), score)

    def player_files(
        self, candidate: Candidate, stem: str
    ) -> tuple[dict[str, Any], dict[str, bytes]]:
        return player_files(strategy_of(candidate), stem)

    def pilot_estimator(self) -> str | None:
        return SPLITTING if self._arena.may_split(self.block_size) else None

    def choose_estimator(self, pilot: Sums) -> str:
        rate = pilot["losses"] / (pilot["losses"] + pilot["moves"])
        return SPLITTING if rate * self.block_size < _LOSSES_WORTH_COUNTING else COUNT

    def fitter(self, settings: Mapping[str, Any]) -> Fitter:
        return TablesFitter(FitSettings.parse(settings), self._arena, self._strategy)

    def critic(self, axes: Sequence[Axis]) -> Critic:
        return TetrisCritic(self, axes, self._arena, self._strategy)

    def _parameter(self, name: str) -> Parameter:
        evaluator = self._strategy.evaluator
        weight, span = evaluator.weight(name), evaluator.range_of(name)
        if name in self._switches:
            return Parameter(name, bool(weight))
        return Parameter(name, weight, -span.limit, span.limit, span.step, span.by_ratios)

    def _checked(self, strategy: Strategy) -> Candidate:
        try:
            strategy.evaluator.check_board(*self._arena.size)
        except InputError as error:
            raise InputError(str(error), error.key or ("evaluator",)) from None
        return replace(candidate_of(strategy), labels={"evaluator": strategy.evaluator.name})
