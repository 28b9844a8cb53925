"""The kernels are compiled for the processor at hand, and must play alike on every one."""

import os
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest
from llvmlite import binding

from tetrisai import Board, Player
from tetrisai.jit.vectors import LANES, bit_length, load, repeat, store, sum_up, tally


def outcomes():
    """Long games on low boards: one different move would change all that follows.

    The boards share one compiled version, the one that sweeps use, because compiling is the cost.
    """
    lines = []
    for preset in ("tengstrand-1.4.1", "bcts", "dt20"):
        player = Player(preset)
        for size in ((10, 8), (10, 12), (10, 26)):
            for seed in range(5):
                game = player.play(Board(*size), seed=seed, max_pieces=20_000)
                lines.append(f"{game.pieces} {game.lines} {game.board.rows}")
    for preset in ("tables-analyzer", "tables-analyzer-v2"):
        game = Player(preset).play(Board(10, 20), max_pieces=20_000)
        lines.append(f"{game.lines} {game.board.rows}")
    return "\n".join(lines)


def without_avx512():
    features = binding.get_host_cpu_features()
    if not features.get("avx512f"):
        pytest.skip("this processor has no AVX-512 to turn off")
    for name in features:
        features[name] &= not name.startswith(("avx512", "avx10", "evex"))
    return {"NUMBA_CPU_FEATURES": features.flatten()}


def generic():
    return {"NUMBA_CPU_NAME": "generic"}


@pytest.mark.parametrize(
    "processor", [without_avx512, pytest.param(generic, marks=pytest.mark.slow)]
)
def test_another_processor_plays_the_same_moves(processor):
    other = subprocess.run(
        [sys.executable, "-c", f"from {__name__} import outcomes; print(outcomes(), end='')"],
        cwd=Path(__file__).parents[2],
        env=os.environ | processor(),
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    assert other.stdout == outcomes()


@numba.njit
def measure(rows, lengths, counts):
    tallies = repeat(0, rows)
    for row in range(len(rows)):
        store(bit_length(load(rows, row)), lengths, row)
        tallies += tally(load(rows, row))
    store(sum_up(tallies), counts)


@pytest.mark.parametrize("word", [np.int32, np.int64])
def test_bits_are_counted_as_python_counts_them(word):
    largest = np.iinfo(word).max
    rows = np.random.default_rng(1).integers(largest, size=(31, LANES), dtype=word)
    rows[:, 0] = largest  # the fullest tallies
    rows[:, 1] = largest >> np.arange(31)  # which a float would round up
    rows[:, 2] = 2 ** np.arange(31) // 2
    lengths, counts = np.zeros_like(rows), np.zeros(LANES, word)
    measure(rows, lengths, counts)
    assert lengths.tolist() == [[x.bit_length() for x in row] for row in rows.tolist()]
    assert counts.tolist() == [sum(x.bit_count() for x in lane) for lane in rows.T.tolist()]
