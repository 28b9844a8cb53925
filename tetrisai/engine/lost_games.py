"""How the lost games of a player end, even if it loses once in billions of pieces.

Splitting finds losses, each with a weight. Drawn by weight, they are those of plain play.
"""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from heapq import nsmallest
from itertools import count
from operator import itemgetter
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tetrisai.board import Board
from tetrisai.engine.core import Engine
from tetrisai.engine.game_loop import GameLoop, letters_in
from tetrisai.engine.splitting import Splitting
from tetrisai.kernels.layout import UNKNOWN
from tetrisai.pieces import LETTERS, Cells, Supply

# An ending goes back to the last calm board, within these numbers of pieces.
_SHORTEST, _LONGEST = 20, 300
_BLOCK_A_ROW, _WARM_UP_A_ROW = 20_000, 40
_ENOUGH_A_GAME = 20  # trees with a loss, for each game that is drawn from them


class Ending(NamedTuple):
    board: Board
    pieces: str  # played from it, they lose the game; the preview of the last move follows them


class _Step(NamedTuple):
    """Each game's part in one step of the forest."""

    boards: NDArray[np.signedinteger]  # before its move
    ages: NDArray[np.int64]  # the pieces since it was calm
    queues: NDArray[np.int64]
    lost: NDArray[np.int64]
    parents: NDArray[np.int64]  # of the games in the next step


def lost_games(
    engine: Engine, start: Board, supply: Supply, games: int, has_time: Callable[[], bool]
) -> list[Ending]:
    """Up to that many typical endings. No two are of one tree, whose games would look alike.

    Each loss has an exponential clock, as quick as it is heavy. Those that ring first are a
    weighted sample without replacement (Efraimidis and Spirakis, 2006).
    """
    found: list[tuple[float, Ending]] = []
    for block in count():
        if len(found) >= _ENOUGH_A_GAME * games or not has_time():
            break
        dealt = replace(supply, seed=(supply.seed << 32) + block)
        tracing = _Tracing(engine, start, dealt, has_time)
        tracing.play(_BLOCK_A_ROW * start.height, _WARM_UP_A_ROW * start.height)
        found += tracing.earliest.values()
    return [ending for _, ending in nsmallest(games, found, itemgetter(0))]


def replay(engine: Engine, ending: Ending) -> Iterator[tuple[Board, Cells]]:
    """Each board of an ending, and the cells of the move that is made on it. The last has none."""
    board, pieces = ending
    loop = GameLoop(engine, board, Supply.given(sequence=pieces))
    while loop.upcoming and not loop.games:
        loop.play(1, games=1)
        before, board = board, loop.board()
        yield before, () if loop.games else loop.last_cells


class _Tracing(Splitting):
    """A block that is played a step at a time, and remembers its latest steps."""

    def __init__(
        self, engine: Engine, start: Board, supply: Supply, has_time: Callable[[], bool]
    ) -> None:
        super().__init__(engine, start, supply)
        self._start, self._chance, self._has_time = start, Random(supply.seed), has_time
        self.earliest: dict[int, tuple[float, Ending]] = {}  # by tree, its first clock to ring
        self._steps: deque[_Step] = deque(maxlen=_LONGEST)
        self.forest.boards[: self.forest.games] = self.forest.start_board

    def _grow(self, pieces: int) -> None:
        forest, width = self.forest, self._start.width
        before = forest.weights, forest.trees, forest.boards[:, :width], forest.ages
        queues, lost, parents = forest.queues, forest.lost, forest.parents
        while (games := forest.games) and (played := forest.pieces) < pieces:
            weights, trees, boards, ages = (each[:games].copy() for each in before)
            super()._grow(played + 1)
            after = queues[:games].copy(), lost[:games].copy(), parents[: forest.games].copy()
            self._steps.append(step := _Step(boards, ages, *after))
            for game in (step.lost * weights).nonzero()[0].tolist():
                self._offer(int(trees[game]), weights[game], game)
            if not self._has_time():
                forest.games = 0

    def _offer(self, tree: int, weight: float, game: int) -> None:
        clock = self._chance.expovariate(weight)
        if tree not in self.earliest or clock < self.earliest[tree][0]:
            self.earliest[tree] = clock, self._ending(game)

    def _ending(self, game: int) -> Ending:
        """Follow a game of the latest step back through its forebears."""
        first, *earlier = reversed(self._steps)
        pieces = letters_in(int(first.queues[game]), self._engine.strategy.known_pieces)
        for played, step in enumerate(earlier, 2):
            if step.lost[parent := int(step.parents[game])]:  # then this one started afresh
                break
            first, game, pieces = step, parent, LETTERS[step.queues[parent] & UNKNOWN] + pieces
            if played >= _SHORTEST and not step.ages[game]:
                break
        return Ending(Board.from_columns(first.boards[game], self._start.height), pieces)
