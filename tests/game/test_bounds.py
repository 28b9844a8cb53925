"""Kernels check no index. Here they are compiled with numba's checks, and taken to their limits."""

import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

from experiments import config
from tests.game.cases import feature_names, random_board
from tetrisai import Board, Player
from tetrisai.engine.core import Engine
from tetrisai.engine.game_loop import GameLoop
from tetrisai.env import VectorEnv
from tetrisai.jit.decorators import kernel
from tetrisai.jit.structs import Struct, address_of, call, table
from tetrisai.pieces import Supply


class Row(Struct):
    cells = table(float, 4)


@kernel
def cell(row, index):
    return row.cells[index]


@kernel
def cell_by_address(address, row, index):
    return call(address, row, index)


def go_to_the_limits():
    """These boards share one compiled version of each kernel, because compiling is the cost."""
    with pytest.raises(IndexError):  # the checks are on, and are heard through a call by address
        cell_by_address(address_of(cell, Row(), 0), Row(), 4)
    rng = random.Random(1)
    for rules in ("analyzer", "drop", "drop-clear-first"):
        for preset in ("tengstrand-1.4.1", "dt20"):
            for size, depth in (((24, 60), 1), ((4, 4), 3), ((5, 60), 2)):
                sliding = rules == "analyzer"
                player = Player(preset, rules=rules, sliding=sliding, depth=depth)
                for seed in range(3):
                    board = Board.from_text(random_board(rng, *size))
                    player.rank(board, "I")
                    player.play(board, seed=seed, max_pieces=200 // depth**3)
    for size in (24, 60), (4, 4):
        names = feature_names(size[0])
        env = VectorEnv(2, size, rules="basic", features=names, afterstates=True, known_pieces=3)
        env.reset(seed=0)
        for _ in range(30):
            env.step(env.action_space.sample())
    network = Player(lambda x: x.sum(axis=1), features=feature_names(24), batch=True, depth=2)
    GameLoop(Engine(network.strategy, 24, 60), Board(24, 60), Supply(), 0, 3).play(4)  # overflows
    problem = config.load({"problem": {"board": "16x60", "evaluator": "dt20"}}).plan.problem
    problem.fingerprint(problem.baseline)  # it splits
    problem.fingerprint(problem.fitter({}).sample())  # it fits tables, and plays them
    search = {"method": "critic", "parameters": ["holes"]}
    critic = config.load(
        {"problem": {"board": "16x60", "evaluator": "dt20"}, "search": search}
    ).plan.critic
    ((lesson, student),) = critic.jobs(None, 0, 1)
    state, _ = critic.join(None, 0, [lesson._replace(backups=1).run(problem, student)])
    refit, survey = (job for job, _ in critic.jobs(state, 2, 1))
    refit._replace(backups=1).run(problem, student)
    survey._replace(positions=256).run(problem, student)


def test_no_kernel_reaches_outside_its_tables():
    code = f"from {__name__} import go_to_the_limits; go_to_the_limits()"
    checked = os.environ | {"NUMBA_BOUNDSCHECK": "1"}
    subprocess.run(
        [sys.executable, "-c", code], cwd=Path(__file__).parents[2], env=checked, check=True
    )
