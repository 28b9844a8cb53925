"""Show the player live in the terminal."""

import argparse
import os
import sys
from functools import partial

from tetrisai.cli import options as shared
from tetrisai.cli.playback import Playback

_PIECES_WITHOUT_A_TERMINAL = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_evaluator(parser)
    parser.add_argument(
        "--speed",
        type=shared.amount,
        default=5,
        metavar="N",
        help="pieces per second at the start (default: %(default)s)",
    )
    parser.add_argument("--paused", action="store_true", help="wait for a key before playing")
    shared.add_game_options(parser)
    shared.add_player_options(parser)


def run(options: argparse.Namespace) -> None:
    player = shared.make_player(options)
    board = shared.read_board(options.board, player)
    heading = shared.heading(options.evaluator, player, board)
    start = partial(shared.start_game, player, board, options)
    if sys.stdout.isatty() and os.environ.get("TERM") not in ("dumb", "unknown"):
        # The other commands need neither rich nor blessed.
        from tetrisai.cli.viewer import Viewer

        playback = Playback(start, options.max_pieces)
        Viewer(heading, player, playback, options.speed, options.paused).show()
    else:
        most = options.max_pieces or len(options.sequence or "") or _PIECES_WITHOUT_A_TERMINAL
        playback = Playback(start, most)
        print(heading)
        _print_each_board(playback)
    game = playback.game
    print(f"{game.pieces:,} pieces, {game.lines:,} lines{', lost' if game.over else ''}")


def _print_each_board(playback: Playback) -> None:
    while not playback.ended:
        before, letter = playback.game, playback.session.upcoming[:1]
        playback.advance(1)
        game = playback.game
        if game.pieces > before.pieces:
            print(f"piece {game.pieces:,}: {letter}, {game.lines:,} lines\n{game.board}\n")
