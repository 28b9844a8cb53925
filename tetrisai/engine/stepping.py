"""Many games side by side, whose moves are chosen outside. See its kernel first."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tetrisai.board import Board
from tetrisai.engine.core import Engine, dealer_for
from tetrisai.kernels import stepping
from tetrisai.kernels.dealer import Dealer
from tetrisai.kernels.layout import PIECES, QUEUE_BITS, UNKNOWN, Ply, word_for
from tetrisai.kernels.stepping import DEALER_STATE, MASKED, QUEUE, Setup
from tetrisai.pieces import Supply
from tetrisai.strategy import Strategy

ROTATIONS = 4
_WIDEST_VECTOR = 16  # of any processor, since games may be pickled on one and played on another


class Stepper:
    """The terms of the strategy's evaluator are the features. Its arguments are not checked."""

    def __init__(
        self, games: int, strategy: Strategy, start: Board, generator: str, afterstates: bool
    ) -> None:
        self.strategy, self.start, self.afterstates = strategy, start, afterstates
        self._generator = generator
        self._actions_a_slot = start.height if strategy.rules.sliding else 1
        self.actions = ROTATIONS * start.width * self._actions_a_slot

        padded_width = start.width + -start.width % _WIDEST_VECTOR
        self._boards = np.zeros((games, padded_width), word_for(start.width, start.height))
        self._hands = np.zeros((games, 3), np.int64)
        self.bottoms = np.full((games, self.actions), MASKED, np.int8)
        self.stuck = np.zeros(games, np.bool_)  # the piece in play has no move

    def __getstate__(self) -> dict[str, Any]:
        """Structs hold addresses, so a copy makes its own."""
        return {name: value for name, value in vars(self).items() if name != "_structs"}

    def seed(self, game: int, seed: int) -> None:
        """From its next restart, the game gets the pieces that a player gets with this seed."""
        self._hands[game, DEALER_STATE] = self._dealer(seed).state

    def move(self, actions: NDArray[np.int64]) -> NDArray[np.float64]:
        """Take legal actions, `RESTART` or `WAIT`, and return the lines. `observe` must follow."""
        engine, ply, dealer, setup = self._structs
        lines = np.zeros(len(actions))
        games = self._boards, self._hands, self.bottoms
        stepping.move(engine.rules, ply, dealer, setup, *games, actions, lines)
        return lines

    def observe(self) -> dict[str, NDArray[Any]]:
        """New arrays that describe each game and its actions. A masked action's are all zero."""
        engine, ply, _, setup = self._structs
        (games, padded_width), strategy = self._boards.shape, self.strategy
        features = np.zeros((games, self.actions, len(strategy.evaluator.weights)), np.float32)
        afterstates = np.zeros(
            (games if self.afterstates else 0, self.actions, padded_width), engine.word
        )
        self.bottoms.fill(MASKED)
        listed = self._boards, self._hands, self.bottoms, features, afterstates, self.stuck
        stepping.observe(engine.rules, engine.policy, ply, setup, *listed)

        queues = self._hands[:, QUEUE]
        seen = {
            "action_mask": self.bottoms != MASKED,
            "board": self.cells(),
            "piece": queues & UNKNOWN,
        }
        if features.size:
            seen["features"] = features
        if self.afterstates:
            seen["afterstates"] = self._drawn(afterstates)
        if strategy.known_pieces > 1:
            places = QUEUE_BITS * np.arange(1, strategy.known_pieces)
            seen["preview"] = (queues[:, np.newaxis] >> places) & UNKNOWN
        return seen

    def cells(self) -> NDArray[np.int8]:
        return self._drawn(self._boards)

    def pieces(self) -> NDArray[np.int64]:
        return self._hands[:, QUEUE] & UNKNOWN

    def opening_masks(self) -> NDArray[np.bool_]:
        """For each of the seven pieces, its legal actions on the start board."""
        opening = Stepper(PIECES, self.strategy, self.start, self._generator, afterstates=False)
        opening._structs = self._structs
        opening._boards[:, : self.start.width] = self.start.columns
        opening._hands[:, QUEUE] = range(PIECES)
        return opening.observe()["action_mask"]

    def _drawn(self, boards: NDArray[np.signedinteger]) -> NDArray[np.int8]:
        shape = *boards.shape[:-1], self.start.height, self.start.width
        cells = np.empty(math.prod(shape) + _WIDEST_VECTOR, np.int8)
        stepping.draw(self._structs[0].rules, boards.reshape(-1, boards.shape[-1]), cells)
        return cells[:-_WIDEST_VECTOR].reshape(shape)

    def _dealer(self, seed: int) -> Dealer:
        return dealer_for(Supply(self._generator, seed), self.strategy.known_pieces)

    @cached_property
    def _structs(self) -> tuple[Engine, Ply, Dealer, Setup]:
        width = self.start.width
        engine = Engine(self.strategy, width, self.start.height, sifts=False)
        setup = Setup(engine.word)
        setup.start_board[:width] = self.start.columns
        setup.actions_a_slot = self._actions_a_slot
        setup.feature_terms[: len(engine.scorer.terms)] = list(engine.scorer.terms.values())
        for piece in range(PIECES):
            for slot, (rotation, x) in enumerate(self.strategy.rules.slots(piece, width)):
                setup.slots[piece, rotation * width + x] = slot
                setup.first_actions[piece, slot] = (rotation * width + x) * self._actions_a_slot
        return engine, engine.ply(depth=1, explains=True), self._dealer(0), setup
