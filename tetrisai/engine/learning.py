"""Sets up and runs the fitting of tables."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tetrisai.engine.core import Engine, dealer_for
from tetrisai.engine.danger import danger_engine
from tetrisai.evaluators.tables import UNIT, Recipe, Tables, feature_axes, shape_of
from tetrisai.kernels.learning import PLAUSIBLE, SQUARES, WEIGHT, Training, learn
from tetrisai.pieces import Supply
from tetrisai.rules import RuleSet
from tetrisai.strategy import Strategy

State = Mapping[str, NDArray[Any]]

_ROUNDS_A_CALL = 25  # some 17,000 backups
_FADING = 0.9  # of the squared gradients, after each call
_SAFE_DISCOUNT = 0.05  # more on an almost empty board, from which the game as good as starts anew


class Learning:
    """A fit in progress. `state` is all that another needs to go on from it."""

    def __init__(
        self, rules: RuleSet, size: tuple[int, int], recipe: Recipe, seed: int, state: State | None
    ) -> None:
        self._recipe = recipe
        guess = _first_guess(size, recipe.features)
        self._blank = Tables("tables", size=size, tables={k: _rounded(v) for k, v in guess.items()})
        engine = self._engine = Engine(Strategy(self._blank, rules), *size)
        engine.scorer.struct.folds = False  # the plain entries are those that change
        self._danger = danger_engine(engine)
        self._dealer = dealer_for(Supply(seed=seed), 1)

        training = self._training = Training(engine.word)
        weights = np.concatenate([[0], *(table.ravel() for table in guess.values())])
        self._entries = training.entries[: len(weights)]
        self._entries[:, WEIGHT] = weights
        if state is not None:
            self._entries[:, WEIGHT], self._entries[:, SQUARES] = state["weights"], state["squares"]
            training.boards, training.pieces = state["boards"], state["pieces"]
            training.backups = int(state["backups"])
        engine.scorer.struct.entries[: len(weights)] = _rounded(self._entries[:, WEIGHT])

        training.discount = recipe.discount
        training.safe_discount = recipe.discount + _SAFE_DISCOUNT
        training.safe_cells, training.tilt = size[0] + 2, recipe.tilt
        training.mirror_below = engine.rules.spawn_floor  # a spawn is not in the very middle

    @property
    def backups(self) -> int:
        return self._training.backups

    def learn(self, until: int) -> float:
        """Go on to `until` backups in all, and return the root mean square of their misses."""
        engine, training, start = self._engine, self._training, self.backups
        training.squared_misses = 0.0
        while True:
            training.rate = self._recipe.rate_at(self.backups)
            player = engine.policy, engine.ply(margin=PLAUSIBLE), engine.scorer.struct
            danger = self._danger.policy, self._danger.ply()
            learn(engine.rules, *player, *danger, self._dealer, training, _ROUNDS_A_CALL)
            self._entries[:, SQUARES] *= _FADING
            if self.backups >= until:
                return float(np.sqrt(training.squared_misses / (self.backups - start)))

    def state(self) -> State:
        return {
            "weights": self._entries[:, WEIGHT].copy(),
            "squares": self._entries[:, SQUARES].copy(),
            "boards": self._training.boards.copy(),
            "pieces": self._training.pieces.copy(),
            "backups": np.array(self.backups),
        }

    def evaluator(self) -> Tables:
        tables, start = {}, 1  # the first entry is no table's
        for feature, blank in self._blank.tables.items():
            entries = self._engine.scorer.struct.entries[start : start + blank.size]
            tables[feature], start = entries.reshape(blank.shape).copy(), start + blank.size
        return replace(self._blank, tables=tables)


def _rounded(weights: NDArray[Any]) -> NDArray[np.int16]:
    return np.asarray(np.rint(weights / UNIT).clip(-32767, 32767), np.int16)


def _first_guess(size: tuple[int, int], features: tuple[str, ...]) -> dict[str, NDArray[Any]]:
    """Rough penalties, so that the first games are not random."""
    width, height = size
    axes = feature_axes(width, height)
    guess = {feature: np.zeros(shape_of(axes[feature]), np.float32) for feature in axes}
    guess["height"] += (0.6 * np.array(axes["height"][1]) - height) / width
    guess["step"] += 0.12 * np.abs(axes["step"][1])
    guess["row_cover"] += 0.5
    return {feature: table for feature, table in guess.items() if feature in features}
