"""Sets up and runs a weighted ensemble: a sample of a player's boards, from safe to nearly lost.

Stored runs have its sums in their fingerprints, so no constant of it may change.
"""

import numpy as np
from numpy.typing import NDArray

from tetrisai.board import Board
from tetrisai.engine.core import Engine, dealer_for
from tetrisai.engine.danger import danger_engine
from tetrisai.engine.geometry import columns_of
from tetrisai.generators import Supply
from tetrisai.kernels.ensemble import Ensemble, advance

_PIECES_A_CALL = 20_000  # Python hears of Ctrl-C only between calls of a kernel
_OWN_SHARE = 0.5  # of the danger, for an evaluator that knows its own risk
_NARROWEST_BIN = 0.5
_DANGER_A_ROW = 1.0  # roughly
_GAMES_A_BIN = 3  # at least, on average


class WeightedEnsemble:
    """`games` games side by side. With `own_risk`, an evaluator's log risk adds to the danger."""

    def __init__(
        self, engine: Engine, start: Board, supply: Supply, games: int, own_risk: bool = True
    ) -> None:
        self._engine = engine
        self._dealer, _ = dealer_for(supply, engine.strategy.known_pieces)
        bin_width = max(_NARROWEST_BIN, _GAMES_A_BIN * _DANGER_A_ROW * start.height / games)
        own_share = _OWN_SHARE if own_risk and engine.scorer.is_log_risk else 0.0
        scale = (1 - own_share) / bin_width * min(10 / start.width, 1.5)
        self._danger = danger_engine(engine, scale, sifts=False)
        self.ensemble = Ensemble(engine.word)
        self.ensemble.size, self.ensemble.equity_share = games, own_share / bin_width
        self.ensemble.start_board[: start.width] = columns_of(start)

    def play(self, steps: int) -> None:
        """Play that many pieces in every game."""
        engine, danger = self._engine, self._danger
        player = (engine.rules, engine.policy, engine.ply(), self._dealer)
        stride = max(_PIECES_A_CALL // self.ensemble.size, 1)
        for done in range(0, steps, stride):
            advance(*player, danger.policy, danger.ply(), self.ensemble, min(stride, steps - done))
            engine.scorer.check()

    def forget(self) -> None:
        """Set the totals to zero, and go on with the games in hand."""
        self.ensemble.losses = self.ensemble.lines = 0.0
        self.ensemble.fillings.fill(0.0)
        if self.ensemble.start_board.any():
            # All the weight began in high bins, which would look light by that standard for ever.
            self.ensemble.bin_history.fill(0.0)

    def boards(self) -> NDArray[np.signedinteger]:
        """The columns of each game's board."""
        boards: NDArray[np.signedinteger] = self.ensemble.boards[: self.ensemble.size].copy()
        return boards
