"""Fixtures for every part of the suite."""

import os
import signal

import pytest

import experiments
from experiments.problems import GAMES

# A shell starts a background job with Ctrl-C ignored, and the tests' children would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
# No test cuts the power, and waiting for the disk takes a twentieth of a toy run.
os.fsync = lambda descriptor: None


@pytest.fixture
def toy_game(monkeypatch):
    """Lets a config say `problem: {game: toy}`, which plays at once and needs no numba."""
    monkeypatch.setitem(GAMES, "toy", "tests.toy:Toy")


@pytest.fixture
def run_toy(toy_game, tmp_path):
    """Runs the toy game inline, by default in one folder, so that a second call resumes."""

    def run(search=None, *, out="run", seed=1, problem=None, measure=None, **options):
        config = {
            "name": "toy",
            "seed": seed,
            "problem": {"game": "toy", **(problem or {})},
            "measure": {"pieces": 16_000, **(measure or {})},
            "search": search,
        }
        options = {"backend": "inline", "progress": False, **options}
        return experiments.run(config, out=tmp_path / out, **options)

    return run
