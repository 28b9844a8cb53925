"""Be a bot for any front end that speaks the Tetris Bot Protocol on standard input and output."""

import argparse
import sys

from tetrisai.cli.options import add_modern_player_options
from tetrisai.cli.scenes import modern_player
from tetrisai.guideline.strategy import USUAL_PRESET
from tetrisai.guideline.tbp import encode, serve


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "evaluator",
        nargs="?",
        default=USUAL_PRESET,
        metavar="player",
        help="a preset, a best.yaml, RUN:CANDIDATE, or weights as JSON (default: %(default)s)",
    )
    add_modern_player_options(parser)


def run(options: argparse.Namespace) -> None:
    for answer in serve(modern_player(options.evaluator, options), sys.stdin.buffer):
        sys.stdout.buffer.write(encode(answer))
        sys.stdout.buffer.flush()
