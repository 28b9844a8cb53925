"""Tables as the critic of a player: where its games are decided, and which move was better there.

The arithmetic here is the same on every processor: no logarithms, and sums in a fixed order.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tetrisai.engine.core import Engine, dealer_for
from tetrisai.engine.learning import State, backups_by, tables_in
from tetrisai.engine.rivals import Floats, Rivals
from tetrisai.kernels.rollouts import GAME, advance, value_boards
from tetrisai.pieces import Supply
from tetrisai.strategy import Strategy

LEVELS = 8  # of risk, each with as many positions, since gaps grow as a board fills
ROLLOUT = 4  # pieces; longer ones add more noise than they take away error
FADING = 0.95  # of each later piece's miss
_SPACING = 2  # pieces from one position to the next
_USUAL_GAPS = 0.9  # the share of them, from the least, that their mean is taken over


class Positions(NamedTuple):
    boards: NDArray[np.signedinteger]
    games: NDArray[Any]  # of the type `GAME`, each just after its turn on that board


class CloseCalls(NamedTuple):
    """A row for each pair of a best move and a near rival. Gaps are in mean gaps of their level."""

    levels: NDArray[np.intp]
    gaps: Floats
    nearness: Floats  # from 1 for a tie to 0 for the widest gap
    slopes: Floats  # what each nudge adds to the gap
    risks: Floats  # how much higher the rival's log risk is


class Critic:
    """`state` is that of a `Learning` whose tables give the log risk of `player`."""

    def __init__(self, player: Engine, supply: Supply, state: State) -> None:
        size = player.rules.width, player.rules.height
        tables = tables_in(state["weights"], size)
        self._tables = Engine(Strategy(tables, player.strategy.rules), *size)
        self._player, self._backups = player, backups_by(player)
        self._dealer, self._seeds = dealer_for(supply, 1), np.random.SeedSequence(supply.seed)
        self._boards = state["boards"][:, : size[0]].copy()  # its games go on from the fit's
        self._games = np.zeros(len(self._boards), GAME)
        self._games["bag"] = state["bags"]

    def positions(self, count: int) -> Positions:
        """Pieces are drawn by their risk, so boards come up as often as they lead to a loss."""
        self._games["luck"], found = self._luck(len(self._games)), []
        for _ in range(math.ceil(count / len(self._games))):
            for _ in range(_SPACING):
                before = self._boards.copy()
                self._advance(self._games, self._boards)
            found.append((before, self._games.copy()))
        return Positions(*(np.concatenate(each)[:count] for each in zip(*found, strict=True)))

    def close_calls(
        self, positions: Positions, rivals: Rivals, close: float, nudges: Mapping[str, float]
    ) -> CloseCalls:
        """`rivals` are the student's moves in those positions. The player may stand in for it.

        A call is close if its gap is under `close` times the mean gap between the two best moves.
        """
        ranks = positions.games["value"].argsort(kind="stable").argsort()
        levels = ranks * LEVELS // len(ranks)
        seconds = rivals.gaps[:, 1]
        scales = np.array([_mean_gap(seconds[levels == level]) for level in range(LEVELS)])
        is_close = rivals.gaps < close * scales[levels, np.newaxis]
        rows = np.flatnonzero(is_close[:, 1])
        rivals, levels = rivals.only(is_close).rows(rows), levels[rows]

        risks = self.risks(rivals, positions.games["bag"][rows])
        changes = rivals.changes(rivals.engine.strategy.evaluator, nudges)
        row, rival = np.nonzero(rivals.moves[:, 1:] >= 0)
        pair, scale = (row, rival + 1), scales[levels[row]]
        slopes = (changes[pair] - changes[row, 0]) / scale[:, np.newaxis]
        gaps = rivals.gaps[pair] / scale
        return CloseCalls(levels[row], gaps, 1 - gaps / close, slopes, risks[pair] - risks[row, 0])

    def risks(self, rivals: Rivals, bags: NDArray[np.int64]) -> Floats:
        """The log risk of each move: its value, mended by the misses of the next few pieces.

        The moves of a position have the same luck, so little of it is left in their difference.
        """
        moves = np.nonzero(rivals.moves >= 0)
        boards, games = rivals.outcomes[moves], np.zeros(len(moves[0]), GAME)
        games["luck"], games["bag"] = self._luck(len(bags))[moves[0]], bags[moves[0]]
        values, tables = np.empty(len(boards)), self._tables
        value_boards(tables.rules, tables.policy, tables.ply(), boards, values)
        mended, shares = values.copy(), np.ones(len(boards))
        for _ in range(ROLLOUT):
            self._advance(games, boards)
            mended += shares * (games["backup"] - values)
            values, shares = games["value"].copy(), shares * FADING * ~games["is_lost"]
        risks = np.full(rivals.moves.shape, np.nan)
        risks[moves] = mended
        return risks

    def _luck(self, count: int) -> NDArray[np.int64]:
        return self._seeds.spawn(1)[0].generate_state(count, np.uint64).view(np.int64)

    def _advance(self, games: NDArray[Any], boards: NDArray[Any]) -> None:
        tables, plies = self._tables, (self._player.ply(), self._tables.ply())
        advance(tables.rules, tables.policy, *plies, self._backups, self._dealer, games, boards)
        self._player.scorer.check()


def _mean_gap(gaps: Floats) -> float:
    finite = np.sort(gaps[np.isfinite(gaps)])
    usual = finite[: int(_USUAL_GAPS * len(finite))]
    return math.fsum(usual) / max(len(usual), 1)
