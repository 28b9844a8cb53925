"""The Elo that `auto` gains on simulated engines, each 20 Elo below its peak.

    python -m benchmarks.matches [KIND ...] [--games 100000] [--seeds 20]

The constants of the search were fitted on engines with seeds from 1,000 on.
"""

import argparse

import numpy as np

from benchmarks.engines import BELOW_PEAK, KINDS, Engine
from benchmarks.memory import conduct
from experiments.config import load


def gain(engine: Engine, games: int) -> float:
    """Of the search's result, whether or not a confirmation would prove it."""
    names = [f"x{number}" for number in range(engine.size)]
    span = {"min": -engine.bound, "max": engine.bound}
    problem = {"game": "match", "function": engine.play, "weights": dict.fromkeys(names, 0.0)}
    search = {"method": "auto", "budget": games, "parameters": dict.fromkeys(names, span)}
    config = {"problem": problem, "measure": {"confirm_games": 2}, "search": search}
    found = conduct(load({"seed": engine.seed, **config}).plan)
    assert found.verdict
    weights = found.players[found.verdict.leader].weights
    return BELOW_PEAK + float(engine.elo(np.array([*weights.values()])))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=KINDS)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10, 30, 100])
    parser.add_argument("--games", type=int, default=100_000)
    parser.add_argument("--seeds", type=int, default=20)
    given = parser.parse_args()
    for kind in given.kinds:
        for size in given.sizes:
            gains = [gain(Engine(kind, size, seed), given.games) for seed in range(given.seeds)]
            error = np.std(gains, ddof=1) / np.sqrt(len(gains))
            figures = f"{np.mean(gains):5.2f} ± {error:.2f}, at least {min(gains):.1f}"
            print(f"{kind:<10}{size:>4} parameters: {figures}", flush=True)


if __name__ == "__main__":
    main()
