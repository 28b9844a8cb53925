"""The game that all candidates play, and how its blocks are cut."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from experiments.problems.tetris.settings import (
    COUNT,
    SPLITTING,
    USUAL_BUDGET,
    TetrisMeasure,
    TetrisSettings,
)
from tetrisai import Board
from tetrisai.board import check_size
from tetrisai.errors import InputError, spelling_of, under
from tetrisai.inputs import as_path, read_text
from tetrisai.pieces import Supply
from tetrisai.strategy import Strategy

# From an empty board, the loss rate of the strongest players settles in about 25 pieces a row.
_WARM_UP_A_ROW = 40
_BLOCK_A_ROW = 20_000  # for lines per game
_DIGGING_OUT = 4  # it takes this many times as long to settle from a board with filled cells
_BLOCK_FOR_MEANS = 50_000
_SMALLEST_BLOCK = 500
_SHORTER_IF_SLOW = 10  # a slow player's default budget takes minutes, and so needs more blocks
_WARM_UPS_TO_COUNT = 2  # a shorter block would spend its time on the warm-up
_MOST_ROUNDING = 1.25  # times its budget, that a candidate plays for the sake of whole blocks
_WARM_UPS_TO_SPLIT = 64  # a shorter block would end before its trees had grown
_MOVES_A_PIECE, _PIECES = 23, 7
_SLOWEST_TO_SPLIT = 10  # of `measure.slowness`; beyond it the least block takes a minute
_SLOWEST = 200  # times the cost of depth 1; beyond it a block takes minutes


@dataclass(frozen=True)
class Arena:
    start: Board
    supply: Supply
    measure: TetrisMeasure

    @classmethod
    def of(
        cls, settings: TetrisSettings, measure: TetrisMeasure, baseline: Strategy, folder: Path
    ) -> "Arena":
        with under("problem"):
            supply = Supply.given(settings.generator, 0, settings.sequence)
            if supply.generator is None and not supply.sequence:
                raise InputError("the sequence has no pieces", ("sequence",))
            arena = cls(_start_board(settings, baseline, folder), supply, measure)
        with under("measure"):
            arena._check_measure()
        return arena

    @property
    def size(self) -> tuple[int, int]:
        return self.start.width, self.start.height

    @property
    def warm_up(self) -> int:
        given = self.measure.warm_up
        return self.usual_warm_up if given is None else given

    @property
    def usual_warm_up(self) -> int:
        return _WARM_UP_A_ROW * self._rows_to_settle

    @property
    def threshold(self) -> int:
        given = self.measure.threshold
        return 3 * self.start.width if given is None else given

    @property
    def slowness(self) -> int:
        return self.measure.slowness or 1

    @property
    def is_slow(self) -> bool:
        """Whether splitting is more than its players can afford."""
        return self.slowness > _SLOWEST_TO_SPLIT

    @property
    def smallest_split_block(self) -> int:
        return _WARM_UPS_TO_SPLIT * max(self.warm_up, 1)

    def random_supply(self, seed: int) -> Supply:
        """For copies of a game. The lcg's pieces are as good as uniform."""
        return replace(self.supply if self.supply.is_random else Supply(), seed=seed)

    def reckons_luck(self, strategy: Strategy) -> bool:
        """It pays for slow players, if losses make the score and each piece is a blind draw."""
        is_blind = self.supply.generator == "uniform" and strategy.known_pieces == 1
        return self.is_slow and is_blind and self.measure.metric == "lines_per_game"

    def may_split(self, block_size: int) -> bool:
        return self._wants_splitting() and block_size >= self.smallest_split_block

    def block_size(self, baseline: Strategy) -> int:
        """The config's, or else about a second of play, if the estimator can do with that."""
        size = self.measure.block_size or self._usual_block_size(baseline)
        if self.measure.metric == "points":  # a block plays whole games
            size += -size % self.measure.max_pieces
        return size

    def check_pace(self, strategy: Strategy, baseline: Strategy) -> None:
        """Refuse a player so slow that one block of the baseline's size would seem to hang."""
        slowness = search_cost(strategy) // search_cost(baseline)
        if slowness > _SLOWEST and not self.measure.block_size:
            raise InputError(
                f"this player is some {slowness:,} times slower than the baseline, and would need "
                "minutes or hours for a block; make it the baseline, or set measure.block_pieces "
                "and measure.pieces to suit it"
            )

    def described(self) -> dict[str, Any]:
        """What, beside the rules, decides whether two scores are of the same game."""
        game: dict[str, Any] = {"board": "{}x{}".format(*self.size)}
        game["generator"] = self.supply.generator or self.supply.sequence
        if any(self.start.rows):
            game["start_board"] = Board.from_array(self.start.to_array()).to_text().splitlines()
        if self.measure.metric == "tail_share":
            game["threshold"] = self.threshold
        if self.measure.metric == "points":
            game["max_pieces"] = self.measure.max_pieces
            game["line_points"] = [float(points) for points in self.measure.line_points]
        return game

    @property
    def _rows_to_settle(self) -> int:
        return self.start.height * (_DIGGING_OUT if any(self.start.rows) else 1)

    def _usual_block_size(self, baseline: Strategy) -> int:
        measure, cost = self.measure, search_cost(baseline)
        rare, insists = measure.metric == "lines_per_game", measure.estimator == SPLITTING
        size = (_BLOCK_A_ROW * self._rows_to_settle if rare else _BLOCK_FOR_MEANS) // cost
        size //= self.slowness
        if self.slowness > 1 and not measure.most_block_size:
            size = min(size, max(size // _SHORTER_IF_SLOW, _WARM_UPS_TO_COUNT * self.warm_up))
        least = _SMALLEST_BLOCK
        if self._wants_splitting() and (insists or (cost <= _SLOWEST and not self.is_slow)):
            least = max(least, self.smallest_split_block)
        size = max(size, least)
        if measure.most_block_size:
            size = min(size, measure.most_block_size)
        elif measure.budget < USUAL_BUDGET:
            size = _fitted(size, least, measure.budget)
        return max(size, least if insists else _SMALLEST_BLOCK)

    def _wants_splitting(self) -> bool:
        measure = self.measure
        rare = measure.metric == "lines_per_game"
        is_counted = measure.estimator == COUNT or self._needs_points()
        return rare and not is_counted and self.supply.is_random

    def _needs_points(self) -> bool:
        return "points" in map(spelling_of, self.measure.require or ())

    def _check_measure(self) -> None:
        measure = self.measure
        if self.supply.generator is None and measure.metric == "lines_per_game":
            remedy = "use the metric points, with line_points: [1, 2, 3, 4]"
            raise InputError(f"a sequence may end before a game is lost; {remedy}", ("metric",))
        if measure.estimator != SPLITTING:
            return
        if measure.metric != "lines_per_game":
            reason = f"splitting estimates only lines_per_game, not {measure.metric}"
            raise InputError(reason, ("estimator",))
        if self._needs_points():
            raise InputError("splitting counts no points, which `require` needs", ("estimator",))
        if not self.supply.is_random:
            reason = "splitting gives each copy of a game its own pieces, which the lcg cannot"
            raise InputError(reason, ("estimator",))
        if measure.block_size and measure.block_size < self.smallest_split_block:
            least = f"{self.smallest_split_block:,} pieces, or a shorter warm_up"
            raise InputError(f"a block of splitting needs at least {least}", ("block_pieces",))


def _fitted(size: int, least: int, budget: int) -> int:
    """A size of block that does not round the budget far up. Only a single one is under `least`."""
    blocks = math.ceil(budget / size)
    if blocks * size <= _MOST_ROUNDING * budget:
        return size
    return math.ceil(budget / max(min(blocks, budget // least), 1))


def search_cost(strategy: Strategy) -> int:
    """Roughly how many times slower than at depth 1 a strategy plays."""
    unknown = max(strategy.depth - strategy.known_pieces, 0)
    return int(_MOVES_A_PIECE ** (strategy.depth - 1) * _PIECES**unknown)


def _start_board(settings: TetrisSettings, baseline: Strategy, folder: Path) -> Board:
    size = settings.board or baseline.evaluator.usual_size
    with under("board"):
        check_size(*size)
    if not settings.start_board:
        return Board(*size)
    with under("start_board"):
        given = settings.start_board
        text = read_text(as_path(given, folder)) if given.lower().endswith(".txt") else given
        least_height = size[1] if settings.board else 0
        board = Board.from_text(text, least_height=least_height, usual_width=size[0])
        if settings.board and (board.width, board.height) != size:
            shape = f"{board.width} wide" if board.width != size[0] else f"{board.height} high"
            raise InputError(f"rows that are {shape} do not fit a board of {size[0]}x{size[1]}")
        return board
