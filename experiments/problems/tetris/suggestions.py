"""Which built-in features an evaluator lacks most. Importing this imports numba.

Fitted tables judge the best moves of many positions. A feature is worth the regret that it takes
away from the evaluator's choices among them, when all its own weights are free to move too.
"""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from experiments.core import formatting
from experiments.problems.tetris import blocks
from experiments.problems.tetris.arena import Arena
from experiments.problems.tetris.critic_jobs import features_of, lesson_of, sound
from experiments.problems.tetris.settings import TetrisMeasure
from experiments.search.axes import Floats
from experiments.search.regression import least_regret, regret
from tetrisai import Board
from tetrisai.evaluators.custom import Custom
from tetrisai.evaluators.linear import BOARD_FEATURES, Linear
from tetrisai.evaluators.tables import WIDTHS
from tetrisai.pieces import Supply
from tetrisai.player_files import load_strategy
from tetrisai.rules import RuleSet
from tetrisai.strategy import Strategy

_BACKUPS, _POSITIONS, _MOVES = 100_000, 6000, 8
_MOST_WEIGHTS = 100  # beyond which an evaluator is only scaled
_NUDGE = 1e-3  # of a step
_OUTLYING = 4  # times a usual spread of equities
_SIZES = np.geomspace(0.02, 50, 30)  # of a feature's spread, beside the equities'
_ALIKE = 0.2  # a feature that keeps less of its worth beside a better one is its twin
_LEAST_WORTH = 0.01  # as a share of the regret
_THIRD = 0.4  # of the first one's worth, for a third to be named
_PRESET, _PRESETS_PIECES, _WEAK = "dt10", 300_000, 3
_STRONG = 1e6  # lines: beyond them one block says too little of the preset, and no player is weak


def suggestions(arena: Arena, student: Strategy, seed: int) -> dict[str, float]:
    """The best first, each with the weight that suits it while all else stays as it is."""
    evaluator = student.evaluator
    if not isinstance(evaluator, Linear | Custom):  # the others can take no further feature
        return {}
    if arena.measure.metric == "points" or arena.start.width not in WIDTHS:
        return {}
    positions = round(_POSITIONS / math.sqrt(arena.slowness))
    _, rivals = lesson_of(arena, student.rules, seed, _BACKUPS, positions, _MOVES)
    names = list(evaluator.weights) if len(evaluator.weights) <= _MOST_WEIGHTS else []
    nudges = {name: _NUDGE * evaluator.range_of(name).step for name in names}
    moves = sound(
        {
            "risks": rivals.equities,
            "equities": rivals.valued_by([evaluator]),
            "changes": rivals.changes(evaluator, nudges),
            "features": features_of(rivals, getattr(evaluator, "before_clearing", False)),
        }
    )
    if not len(moves["risks"]):
        return {}
    # A penalty for a fatal move may dwarf all else, and would then be all that a regression fits.
    spreads = np.ptp(moves["equities"][..., 0], axis=1)
    usual = spreads <= _OUTLYING * np.quantile(spreads, 0.75)
    risks, equities, changes, features = (each[usual] for each in moves.values())
    sign = -1 if isinstance(evaluator, Linear) != evaluator.is_reversed else 1
    found = {
        BOARD_FEATURES[place]: sign * _best_cost(risks, equities[..., 0], features[..., place])
        for place in _most_missed(risks, np.dstack([equities, changes]), features)
    }
    return {name: weight for name, weight in found.items() if weight}


def _most_missed(risks: Floats, terms: Floats, features: Floats) -> list[int]:
    _, tuned = least_regret(risks, terms, risks)

    def regret_with(*added: int) -> float:
        return least_regret(risks, np.dstack([terms, features[..., added]]), tuned)[0]

    found, before = list[int](), regret_with()
    worths = [before - regret_with(place) for place in range(features.shape[-1])]
    for place in np.argsort(worths)[::-1].tolist():
        least = _THIRD * max(worths) if len(found) == 2 else _LEAST_WORTH * before
        if len(found) == 3 or worths[place] <= least:
            break
        kept = (before - worths[other] - regret_with(other, place) for other in found)
        found += [place] * all(each > _ALIKE * worths[place] for each in kept)
    return found


def _best_cost(risks: Floats, equities: Floats, feature: Floats) -> float:
    """That with which the fewest risks are taken. It is 0 if every other does harm."""
    unit = (np.median(np.ptp(equities, axis=1)) or 1) / np.ptp(feature, axis=1).mean()
    costs = [0.0, *(float(f"{unit * size * sign:.2g}") for size in _SIZES for sign in (1, -1))]
    return min(costs, key=lambda cost: regret(risks, equities + cost * feature))


def shortfall(arena: Arena, player: Strategy, score: float) -> str | None:
    """Says how far a player of that score is from the presets, if it is weak."""
    is_plain = arena.measure.metric == "lines_per_game" and not any(arena.start.rows)
    if not (is_plain and score < _STRONG and isinstance(player.evaluator, Linear | Custom)):
        return None
    lines = _lines_of_preset(arena.size, player.rules, arena.random_supply(0))
    if not lines > _WEAK * score:
        return None
    times = f"{formatting.number(lines / score, 1)} times" if score > 0 and lines < math.inf else ""
    return (
        f"The preset {_PRESET} clears {f'roughly {times} as many' if times else 'far more'} lines "
        "in this game. `tetrisai explain` names the features that this evaluator lacks most."
    )


@lru_cache
def _lines_of_preset(size: tuple[int, int], rules: RuleSet, supply: Supply) -> float:
    arena = Arena(Board(*size), supply, TetrisMeasure.parse({"danger": "board"}))
    preset = replace(load_strategy(_PRESET), rules=rules)
    sums = blocks.split(arena, preset, 0, _PRESETS_PIECES).sums
    return sums["lines"] / sums["losses"] if sums["losses"] else math.inf
