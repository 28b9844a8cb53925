"""Positions per second of the alpha-beta search on one core: compiled, and as plain Python.

    python -m benchmarks.duels

Both figures come from the same source, which searches the same positions to the same depth.
"""

import json
import os
import subprocess
import sys
import time
from math import inf
from random import Random

from experiments.duels.games import GAMES
from experiments.duels.players import level

SECONDS = 2.0
_PLIES = {"connect-four": range(0, 24, 2), "ywf": range(0, 72, 6)}  # all phases of a game


def rates(seconds: float) -> dict[str, float]:
    """For each game, the positions that its normal level visits in a second of CPU time."""
    from experiments.duels.engines.search import alpha_beta

    found = {}
    for name, game in GAMES.items():
        player, chance = level(game), Random(1)
        positions = [game.opening(plies, chance)[1] for plies in _PLIES[name]]
        alpha_beta(positions[0], 1, -inf, inf, player.weights)  # compiles
        visited, start = 0, time.process_time()
        while not visited or time.process_time() - start < seconds:
            for position in positions:
                visited += alpha_beta(position, player.depth, -inf, inf, player.weights)[2]
        found[name] = visited / (time.process_time() - start)
    return found


def plain_rates(seconds: float) -> dict[str, float]:
    """`rates` in a process where numba compiles nothing."""
    code = f"import json, {__spec__.name} as b; print(json.dumps(b.rates({seconds})))"
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    found: dict[str, float] = json.loads(
        subprocess.check_output([sys.executable, "-c", code], env=environment)
    )
    return found


def main(seconds: float = SECONDS) -> None:
    compiled, plain = rates(seconds), plain_rates(seconds)
    print(f"{'positions per second':<22}{'compiled':>12}{'plain Python':>14}{'ratio':>8}")
    for name in GAMES:
        ratio = compiled[name] / plain[name]
        print(f"{name:<22}{compiled[name]:>12,.0f}{plain[name]:>14,.0f}{ratio:>8.0f}")


if __name__ == "__main__":
    main()
