"""Plays a block, by counting or by splitting. Importing this imports numba."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from experiments.core.problem import BAD_LUCK, Played
from experiments.core.trees import total, tree_sums
from experiments.problems.tetris.arena import Arena
from tetrisai.engine.core import Engine
from tetrisai.engine.danger import play_and_reckon
from tetrisai.engine.game_loop import GameLoop
from tetrisai.engine.splitting import Splitting
from tetrisai.errors import InputError
from tetrisai.strategy import Strategy

# A batch evaluator counts on many boards at once. Each warms up, and then plays this much longer.
_WARM_UPS_A_BOARD = 8
_SHORT_WARM_UP = 100  # with less, or none, a board must still leave its easy start behind
_MOST_BOARDS = 256


def engine_for(arena: Arena, strategy: Strategy) -> Engine:
    engine = Engine(strategy, *arena.size)
    if not engine.scorer.is_repeatable:
        raise InputError(
            f"{strategy.evaluator.name} gives different values for the same move, so no run could "
            "be repeated or resumed. Leave out its random numbers, or draw them from a generator "
            "that it seeds from the board; ties are broken in a fixed order anyway"
        )
    return engine


def count(arena: Arena, strategy: Strategy, seed: int, size: int) -> Played:
    """Play on through lost games. The last game counts as survived so far."""
    engine, supply = engine_for(arena, strategy), replace(arena.supply, seed=seed)
    length = arena.measure.max_pieces if arena.measure.metric == "points" else 0
    if supply.sequence:  # every game would be the same
        length = min(length or len(supply.sequence), len(supply.sequence))
    games = math.ceil(size / length) if length else 0
    boards = games or size // (_WARM_UPS_A_BOARD * max(arena.warm_up, _SHORT_WARM_UP))
    loop = GameLoop(engine, arena.start, supply, length, min(boards, _MOST_BOARDS))
    luck = {}
    if length:
        loop.play(games=1 if supply.sequence else games)
    else:
        loop.play(arena.warm_up * len(loop.matches))
        loop.forget()
        if arena.reckons_luck(strategy) and len(loop.matches) == 1:
            luck[BAD_LUCK] = play_and_reckon(loop, size)
        else:
            loop.play(size)
    losses = loop.total("losses")
    clears = zip(arena.measure.line_points, loop.total("clears")[1:].tolist(), strict=True)
    sums = {
        "pieces": loop.total("pieces") + losses,
        "games": loop.games,
        "losses": losses,
        "lines": loop.lines,
        "points": math.fsum(points * times for points, times in clears),
    }
    return _played(arena, sums | luck, loop.total("fillings").astype(np.float64))


def split(arena: Arena, strategy: Strategy, seed: int, size: int) -> Played:
    """The sums are what counting would find, on average, in as many moves as the roots made."""
    engine, supply = engine_for(arena, strategy), replace(arena.supply, seed=seed)
    splitting = Splitting(engine, arena.start, supply, arena.measure.danger == "auto")
    splitting.play(size, arena.warm_up)
    forest = splitting.forest
    sums = {
        "pieces": forest.pieces,
        "games": 0,  # none is played from its start to its end
        "losses": forest.losses,
        "lines": total(forest.tree_lines),
        "points": 0.0,
        "slow_losses": forest.slow_losses,
    }
    unfinished = total(forest.weights[: forest.games])
    sums |= tree_sums(forest.tree_lines, forest.tree_losses, unfinished)
    return _played(arena, sums, forest.fillings.copy())


def _played(arena: Arena, sums: dict[str, float], fillings: NDArray[np.float64]) -> Played:
    histogram = fillings[: math.prod(arena.size)]
    sums["moves"] = total(histogram)
    sums["cells"] = total(histogram * np.arange(len(histogram)))
    sums["tail"] = total(histogram[arena.threshold + 1 :])
    return Played(sums, histogram)
