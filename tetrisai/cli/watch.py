"""Show the player live in the terminal."""

import argparse
import os
import sys

from tetrisai.cli.options import add_options, amount
from tetrisai.cli.playback import Playback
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

        playback = Playback(scene.start, options.seed, options.max_pieces)
        Viewer(scene, playback, options.speed, options.paused).show()
    else:
        most = options.max_pieces or len(options.sequence or "") or _PIECES_WITHOUT_A_TERMINAL
        playback = Playback(scene.start, options.seed, most)
        print(scene.heading)
        while not playback.ended:
            at_hand = scene.pieces(playback.session)
            if playback.advance(1):
                told = scene.last_move(playback.session, at_hand)
                print(f"piece {playback.game.pieces:,}: {told}\n")
    game = playback.game
    print(f"{game.pieces:,} pieces, {game.lines:,} lines{', lost' if game.over else ''}")
