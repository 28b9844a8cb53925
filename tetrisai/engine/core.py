"""A strategy made ready to run on boards of one size."""

import hashlib
from collections import defaultdict
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tetrisai.board import Board
from tetrisai.engine.geometry import placement, rules_struct
from tetrisai.engine.sieves import shapes_struct, sieve_for
from tetrisai.evaluators.base import Evaluator, Scorer
from tetrisai.evaluators.custom import Custom
from tetrisai.evaluators.linear import Linear, features_of
from tetrisai.jit.structs import address_of
from tetrisai.jit.vectors import LANES
from tetrisai.kernels.batch import Batch
from tetrisai.kernels.dealer import SEQUENCE, Dealer
from tetrisai.kernels.layout import MAX_SLOTS, QUEUE_BITS, Ply, Policy, word_for
from tetrisai.kernels.search import decide, value_slots
from tetrisai.outcomes import Move
from tetrisai.pieces import GENERATORS, LETTERS, Supply
from tetrisai.rules import RuleSet
from tetrisai.strategy import Strategy


class Engine:
    """It holds the kernels' scratch space, so only one thread may use it at a time.

    Unless it `sifts`, it compiles no sieve, and scores every move. The moves are the same.
    """

    def __init__(self, strategy: Strategy, width: int, height: int, sifts: bool = True) -> None:
        strategy.evaluator.check_board(width, height)
        self.strategy = strategy
        self.word = word_for(width, height)
        self.rules = rules_struct(strategy.rules, width, height)
        self.scorer = _scorer(strategy.evaluator, width, height)
        self._plies: list[Ply] = []

        policy = self.policy = Policy()
        ply = self.ply()
        policy.score = address_of(self.scorer.kernel, self.scorer.struct, self.rules, ply)
        policy.scorer = self.scorer.struct.address
        policy.tolerance = self.scorer.tolerance
        policy.has_dead, policy.dead = self.scorer.dead is not None, self.scorer.dead or 0.0

        has_ceiling = 1 < strategy.depth <= strategy.known_pieces  # see `search._look_ahead`
        self.sieve = sieve_for(self.scorer, self.rules, has_ceiling) if sifts else None
        if self.sieve:
            sift, sieve = self.sieve
            self._shapes = shapes_struct(strategy.rules, height)
            policy.sift = address_of(sift, sieve, self._shapes, self.rules, ply)
            policy.sieve, policy.shapes = sieve.address, self._shapes.address
        # Last, so that processes with different scorers do not begin by waiting for one another.
        policy.decide = address_of(decide, self.rules, policy, ply, 0)

    @property
    def takes_batches(self) -> bool:
        """Whether it is quicker on many boards at once, by the loops of `kernels.batch`."""
        return isinstance(self.scorer.struct, Batch)

    def ply(
        self, depth: int | None = None, explains: bool = False, margin: float | None = None
    ) -> Ply:
        """The first ply of a search, by default as deep as the strategy's.

        With a `margin`, the best move gets its value, and so do those that come that close to it.
        """
        depth = depth or self.strategy.depth
        self._plies += [Ply(self.word) for _ in range(depth - len(self._plies))]
        for level, ply in enumerate(self._plies[:depth], start=1):
            ply.deeper = self._plies[level].address if level < depth else 0
            ply.valued, ply.ceiling = True, np.inf
        first = self._plies[0]
        first.explains, first.valued, first.margin = explains, margin is not None, margin or 0.0
        return first

    def rank(self, board: Board, pieces: str) -> list[Move]:
        """Every move of the first piece, in the order of preference."""
        ply = self.ply(max(len(pieces), self.strategy.depth), explains=True)
        ply.board[: board.width] = board.columns
        queue = -1  # all unknown
        for piece in reversed(pieces):
            queue = (queue << QUEUE_BITS) | LETTERS.index(piece)
        decide(self.rules, self.policy, ply, queue)
        self.scorer.check()

        # The moves by their chance of surviving, which comes before their equity.
        groups: dict[float, list[Move]] = defaultdict(list)
        for batch in range(ply.batches):
            legal = int(ply.legal[batch])
            for lane in range(LANES):
                if (legal >> lane) & 1:
                    survival = ply.survivals[batch, lane] if ply.deeper else 1
                    groups[survival].append(self._move(ply, board, batch, lane))
        ranked = []
        for survival in sorted(groups, reverse=True):
            waiting = sorted(groups[survival], key=lambda move: (move.rotation, move.x, move.y))
            while waiting:
                limit = min(move.equity for move in waiting) + self.scorer.tolerance
                first = next(i for i, move in enumerate(waiting) if not move.equity > limit)
                ranked.append(waiting.pop(first))
        return ranked

    def slot_values(
        self, boards: NDArray[np.signedinteger], pieces: NDArray[np.int64]
    ) -> NDArray[np.float64]:
        """For each board's columns and its piece, the equity of each slot's move, or infinity."""
        values = np.full((len(boards), MAX_SLOTS), np.inf)
        value_slots(self.rules, self.policy, self.ply(explains=True), boards, pieces, values)
        self.scorer.check()
        return values

    def _move(self, ply: Ply, board: Board, batch: int, lane: int) -> Move:
        slot, bottom = int(ply.slots[batch, lane]), int(ply.bottom[batch, lane])
        rotation, x, y, cells = placement(self.strategy.rules, board, ply.piece, slot, bottom)
        equity = float(ply.values[batch, lane]) + 0.0  # never -0.0
        terms = {"lookahead" if ply.deeper else "equity": equity}
        if self.scorer.terms and not ply.deeper:
            places = self.scorer.terms.items()
            terms = {name: float(ply.terms[batch, place, lane]) + 0.0 for name, place in places}
        lines = int(ply.lines[batch, lane])
        return Move(
            rotation, x, y, equity, lines, board.after(cells, LETTERS[ply.piece]), cells, terms
        )


def _scorer(evaluator: Evaluator, width: int, height: int) -> Scorer:
    if not isinstance(evaluator, Custom):
        return evaluator.scorer(width, height)
    from tetrisai.engine.own import batch, scoring  # they import more of numba

    make = batch.scorer if evaluator.batch else scoring.scorer
    return make(evaluator, _samples(width, height))


@lru_cache(maxsize=8)
def _samples(width: int, height: int) -> Any:
    from tetrisai.engine.own.trial import Samples

    features = Strategy(Linear.of_features(features_of(width)), RuleSet("drop"))
    return Samples(width, height, Engine(features, width, height, sifts=False).rank)


def dealer_for(supply: Supply, known_pieces: int) -> Dealer:
    dealer = Dealer()
    dealer.known = known_pieces
    dealer.kind = SEQUENCE if supply.generator is None else GENERATORS.index(supply.generator)
    if supply.is_random:  # hashed, so that seeds of any size and spacing are far apart
        digest = hashlib.sha256(b"%x" % supply.seed).digest()
        dealer.state = int.from_bytes(digest[:8], signed=True)
    elif supply.generator is not None:  # a sequence starts at its first piece, whatever the seed
        dealer.state = supply.seed % 2**32
    return dealer
