"""Show the player live in the terminal."""

import argparse
import os
import sys
from functools import partial
from typing import Any

from tetrisai import Player, Session
from tetrisai.cli import guideline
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
    guideline.add_options(parser)


def run(options: argparse.Namespace) -> None:
    scene: ClassicScene | guideline.Scene
    start: Any
    if guideline.is_meant(options):
        heading, scene, start = guideline.watch(options)
    else:
        player = shared.make_player(options)
        board = shared.read_board(options.board, player)
        heading, scene = shared.heading(options.evaluator, player, board), ClassicScene(player)
        start = partial(shared.start_game, player, board, options)
    if sys.stdout.isatty() and os.environ.get("TERM") not in ("dumb", "unknown"):
        # The other commands need neither rich nor blessed.
        from tetrisai.cli.viewer import Viewer

        playback = Playback(start, options.max_pieces)
        Viewer(heading, scene, playback, options.speed, options.paused).show()
    else:
        most = options.max_pieces or len(options.sequence or "") or _PIECES_WITHOUT_A_TERMINAL
        playback = Playback(start, most)
        print(heading)
        _print_each_board(scene, playback)
    game = playback.game
    print(f"{game.pieces:,} pieces, {game.lines:,} lines{', lost' if game.over else ''}")


class ClassicScene:
    def __init__(self, player: Player) -> None:
        self._player = player

    def rows(self, session: Session, ended: bool) -> list[str]:
        board = session.game.board
        rows = [list(row) for row in board.to_text().split()]
        # `rank` would search every piece that it is given, where the game stops at its depth.
        upcoming = session.upcoming[: self._player.depth]
        moves = [] if ended or not upcoming else self._player.rank(board, upcoming)
        for x, y in moves[0].cells if moves else ():
            if y >= 0:
                rows[y][1 + x] = upcoming[0].lower()
        return ["".join(row) for row in rows]

    def pieces(self, session: Session) -> dict[str, str]:
        return {"next": session.upcoming}

    def facts(self, session: Session) -> dict[str, str]:
        return {}

    def step(self, playback: Playback[Session]) -> str:
        """Play one piece, and tell of it."""
        letter = playback.session.upcoming[:1]
        playback.advance(1)
        return f"{letter}, {playback.game.lines:,} lines\n{playback.game.board}"


def _print_each_board(scene: ClassicScene | guideline.Scene, playback: Playback[Any]) -> None:
    while not playback.ended:
        before, told = playback.game.pieces, scene.step(playback)
        if playback.game.pieces > before:
            print(f"piece {playback.game.pieces:,}: {told}\n")
