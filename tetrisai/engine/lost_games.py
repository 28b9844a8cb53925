"""How the lost games of a player end, even if it loses once in billions of pieces.

Splitting finds losses, each with a weight. Drawn by weight, they are those of plain play.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tetrisai.board import Board
from tetrisai.engine.core import Engine
from tetrisai.engine.game_loop import GameLoop
from tetrisai.engine.geometry import board_of, placement
from tetrisai.engine.splitting import Splitting
from tetrisai.generators import Supply
from tetrisai.kernels.layout import QUEUE_BITS, UNKNOWN
from tetrisai.kernels.play import TRAIL
from tetrisai.pieces import LETTERS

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
    """Up to that many typical endings. No two are of one tree, whose games would look alike."""
    draw = _Draw(games, Random(supply.seed))
    for block in count():
        if draw.trees_seen >= _ENOUGH_A_GAME * games or not has_time():
            break
        dealt = replace(supply, seed=(supply.seed << 32) + block)
        tracing = _Tracing(engine, start, dealt, draw, has_time)
        tracing.play(_BLOCK_A_ROW * start.height, _WARM_UP_A_ROW * start.height)
    return draw.endings()


def replay(engine: Engine, ending: Ending) -> Iterator[tuple[Board, Sequence[tuple[int, int]]]]:
    """Each board of an ending, and the cells of the move that is made on it. The last has none."""
    loop = GameLoop(engine, ending.board, Supply.given(sequence=ending.pieces))
    for number in range(len(ending.pieces)):
        board = loop.board()
        loop.play(1, games=1)
        if loop.games:
            yield board, ()
            return
        *_, cells = placement(
            engine.strategy.rules, board, *loop.match.trail[number % TRAIL].tolist()
        )
        yield board, cells


class _Draw:
    """A weighted sample without replacement: the losses whose exponential clocks ring first.

    That is the reservoir of Efraimidis and Spirakis (2006). A tree's clock is its first to ring.
    """

    def __init__(self, size: int, chance: Random) -> None:
        self._size, self._chance = size, chance
        self._kept: dict[object, tuple[float, Ending]] = {}  # by tree, earliest first
        self._trees: set[object] = set()

    @property
    def trees_seen(self) -> int:
        return len(self._trees)

    def offer(self, tree: object, weight: float, trace: Callable[[], Ending]) -> None:
        self._trees.add(tree)
        clock, times = self._chance.expovariate(weight), [time for time, _ in self._kept.values()]
        if tree in self._kept:
            is_early = clock < self._kept[tree][0]
        else:
            is_early = len(times) < self._size or clock < times[-1]
        if is_early:
            self._kept[tree] = clock, trace()
            self._kept = dict(sorted(self._kept.items(), key=lambda kept: kept[1][0])[: self._size])

    def endings(self) -> list[Ending]:
        return [ending for _, ending in self._kept.values()]


class _Tracing(Splitting):
    """A block that is played a step at a time, and remembers its latest steps."""

    def __init__(
        self,
        engine: Engine,
        start: Board,
        supply: Supply,
        draw: _Draw,
        has_time: Callable[[], bool],
    ) -> None:
        super().__init__(engine, start, supply)
        self._start, self._seed, self._draw, self._has_time = start, supply.seed, draw, has_time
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
                tree = self._seed, int(trees[game])
                self._draw.offer(tree, weights[game], partial(self._ending, game))
            if not self._has_time():
                forest.games = 0

    def _ending(self, game: int) -> Ending:
        path = list(self._ancestry(game))[::-1]
        queues = [int(step.queues[number]) for step, number in path]
        preview = range(1, self._engine.strategy.known_pieces)
        pieces = [*queues, *(queues[-1] >> (QUEUE_BITS * place) for place in preview)]
        first, number = path[0]
        board = board_of(first.boards[number], self._start.height)
        return Ending(board, "".join(LETTERS[piece & UNKNOWN] for piece in pieces))

    def _ancestry(self, game: int) -> Iterator[tuple[_Step, int]]:
        """A game of the latest step and its forebears, latest first."""
        latest, *earlier = reversed(self._steps)
        yield latest, game
        for pieces, step in enumerate(earlier, 2):
            game = int(step.parents[game])
            if step.lost[game]:  # that was another game, and this one started afresh
                return
            yield step, game
            if pieces >= _SHORTEST and not step.ages[game]:
                return
