"""Game loops that advance side by side, so that a batch evaluator is called once for them all."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from tetrisai.board import Board
from tetrisai.engine.core import Engine
from tetrisai.engine.game_loop import ENDLESS, GameLoop
from tetrisai.generators import Supply
from tetrisai.jit.structs import address_of
from tetrisai.kernels.batch import play_together
from tetrisai.kernels.play import Match, play

_TURNS_A_CALL = 1000


class GameLoops:
    """Like one `GameLoop`, whose turns and games are shared out. The supply must be endless."""

    def __init__(
        self, engine: Engine, start: Board, supply: Supply, game_length: int, count: int
    ) -> None:
        self._engine, self.boards = engine, count
        seeds = np.random.SeedSequence(supply.seed).generate_state(count, np.uint64).tolist()
        supplies = (replace(supply, seed=seed) for seed in seeds)
        self.loops = [GameLoop(engine, start, each, game_length) for each in supplies]

    def play(self, turns: int = ENDLESS, games: int = ENDLESS) -> None:
        """Take up to `turns` pieces, until each loop has ended its share of `games`."""
        count = self.boards
        shares = [(games + number) // count for number in range(count)]
        table = np.array(
            [
                (loop.dealer.address, loop.match.address, share)
                for loop, share in zip(self.loops, shares, strict=True)
            ]
        )
        rounds, rest = divmod(turns, count)
        while rounds and self.games < games:
            self._call(table, min(rounds, _TURNS_A_CALL))
            rounds -= min(rounds, _TURNS_A_CALL)
        self._call(table[:rest], 1)

    def forget(self) -> None:
        for loop in self.loops:
            loop.forget()

    @property
    def games(self) -> int:
        return sum(loop.games for loop in self.loops)

    @property
    def lines(self) -> int:
        return sum(loop.lines for loop in self.loops)

    @property
    def match(self) -> Match:
        """It has the totals of all."""
        totals = Match(self._engine.word)
        for name in ("pieces", "losses", "completed", "clears", "fillings"):
            setattr(totals, name, sum(getattr(loop.match, name) for loop in self.loops))
        return totals

    def _call(self, table: NDArray[np.int64], turns: int) -> None:
        engine, first = self._engine, self.loops[0]
        game = engine.rules, engine.policy, engine.ply(), first.dealer, first.sequence, first.match
        play_together(address_of(play, *game, 0, 0), engine.scorer.struct, *game, table, turns)
        engine.scorer.check()


def loop_for(
    engine: Engine, start: Board, supply: Supply, game_length: int, boards: int
) -> GameLoop | GameLoops:
    """It plays on that many boards, unless the engine would gain nothing by it."""
    if engine.takes_batches and boards > 1 and supply.generator:
        return GameLoops(engine, start, supply, game_length, boards)
    return GameLoop(engine, start, supply, game_length)
