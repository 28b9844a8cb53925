"""Sets up and runs the fitting of tables."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tetrisai.engine.core import Engine, dealer_for
from tetrisai.engine.danger import danger_engine
from tetrisai.evaluators.tables import FEATURES, UNIT, UNITS, Recipe, Tables, feature_axes, shape_of
from tetrisai.jit.structs import address_of
from tetrisai.kernels.backups import Backups, back_up
from tetrisai.kernels.layout import PIECES, Ply
from tetrisai.kernels.learning import INPUT_SQUARES, SQUARES, WEIGHT, Training, learn
from tetrisai.pieces import Supply
from tetrisai.rules import RuleSet
from tetrisai.strategy import Strategy

State = Mapping[str, NDArray[Any]]

MARGIN = 1.0  # the tables' third best move is backed up only if it is this close to their best
PLAUSIBLE = 0.8  # they try only the replies whose danger is this close to the least, for speed
_ROUNDS_A_CALL = 25  # some 17,000 backups
_FADING = 0.9  # of the squared gradients, after each call
_SAFE_DISCOUNT = 0.05  # more on an almost empty board, from which the game as good as starts anew
_ANCHORING = 0.3
_LAYER_ANCHORING, _LAYER_SKEW = 0.6, 1.0  # a player seeks out the boards that it underrates
_FIRST_SQUARES = 1e10  # until these have faded, inputs move slowly, or the first steps kill units
_LONG_RUNS = ("four_steps", "five_steps", "six_steps")  # their inputs would add only size


class Learning:
    """A fit in progress. `state` is all that another needs to go on from it.

    With a `student`, the tables become its critic: they learn the risk of its play, not their own.
    Without a state, they begin as `start`, or else as a rough guess.
    """

    def __init__(
        self,
        rules: RuleSet,
        size: tuple[int, int],
        recipe: Recipe,
        supply: Supply,
        state: State | None,
        student: Engine | None = None,
        start: Tables | None = None,
    ) -> None:
        self._size, self._recipe = size, recipe
        guess = _first_guess(size, recipe)
        if start:
            guess = {feature: start.tables[feature] * UNIT for feature in guess}
        inputs = _first_inputs(guess, supply.seed) if recipe.hidden_layer else {}
        tables = {feature: _rounded(table) for feature, table in guess.items()}
        blank = Tables("tables", size=size, tables=tables, inputs=inputs)
        engine = self._engine = Engine(Strategy(blank, rules), *size)
        engine.scorer.struct.folds = False  # the plain entries are those that change
        self._replier = student or danger_engine(engine)
        self._backups = backups_by(self._replier, 0.0 if student else PLAUSIBLE)
        self._dealer, self._ranking = dealer_for(supply, 1), Ply(engine.word)
        self._ranking.explains = student is not None  # or it would only bound its worse moves

        training = self._training = Training(engine.word)
        training.player, training.ranking = (
            (student or engine).policy.address,
            self._ranking.address,
        )
        training.margin = np.inf if student else MARGIN
        training.bags[:] = (1 << PIECES) - 1
        weights = np.concatenate([[0], *(table.ravel() for table in guess.values())])
        self._entries = training.entries[: len(weights)]
        self._entries[:, WEIGHT] = weights
        by_feature = _by_feature(training.inputs, size, recipe.features) if inputs else {}
        self._inputs = {feature: by_feature[feature] for feature in inputs}
        # By their names in a state.
        self._learnt = {"weights": self._entries[:, WEIGHT], "squares": self._entries[:, SQUARES]}
        if inputs:
            self._entries[:, INPUT_SQUARES] = _FIRST_SQUARES
            self._learnt |= {"input_squares": self._entries[:, INPUT_SQUARES], **self._inputs}
        for feature, table in inputs.items():
            self._inputs[feature][:] = table
        if state is not None:
            for name, array in self._learnt.items():
                array[:] = state[name]
            training.boards, training.pieces = state["boards"], state["pieces"]
            training.bags = state.get("bags", training.bags)
            training.backups = int(state["backups"])
        engine.scorer.struct.entries[: len(weights)] = _rounded(self._entries[:, WEIGHT])
        if inputs:
            engine.scorer.struct.inputs[: len(weights)] = training.inputs[: len(weights)]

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
            has_layer = engine.scorer.struct.has_layer = self._recipe.has_layer_at(self.backups)
            training.anchoring = _LAYER_ANCHORING if has_layer else _ANCHORING
            training.skew = _LAYER_SKEW if has_layer else 0.0
            critic = engine.rules, engine.policy, engine.scorer.struct
            plies = self._replier.ply(margin=self._backups.plausible or None), engine.ply()
            learn(*critic, *plies, self._backups, self._dealer, training, _ROUNDS_A_CALL)
            self._replier.scorer.check()
            self._entries[:, SQUARES : INPUT_SQUARES + 1] *= _FADING
            if self.backups >= until:
                return float(np.sqrt(training.squared_misses / (self.backups - start)))

    def state(self) -> State:
        return {name: array.copy() for name, array in self._learnt.items()} | {
            "boards": self._training.boards.copy(),
            "pieces": self._training.pieces.copy(),
            "bags": self._training.bags.copy(),
            "backups": np.array(self.backups),
        }

    def evaluator(self) -> Tables:
        plain = tables_in(self._entries[:, WEIGHT], self._size, self._recipe.features)
        inputs = {feature: table.astype(np.int16) for feature, table in self._inputs.items()}
        return replace(plain, inputs=inputs if self._recipe.has_layer_at(self.backups) else {})


def tables_in(
    weights: NDArray[Any], size: tuple[int, int], features: tuple[str, ...] = FEATURES
) -> Tables:
    return Tables("tables", size=size, tables=_by_feature(_rounded(weights), size, features))


def _by_feature(
    entries: NDArray[Any], size: tuple[int, int], features: tuple[str, ...]
) -> dict[str, NDArray[Any]]:
    entries, tables = entries[1:], {}  # the first entry is no table's
    for feature, axes in feature_axes(*size).items():
        if feature in features:
            table, entries = np.split(entries, [math.prod(shape_of(axes))])
            tables[feature] = table.reshape(shape_of(axes) + table.shape[1:])
    return tables


def backups_by(replier: Engine, plausible: float = 0.0) -> Backups:
    backups, ply = Backups(replier.word), replier.ply()
    backups.back_up = address_of(back_up, replier.rules, replier.policy, ply, ply, backups)
    backups.replier, backups.plausible = replier.policy.address, plausible
    return backups


def _rounded(weights: NDArray[Any]) -> NDArray[np.int16]:
    return np.asarray(np.rint(weights / UNIT).clip(-32767, 32767), np.int16)


def _first_guess(size: tuple[int, int], recipe: Recipe) -> dict[str, NDArray[Any]]:
    """Rough penalties, so that the first games are not random.

    Values rise far sooner than they fall, so they begin lower with a hidden layer, whose
    player will be the safer.
    """
    width, height = size
    slope, depth = (1.0, 1.4) if recipe.hidden_layer else (0.6, 1.0)
    axes = feature_axes(width, height)
    guess = {feature: np.zeros(shape_of(axes[feature]), np.float32) for feature in axes}
    guess["height"] += (slope * np.array(axes["height"][1]) - depth * height) / width
    guess["step"] += 0.12 * np.abs(axes["step"][1])
    guess["row_cover"] += 0.5
    return {feature: table for feature, table in guess.items() if feature in recipe.features}


def _first_inputs(guess: Mapping[str, NDArray[Any]], seed: int) -> dict[str, NDArray[np.int16]]:
    """Each unit begins as a random, smooth function of the board, so that no two learn alike."""
    rng = np.random.default_rng(seed)
    inputs = {k: np.zeros((*v.shape, UNITS)) for k, v in guess.items() if k not in _LONG_RUNS}
    for feature, table in inputs.items():
        places, length = table.shape[:2]
        one, other = 2 * rng.random((2, places, 1, UNITS)) - 1
        levels = np.arange(length)[:, np.newaxis]
        if feature == "height":
            table += 40 * one * (levels - length // 4) + 512 / places
        elif feature == "step":
            table += 40 * (one * (levels - length // 2) + other * abs(levels - length // 2))
        elif feature == "row_cover":
            table += 150 * one[0]
    return {feature: table.astype(np.int16) for feature, table in inputs.items()}
