"""The fitting of tables, as a chain of steps."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from experiments.core.chains import Fitter
from experiments.core.problem import Arrays, Candidate, Sums
from experiments.core.sections import Boolean, Integer, Number, Section, choice
from experiments.problems.tetris.arena import Arena
from experiments.problems.tetris.candidates import candidate_of
from experiments.problems.tetris.settings import TetrisMeasure
from tetrisai.errors import InputError, under
from tetrisai.evaluators.tables import FEATURES, Recipe, check_width
from tetrisai.pieces import Supply
from tetrisai.strategy import Strategy

if TYPE_CHECKING:
    from tetrisai.engine.learning import Learning

_FEWEST_STEPS = 10  # points on the learning curve
_BACKUPS_A_STEP = 2_000_000  # at most: a killed run loses about half a minute
_READING_PIECES = 100_000  # what a point on the curve is measured with


class FitSettings(Section):
    """How tables are fitted."""

    backups: Integer = Field(Recipe.backups, ge=1, le=10**11)
    """The length of a fit. A backup tries all seven pieces on one board."""
    features: list[Annotated[str, choice(*FEATURES)]] = Field(list(FEATURES), min_length=1)
    """The features that get a table. By default, all."""
    first_rate: Number = Field(Recipe.first_rate, gt=0, le=1)
    """The learning rate at the start. It falls geometrically."""
    last_rate: Number = Field(Recipe.last_rate, gt=0, le=1)
    """The learning rate at the end."""
    discount: Number = Field(Recipe.discount, ge=0, le=1)
    """How much less a loss weighs for each piece that it lies ahead, as a logarithm."""
    tilt: Number = Field(Recipe.tilt, ge=0, le=10)
    """How strongly the training games favour dangerous pieces; 0 for not at all."""
    hidden_layer: Boolean = Recipe.hidden_layer
    """Whether the tables also feed a hidden layer, which makes a far stronger but slower player."""
    layer_from: Integer = Field(Recipe.layer_from, ge=0)
    """The backups before the hidden layer joins in, and at most a third of the fit."""


class TablesFitter(Fitter):
    def __init__(self, settings: FitSettings, arena: Arena, baseline: Strategy) -> None:
        if settings.hidden_layer and "height" not in settings.features:
            raise InputError("a hidden layer starts from 'height', so list that", ("features",))
        with under("problem", "board"):
            check_width(arena.start.width, settings.hidden_layer)
        self._arena, self._baseline, self.start = arena, baseline, candidate_of(baseline)
        self._recipe = Recipe(**{**dict(settings), "features": tuple(settings.features)})
        self.settings = settings.plain()
        if not settings.hidden_layer:  # as stored fits have it
            del self.settings["hidden_layer"], self.settings["layer_from"]
        self.steps = max(_FEWEST_STEPS, math.ceil(settings.backups / _BACKUPS_A_STEP))

    def advance(self, state: Arrays | None, number: int, seed: int) -> tuple[Arrays, Sums]:
        learning = self._learning(state, seed)
        error = learning.learn(self._recipe.backups * (number + 1) // self.steps)
        sums = {"backups": learning.backups, "error": error}
        return learning.state(), sums | {"lines_per_game": self._reading(learning, seed)}

    def candidate(self, state: Arrays) -> Candidate:
        return candidate_of(replace(self._baseline, evaluator=self._learning(state, 0).evaluator()))

    def sample(self) -> Candidate:
        from tetrisai.engine.learning import Learning

        recipe = Recipe(hidden_layer=self._recipe.hidden_layer, layer_from=0)
        learning = Learning(self._baseline.rules, self._arena.size, recipe, Supply(), None)
        learning.learn(1)  # one call of the kernel
        return candidate_of(replace(self._baseline, evaluator=learning.evaluator()))

    def _learning(self, state: Arrays | None, seed: int) -> "Learning":
        from tetrisai.engine.learning import Learning

        return Learning(
            self._baseline.rules, self._arena.size, self._recipe, Supply(seed=seed), state
        )

    def _reading(self, learning: "Learning", seed: int) -> float:
        """A rough score in the game that the tables are fitted to: uniform pieces, no preview."""
        from experiments.problems.tetris import blocks

        arena = Arena(self._arena.start, Supply(), TetrisMeasure.parse({}))
        strategy = Strategy(learning.evaluator(), self._baseline.rules)
        sums = blocks.split(arena, strategy, seed, _READING_PIECES).sums
        return sums["lines"] / sums["losses"] if sums["losses"] else math.nan
