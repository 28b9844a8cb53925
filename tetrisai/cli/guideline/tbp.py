"""Be a bot for any front end that speaks the Tetris Bot Protocol on standard input and output."""

import argparse
import sys

from tetrisai.cli import options as shared
from tetrisai.cli.guideline import options as modern
from tetrisai.guideline.strategy import USUAL_PRESET
from tetrisai.guideline.tbp.messages import encode
from tetrisai.guideline.tbp.server import serve


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "evaluator",
        nargs="?",
        default=USUAL_PRESET,
        metavar="player",
        help="a preset, a best.yaml, RUN:CANDIDATE, or weights as JSON (default: %(default)s)",
    )
    modern.add_player_options(parser)
    shared.add_weight(parser)


def run(options: argparse.Namespace) -> None:
    for answer in serve(modern.make_player(options), sys.stdin.buffer):
        sys.stdout.buffer.write(encode(answer))
        sys.stdout.buffer.flush()
