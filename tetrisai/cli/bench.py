"""Measure pieces per CPU second on one core, without the time to compile."""

import argparse
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from tetrisai.board import Board
from tetrisai.cli import guideline
from tetrisai.cli import options as shared
from tetrisai.errors import InputError
from tetrisai.evaluators.linear import Linear
from tetrisai.generators import Supply
from tetrisai.player_files import load_strategy
from tetrisai.strategy import Strategy


@dataclass(frozen=True)
class _Case:
    evaluator: str
    board: Board | None = None
    settings: dict[str, Any] = field(default_factory=dict)


_STRETCH_SECONDS = 0.05
_LOW = Board(10, 10)
_EXAMPLE = "configs/my_evaluator.py:evaluate"
_EXAMPLE_WEIGHTS = {  # Dellacherie's
    "landing_height": 1,
    "eroded_cells": -1,
    "row_transitions": 1,
    "column_transitions": 1,
    "holes": 4,
    "wells": 1,
}
_STANDARD_CASES = (
    _Case("tengstrand-1.4.1"),
    _Case("tengstrand-1.4.1", _LOW),
    _Case("bcts"),
    _Case("bcts", _LOW),
    _Case("dt20"),
    _Case("dt20", _LOW),
    _Case("tengstrand-1.4.1", settings={"known_pieces": 2}),
    _Case("tengstrand-1.4.1", settings={"depth": 2}),
    _Case("bcts", settings={"known_pieces": 2}),
    _Case("tables-10x20"),
    _Case("tables-10x10", _LOW),
    _Case(_EXAMPLE, settings={"weights": _EXAMPLE_WEIGHTS}),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "evaluators",
        nargs="*",
        metavar="evaluator",
        help=f"{shared.EVALUATOR_HELP} (default: a standard set of cases)",
    )
    parser.add_argument(
        "--seconds",
        type=shared.amount,
        default=2,
        help="CPU seconds for each case (default: %(default)s)",
    )
    parser.add_argument(
        "--env",
        type=shared.count,
        metavar="BOARDS",
        help="also time the steps of a VectorEnv of that many boards, played by a linear evaluator",
    )
    shared.add_board(parser)
    shared.add_player_options(parser)
    guideline.add_player_options(parser.add_argument_group("the modern game"))


def run(options: argparse.Namespace) -> None:
    if guideline.all_are_meant(options):
        return guideline.bench(options)
    cases = [_Case(evaluator) for evaluator in options.evaluators] or list(_STANDARD_CASES)
    given_board = None  # read once, since it may come from standard input
    contenders = []  # every case is checked before the first is timed
    for case in cases:
        strategy = load_strategy(case.evaluator, Path() if options.evaluators else _home())
        strategy = strategy.changed(**case.settings).changed(**shared.player_settings(options))
        if given_board is None or options.board is None:
            given_board = shared.read_board(options.board, strategy)
        board = case.board or given_board
        strategy.evaluator.check_board(board.width, board.height)
        if options.env and not _suits_env(strategy):
            raise InputError(f"--env needs linear weights, at depth 1, not {case.evaluator}")
        contenders.append((shared.heading(case.evaluator, strategy, board), strategy, board))
    print(f"{'pieces/CPU s':>12}  player", flush=True)
    for heading, strategy, board in contenders:
        print(f"{_rate(strategy, board, options.seconds):12,.0f}  {heading}", flush=True)
        if options.env:
            rate = _env_rate(strategy, board, options.env, options.seconds)
            print(f"{rate:12,.0f}  the same in a VectorEnv of {options.env:,}", flush=True)


def _rate(strategy: Strategy, board: Board, seconds: float) -> float:
    """Pieces per CPU second, in the loop that a sweep runs: a new game follows a lost one."""
    # The engine imports numba, which --help and a mistyped option need not wait for.
    from tetrisai.engine.core import Engine
    from tetrisai.engine.game_loop import GameLoop

    loop = GameLoop(Engine(strategy, board.width, board.height), board, Supply())
    loop.play(1)  # compiles

    def timed(turns: int) -> float:
        started = time.process_time()
        loop.play(turns)
        return time.process_time() - started

    turns = 1
    while timed(turns) < min(seconds, _STRETCH_SECONDS):  # this is the warm-up too
        turns *= 2
    loop.forget()
    spent = 0.0
    while spent < seconds:
        spent += timed(turns)
    return loop.match.pieces / spent


def _suits_env(strategy: Strategy) -> bool:
    evaluator = strategy.evaluator
    return isinstance(evaluator, Linear) and bool(evaluator.weights) and strategy.depth == 1


def _env_rate(strategy: Strategy, board: Board, boards: int, seconds: float) -> float:
    """Pieces per CPU second of `step`. The choice of actions is the agent's work, and left out."""
    try:
        from tetrisai.env import VectorEnv
    except ModuleNotFoundError as error:
        raise InputError(str(error)) from None

    rules, weights = strategy.rules, strategy.evaluator.weights
    rewards = np.array(list(weights.values()))
    env = VectorEnv(boards, board, rules=rules.name, sliding=rules.sliding, features=weights)
    (seen, _), steps, spent = env.reset(seed=0), 0, 0.0
    while spent < seconds:
        actions = np.where(seen["action_mask"], seen["features"] @ rewards, -np.inf).argmax(axis=1)
        started = time.process_time()
        seen, *_ = env.step(actions)
        steps, spent = steps + 1, spent + time.process_time() - started
    return steps * boards / spent


def _home() -> Path:
    """Where configs/ lies: beside this package in a checkout, and one folder down in a wheel."""
    root = Path(__file__).parents[2]
    return root / "experiments" if (root / "experiments" / "configs").is_dir() else root
