"""Measure pieces per CPU second on one core, without the time to compile."""

import argparse
import time
from functools import partial
from pathlib import Path
from typing import Any

from tetrisai.cli import options as shared
from tetrisai.cli.playback import Playback
from tetrisai.evaluators import PRESETS

_WARM_UP_SECONDS = 0.1
_EXAMPLE = "configs/my_evaluator.py:evaluate"
_STANDARD_CASES: list[dict[str, Any]] = [
    {"evaluator": "tengstrand-1.4.1"},
    {"evaluator": "tengstrand-1.4.1", "board": "10x10"},
    {"evaluator": "bcts"},
    {"evaluator": "bcts", "board": "10x10"},
    {"evaluator": "dt20"},
    {"evaluator": "dt20", "board": "10x10"},
    {"evaluator": "tengstrand-1.4.1", "known_pieces": 2},
    {"evaluator": "tengstrand-1.4.1", "depth": 2},
    {"evaluator": "bcts", "known_pieces": 2},
    {"evaluator": "tables-10x20"},
    {"evaluator": "tables-10x10", "board": "10x10"},
    {"evaluator": _EXAMPLE, "rules": "drop"},
]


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
    shared.add_board(parser)
    shared.add_player_options(parser)
    parser.set_defaults(generator=None, sequence=None, seed=0)


def run(options: argparse.Namespace) -> None:
    cases = [{"evaluator": evaluator} for evaluator in options.evaluators] or [
        case for case in _STANDARD_CASES if case["evaluator"] in (*PRESETS, _EXAMPLE)
    ]
    given_board = shared.read_board(options.board)
    # Every case is checked before the first is timed.
    contenders = []
    for case in cases:
        settings = argparse.Namespace(**vars(options) | case)
        board = shared.read_board(case["board"]) if "board" in case else given_board
        name = settings.evaluator
        player = shared.make_player(name if options.evaluators else _installed(name), settings)
        start = partial(shared.start_game, player, board, settings)
        contenders.append((shared.heading(name, player, board), Playback(start)))
    print(f"{'pieces/CPU s':>12}  player", flush=True)
    for heading, playback in contenders:
        playback.advance(1)  # compiles
        _rate(playback, _WARM_UP_SECONDS)
        print(f"{_rate(playback, options.seconds):12,.0f}  {heading}", flush=True)


def _rate(playback: Playback, seconds: float) -> float:
    """Pieces per CPU second. A lost game is followed by a new one, on the clock."""
    pieces, started = playback.total_pieces, time.process_time()
    while True:
        if playback.ended:
            playback.next_game()
        playback.advance()
        if (spent := time.process_time() - started) >= seconds:
            return (playback.total_pieces - pieces) / spent


def _installed(evaluator: str) -> str:
    """The example lies beside this package in a checkout, and one folder down in a wheel."""
    if evaluator != _EXAMPLE:
        return evaluator
    root = Path(__file__).parents[2]
    in_wheel = root / "experiments" / "configs"
    return str((in_wheel.parent if in_wheel.is_dir() else root) / _EXAMPLE)
