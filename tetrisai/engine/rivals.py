"""The best few moves of many positions, and how an evaluator's weights change their equities."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tetrisai.engine.core import Engine
from tetrisai.engine.danger import danger_engine
from tetrisai.evaluators.base import Evaluator
from tetrisai.kernels.rivals import rank_moves, value_moves

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Rivals:
    """A row for each position, and in it a place for each move, the best first."""

    engine: Engine  # which ranked them
    boards: NDArray[np.signedinteger]
    pieces: NDArray[np.int64]
    moves: NDArray[np.int64]  # -1 where there are no more
    equities: Floats  # infinite there
    outcomes: NDArray[np.signedinteger]

    @classmethod
    def of(cls, engine: Engine, boards: NDArray[Any], pieces: NDArray[Any], count: int) -> Self:
        shape, pieces = (len(boards), count), np.array(pieces, np.int64)
        found = np.full(shape, -1, np.int64), np.full(shape, np.inf)
        outcomes = np.zeros((*shape, boards.shape[1]), boards.dtype)
        ply = engine.ply(1, explains=True)
        rank_moves(engine.rules, engine.policy, ply, boards, pieces, *found, outcomes)
        engine.scorer.check()
        return cls(engine, boards, pieces, *found, outcomes)

    @property
    def gaps(self) -> Floats:
        """How far each move is behind the best. It is NaN in a position that has none."""
        with np.errstate(invalid="ignore"):
            return self.equities - self.equities[:, :1]

    def rows(self, chosen: NDArray[Any]) -> Self:
        arrays = {each.name: getattr(self, each.name)[chosen] for each in fields(self)[1:]}
        return replace(self, **arrays)

    def only(self, kept: NDArray[np.bool_]) -> Self:
        """Without the other moves, which then cost nothing."""
        equities = np.where(kept, self.equities, np.inf)
        return replace(self, moves=np.where(kept, self.moves, -1), equities=equities)

    def valued_by(self, evaluators: Iterable[Evaluator]) -> Floats:
        """The moves' equities, or NaN where there is no move, with a last axis of evaluators."""
        strategy, rules = self.engine.strategy, self.engine.rules
        size, lister = (rules.width, rules.height), danger_engine(self.engine, sifts=False)
        engines = [Engine(replace(strategy, evaluator=each), *size, False) for each in evaluators]
        policies = np.array([engine.policy.address for engine in engines], np.int64)
        equities = np.full((*self.moves.shape, len(engines)), np.nan)
        positions = self.boards, self.pieces, self.moves
        value_moves(rules, lister.policy, lister.ply(explains=True), policies, *positions, equities)
        for engine in engines:
            engine.scorer.check()
        return equities

    def changes(self, evaluator: Evaluator, nudges: Mapping[str, float]) -> Floats:
        """What each nudge of a weight adds to the equities, along a last axis."""
        nudged = [
            evaluator.with_weights({name: evaluator.weight(name) + nudge})
            for name, nudge in nudges.items()
        ]
        equities = self.valued_by([evaluator, *nudged])
        with np.errstate(invalid="ignore"):
            return equities[..., 1:] - equities[..., :1]
