"""Sets up and runs the weighted ensemble that measures a player that almost never loses."""

import numpy as np
from numpy.typing import NDArray

from tetrisai.board import Board
from tetrisai.engine.core import Engine, dealer_for
from tetrisai.engine.geometry import columns_of
from tetrisai.evaluators.linear import Linear
from tetrisai.generators import Supply
from tetrisai.kernels.splitting import Ensemble, advance
from tetrisai.strategy import Strategy

_PIECES_A_CALL = 20_000  # Python hears of Ctrl-C only between calls of a kernel


# The danger of a board that is 10 wide: the logarithm of the weight that goes on from it to be
# lost. It was fitted to ensembles of DT-20 and of Tengstrand's 1.4.1, by Poisson regression.
_DANGER = {
    "aggregate_height": 0.05,
    "holes": -0.03,
    "rows_with_holes": 0.4,
    "row_transitions": 0.065,
    "column_transitions": 0.02,
    "cumulative_wells_triangular": 0.015,
    "bumpiness": 0.03,
    "pattern_diversity": -0.04,
}
_OWN_SHARE = 0.5  # of the danger, for an evaluator that knows its own risk
_NARROWEST_BIN = 0.5
_DANGER_A_ROW = 1.0  # roughly
_GAMES_A_BIN = 3  # at least, on average


class Splitting:
    """`games` games side by side. With `own_risk`, an evaluator's log risk adds to the danger."""

    def __init__(
        self, engine: Engine, start: Board, supply: Supply, games: int, own_risk: bool = True
    ) -> None:
        self._engine = engine
        self._dealer, _ = dealer_for(supply, engine.strategy.known_pieces)
        bin_width = max(_NARROWEST_BIN, _GAMES_A_BIN * _DANGER_A_ROW * start.height / games)
        own_share = _OWN_SHARE if own_risk and engine.scorer.is_log_risk else 0.0
        scale = (1 - own_share) / bin_width * min(10 / start.width, 1.5)
        gauge = Linear("danger", {feature: -scale * weight for feature, weight in _DANGER.items()})
        self._gauge = Engine(Strategy(gauge, engine.strategy.rules), start.width, start.height)
        self.ensemble = Ensemble(engine.word)
        self.ensemble.size, self.ensemble.equity_share = games, own_share / bin_width
        self.ensemble.start_board[: start.width] = columns_of(start)

    def play(self, steps: int) -> None:
        """Play that many pieces in every game."""
        engine, gauge = self._engine, self._gauge
        player = (engine.rules, engine.mind, engine.ply(), self._dealer)
        stride = max(_PIECES_A_CALL // self.ensemble.size, 1)
        for done in range(0, steps, stride):
            advance(*player, gauge.mind, gauge.ply(), self.ensemble, min(stride, steps - done))
            engine.scorer.check()

    def forget(self) -> None:
        """Set the totals to zero, and go on with the games in hand."""
        self.ensemble.losses = self.ensemble.lines = 0.0
        self.ensemble.fillings.fill(0.0)

    def boards(self) -> NDArray[np.signedinteger]:
        """The columns of each game's board."""
        boards: NDArray[np.signedinteger] = self.ensemble.boards[: self.ensemble.size].copy()
        return boards
