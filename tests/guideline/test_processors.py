"""The kernels play alike in every width of vector, and stay within their tables."""

import os
import subprocess
import sys
from pathlib import Path

from tetrisai.guideline import Player


def outcomes():
    """Games up to the top of the field: one different move would change all that follows."""
    games = [Player(beam=5).play(seed=seed, garbage_rate=0.4, max_pieces=300) for seed in (1, 2)]
    games.append(Player(beam=1024).play(max_pieces=3))
    games.append(Player(weights={"height": 9, "holes": 1}).play(max_pieces=300))
    return repr([(game, game.state.columns) for game in games])


def test_a_plain_processor_with_the_other_number_of_lanes_plays_the_same_moves(cache):
    from tetrisai.jit.processor import LANES

    code = (
        f"from tetrisai.jit import processor; processor.LANES = {8 if LANES == 16 else 16};"
        f"from {__name__} import outcomes; print(outcomes(), end='')"
    )
    # The cache knows nothing of the changed lanes, so they get one of their own.
    folder = cache.mkdir("kernels-with-other-lanes")
    changes = {"NUMBA_CPU_NAME": "generic", "NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": folder}
    other = subprocess.check_output(
        [sys.executable, "-c", code], cwd=Path(__file__).parents[2], env=os.environ | changes
    )
    assert other.decode() == outcomes()
