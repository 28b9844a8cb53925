"""Show the player live in the terminal."""

import argparse
import os
import sys

from tetrisai.cli.options import add_options, amount
from tetrisai.cli.scenes import scene_of

_PIECES_WITHOUT_A_TERMINAL = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    speed = "pieces per second at the start (default: %(default)s)"
    parser.add_argument("--speed", type=amount, default=5, metavar="N", help=speed)
    parser.add_argument("--paused", action="store_true", help="wait for a key before playing")
    add_options(parser)


def run(options: argparse.Namespace) -> None:
    scene = scene_of(options.evaluator, options)
    if sys.stdout.isatty() and os.environ.get("TERM") not in ("dumb", "unknown"):
        # The other commands need neither rich nor blessed.
        from tetrisai.cli.viewer import Viewer

        scene.begin(options.seed, options.max_pieces)
        Viewer(scene, options.speed, options.paused).show()
    else:
        most = options.max_pieces or len(options.sequence or "") or _PIECES_WITHOUT_A_TERMINAL
        scene.begin(options.seed, most)
        print(scene.heading)
        while not scene.ended and scene.advance(1):
            facts = (f"{caption}: {fact}" for caption, fact in scene.facts().items() if fact)
            print(", ".join([f"piece {scene.game.pieces:,}", *facts]), *scene.rows(), "", sep="\n")
    game = scene.game
    print(f"{game.pieces:,} pieces, {game.lines:,} lines{', lost' if game.over else ''}")
