"""Steers the splitting that measures a player that almost never loses. See its kernel first.

The arithmetic here is the same on every processor: no logarithms, and sums in a fixed order.
"""

import numpy as np
from numpy.typing import NDArray

from tetrisai.board import Board
from tetrisai.engine.core import Engine, dealer_for
from tetrisai.engine.danger import FLOOR_DECAY, GAP_FLOORS, HOLE_FLOORS, danger_engine
from tetrisai.jit.structs import address_of
from tetrisai.kernels.batch import grow_together
from tetrisai.kernels.splitting import LEVELS, Forest, grow
from tetrisai.pieces import Supply

_ROOTS = 4
_LEVELS_A_NAT = 4  # the danger is roughly a natural logarithm
_OWN_SHARE = 0.5  # of the danger, for an evaluator that knows its own risk
_SHORTEST_WARM_UP = 80  # that shows where the edge belongs
_LEAST_OVERTIME = 100_000  # pieces beyond its size that a block may take to finish its trees

_LAST_CLIMB = 150  # the least target, as a multiple of the loss rate
_TINY = 1e-100
# From one level to the next the target falls by the share that the games show, mixed with so many
# samples of a cautious guess: a level that none has had the time to reach looks rarer than it is.
_PRIOR_FALL, _PRIOR_SAMPLES = 0.8, 250
# The targets are learnt, and Python hears of Ctrl-C, between calls of the kernel.
_SHORTEST_CALL, _LONGEST_CALL = 500, 20_000
_BOARDS_A_CALL = 8  # in a sample; the games in hand are close relatives


class Splitting:
    """One block. With `own_risk`, an evaluator's log risk adds to the danger."""

    def __init__(self, engine: Engine, start: Board, supply: Supply, own_risk: bool = True) -> None:
        self._engine = engine
        self._dealer = dealer_for(supply, engine.strategy.known_pieces)
        own_share = _OWN_SHARE if own_risk and engine.scorer.is_log_risk else 0.0
        scale = (1 - own_share) * _LEVELS_A_NAT
        self._danger = danger_engine(engine, scale * min(10 / start.width, 1.5), sifts=False)

        forest = self.forest = Forest(engine.word)
        forest.start_board[: start.width] = start.columns
        forest.risk_share = own_share * _LEVELS_A_NAT
        forest.floor_decay = scale * FLOOR_DECAY
        for floors, listed in (forest.hole_floors, HOLE_FLOORS), (forest.gap_floors, GAP_FLOORS):
            floors[:] = scale * np.take(listed, range(len(floors)), mode="clip")
        forest.games = forest.roots = _ROOTS

    def play(self, pieces: int, warm_up: int) -> None:
        """Play about that many pieces in all, and at most twice as many or 100,000 more."""
        forest = self.forest
        forest.most_pieces = pieces + max(pieces, _LEAST_OVERTIME)
        self._warm_up(max(warm_up, _SHORTEST_WARM_UP))
        begun = forest.pieces
        while forest.games and forest.pieces < forest.most_pieces:
            call = min((forest.pieces - begun) // 4, _LONGEST_CALL)
            if forest.roots:
                call = min(call, (pieces - forest.pieces - forest.pieces_owed) // 2)
            forest.targets = self._targets()
            self._grow(min(forest.pieces + max(call, _SHORTEST_CALL), forest.most_pieces))
            if forest.pieces + forest.pieces_owed >= pieces:
                forest.roots = 0  # plant no more trees

    def sample_boards(self, count: int, warm_up: int) -> NDArray[np.signedinteger]:
        """The columns of about that many boards, from safe to nearly lost, in place of a block."""
        forest, boards = self.forest, []
        calls = count // _BOARDS_A_CALL
        forest.most_pieces = _ROOTS * warm_up + calls * _SHORTEST_CALL + _LEAST_OVERTIME
        self._warm_up(warm_up)
        for _ in range(calls):
            forest.targets = self._targets()
            self._grow(forest.pieces + _SHORTEST_CALL)
            boards.append(forest.boards[np.arange(_BOARDS_A_CALL) * forest.games // _BOARDS_A_CALL])
        return np.concatenate(boards)

    def _warm_up(self, steps: int) -> None:
        """Play the roots plainly, put the edge above their median level, and forget their sums."""
        forest = self.forest
        forest.edge = LEVELS
        self._grow(_ROOTS * (steps // 4))
        forest.visits.fill(0.0)
        self._grow(_ROOTS * steps)
        below = forest.visits.cumsum()
        levels = forest.levels[:_ROOTS]
        forest.edge = 1 + max(np.searchsorted(below, below[-1] / 2), levels.min())

        # An excursion that is under way does not count, as one under way at the end counts whole.
        forest.weights[:_ROOTS] = levels < forest.edge
        forest.losses = forest.slow_losses = 0.0
        for sums in forest.tree_losses, forest.tree_lines, forest.visits, forest.fillings:
            sums.fill(0.0)
        forest.samples.fill(0)

    def _targets(self) -> NDArray[np.float64]:
        """Weights in proportion to the time spent at a level or above, so that all get as much."""
        forest = self.forest
        time, samples = (each[::-1].cumsum()[::-1] for each in (forest.visits, forest.samples))
        trust = samples[:-1] / (samples[:-1] + _PRIOR_SAMPLES)
        falls = trust * time[1:] / np.maximum(time[:-1], _TINY) + (1 - trust) * _PRIOR_FALL
        falls[: forest.edge - 1] = 1.0
        least = max(_LAST_CLIMB * forest.losses / max(time[0], 1.0), _TINY)
        targets: NDArray[np.float64] = np.clip(np.append(1.0, falls).cumprod(), least, 1.0)
        return targets

    def _grow(self, pieces: int) -> None:
        engine, danger, forest = self._engine, self._danger, self.forest
        player = (engine.rules, engine.policy, engine.ply(), self._dealer)
        while forest.games and forest.pieces < pieces:
            stop = min(forest.pieces + _LONGEST_CALL, pieces)
            arguments = (*player, danger.policy, danger.ply(), forest, stop)
            if engine.takes_batches:
                grow_together(address_of(grow, *arguments), engine.scorer.struct, *arguments)
            else:
                grow(*arguments)
            engine.scorer.check()
