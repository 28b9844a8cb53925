"""A strategy made ready to run on boards of one size."""

import hashlib

import numpy as np
from numpy.typing import NDArray

from tetrisai.engine.geometry import rules_struct
from tetrisai.engine.shapes import shapes_struct
from tetrisai.engine.sieves import sieve_for
from tetrisai.generators import GENERATORS, Supply
from tetrisai.jit.structs import address_of
from tetrisai.kernels.batch import Batch
from tetrisai.kernels.dealer import SEQUENCE, Dealer
from tetrisai.kernels.layout import Ply, Policy, word_for
from tetrisai.kernels.search import decide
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
        self.scorer = strategy.evaluator.scorer(width, height)
        self._plies: list[Ply] = []

        policy = self.policy = Policy()
        ply = self.ply()
        policy.decide = address_of(decide, self.rules, policy, ply, 0)
        policy.score = address_of(self.scorer.kernel, self.scorer.struct, self.rules, ply)
        policy.scorer = self.scorer.struct.address
        policy.tolerance = self.scorer.tolerance
        policy.has_dead, policy.dead = self.scorer.dead is not None, self.scorer.dead or 0.0

        has_ceiling = 1 < strategy.depth <= strategy.known_pieces  # see `search._look_ahead`
        self.sieve = sieve_for(self.scorer, self.rules, has_ceiling) if sifts else None
        if self.sieve:
            kernel, struct = self.sieve
            self._shapes = shapes_struct(strategy.rules, height)
            policy.sift = address_of(kernel, struct, self._shapes, self.rules, ply)
            policy.sieve, policy.shapes = struct.address, self._shapes.address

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


def dealer_for(supply: Supply, known_pieces: int) -> tuple[Dealer, NDArray[np.uint8]]:
    """A dealer, and the sequence that it reads."""
    dealer = Dealer()
    dealer.known = known_pieces
    dealer.kind = SEQUENCE if supply.generator is None else GENERATORS.index(supply.generator)
    if supply.is_random:  # hashed, so that seeds of any size and spacing are far apart
        digest = hashlib.sha256(b"%x" % supply.seed).digest()
        dealer.state = int.from_bytes(digest[:8], signed=True)
    elif supply.generator is not None:  # a sequence starts at its first piece, whatever the seed
        dealer.state = supply.seed % 2**32
    return dealer, np.frombuffer(supply.sequence, np.uint8)
