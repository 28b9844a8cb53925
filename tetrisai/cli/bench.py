"""Measure pieces per CPU second on one core, without the time to compile."""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from tetrisai import Board, InputError, guideline
from tetrisai.cli.options import EVALUATOR_HELP, GivenBoard, add_player_options, amount, count
from tetrisai.cli.scenes import ClassicScene, ModernScene, Scene, scene_of
from tetrisai.evaluators.linear import Linear
from tetrisai.pieces import Supply

_PERFT_QUEUE = "IOLJT"
_MODERN_PIECES = 500  # in a game
_LOW = {"board": GivenBoard("10x10")}
_STANDARD_CASES: list[tuple[str, dict[str, Any]]] = [
    *((name, board) for name in ("tengstrand-1.4.1", "bcts", "dt20") for board in ({}, _LOW)),
    ("tengstrand-1.4.1", {"known_pieces": 2}),
    ("tengstrand-1.4.1", {"depth": 2}),
    ("bcts", {"known_pieces": 2}),
    ("tables-10x20", {}),
    ("tables-10x10", _LOW),
]
_DELLACHERIE = (1, -1, 1, 1, 4, 1)  # as the example takes them


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("evaluators", nargs="*", metavar="evaluator", help=f"{EVALUATOR_HELP} (default: a set)")
    add("--seconds", type=amount, default=2, help="CPU seconds for each case (default: 2)")
    env = "also time the steps of a VectorEnv of that many boards, played by a linear evaluator"
    add("--env", type=count, metavar="BOARDS", help=env)
    add_player_options(parser)


def run(options: argparse.Namespace) -> None:
    # Every case is checked before the first is timed.
    scenes = [scene_of(name, options) for name in options.evaluators] or _standard(options)
    for scene in scenes:
        if options.env and not _suits_env(scene):
            raise InputError(f"--env needs linear weights, at depth 1, not {scene.heading}")
    if any(isinstance(scene, ModernScene) for scene in scenes):
        rate = _rate(lambda _: guideline.perft(Board(), _PERFT_QUEUE), options.seconds)
        _show(rate, f"placements/CPU s, at the last depth of perft {_PERFT_QUEUE}")
    if any(isinstance(scene, ClassicScene) for scene in scenes):
        print(f"{'pieces/CPU s':>12}  player", flush=True)
    for scene in scenes:
        if isinstance(scene, ModernScene):
            _time_modern(scene, options.seconds)
            continue
        _time_classic(scene, options.seconds)
        if options.env:
            _time_env(scene, options.env, options.seconds)


def _standard(options: argparse.Namespace) -> list[ClassicScene | ModernScene]:
    # configs/ lies beside this package in a checkout, and one folder down in a wheel.
    root, name = Path(__file__).parents[2], "configs/my_evaluator.py"
    example = next(filter(Path.is_file, (root / "experiments" / name, root / name)))
    weights = [(f"weight_{place}", value) for place, value in enumerate(_DELLACHERIE)]
    cases = [*_STANDARD_CASES, (f"{example}:evaluate", {"weight": weights})]
    return [scene_of(name, argparse.Namespace(**vars(options) | own)) for name, own in cases]


def _rate(work: Callable[[int], int], seconds: float) -> float:
    """What `work` gets done in a CPU second. At first it is asked for more and more at a time."""
    work(1)  # compiles
    stride, done, started = 1, 0, time.process_time()
    while (spent := time.process_time() - started) < seconds or not spent:
        done += work(stride)
        stride *= 2 if spent < seconds / 20 else 1
    return done / spent


def _show(rate: float, what: str) -> None:
    print(f"{rate:12,.0f}  {what}", flush=True)


def _time_classic(scene: ClassicScene, seconds: float) -> None:
    """In the loop that a sweep runs: a new game follows a lost one."""
    # The engine imports numba, which --help and a mistyped option need not wait for.
    from tetrisai.engine.core import Engine
    from tetrisai.engine.game_loop import GameLoop

    board = scene.board
    loop = GameLoop(Engine(scene.player.strategy, board.width, board.height), board, Supply())

    def play(turns: int) -> int:
        loop.forget()
        loop.play(turns)
        return loop.matches[0].pieces

    _show(_rate(play, seconds), scene.heading)


def _time_modern(scene: ModernScene, seconds: float) -> None:
    player, games = scene.player, list[int]()

    def play(_: int) -> int:
        games.append(player.play(seed=len(games), max_pieces=_MODERN_PIECES).pieces)
        return games[-1]

    rate = _rate(play, seconds)
    _show(rate, f"pieces/CPU s, {player.nodes / sum(games):,.0f} nodes a move: {scene.heading}")


def _suits_env(scene: Scene) -> bool:
    if not isinstance(scene, ClassicScene) or scene.player.depth > 1:
        return False
    return isinstance(scene.player.evaluator, Linear) and bool(scene.player.evaluator.weights)


def _time_env(scene: ClassicScene, boards: int, seconds: float) -> None:
    """Only `step` is timed. The choice of actions is the agent's work."""
    try:
        from tetrisai.env import VectorEnv
    except ModuleNotFoundError as error:
        raise InputError(str(error)) from None

    rules, weights = scene.player.rules, scene.player.evaluator.weights
    rewards = np.array(list(weights.values()))
    env = VectorEnv(boards, scene.board, rules=rules.name, sliding=rules.sliding, features=weights)
    (seen, _), steps, spent = env.reset(seed=0), 0, 0.0
    while spent < seconds:
        actions = np.where(seen["action_mask"], seen["features"] @ rewards, -np.inf).argmax(axis=1)
        started = time.process_time()
        seen, *_ = env.step(actions)
        steps, spent = steps + 1, spent + time.process_time() - started
    _show(steps * boards / spent, f"the same in a VectorEnv of {boards:,}")
