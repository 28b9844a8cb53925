"""Play games and print their scores."""

import argparse
import math
import sys
from dataclasses import dataclass
from functools import partial

from tetrisai.cli import options as shared
from tetrisai.cli.playback import Playback

_ROW = "{:>6}  {:>8}  {:>14}  {:>14}  {}"
_ERASE_LINE = "\r\x1b[K"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_evaluator(parser)
    parser.add_argument(
        "--games",
        type=shared.count,
        default=1,
        metavar="N",
        help="play N games, each with the next seed (default: 1, with its final board)",
    )
    shared.add_game_options(parser)
    shared.add_player_options(parser)


def run(options: argparse.Namespace) -> None:
    board = shared.read_board(options.board)
    player = shared.make_player(options.evaluator, options)
    playback = Playback(partial(shared.start_game, player, board, options), options.max_pieces)
    print(shared.heading(options.evaluator, player, board))
    print(_ROW.format("game", "seed", "pieces", "lines", "outcome"), flush=True)
    tally = _Tally()
    try:
        for number in range(options.games):
            if number:
                playback.next_game()
            _play_out(playback, options.seed + number)
            tally.add(playback.game.lines, playback.game.over)
    finally:
        if tally.games > 1:
            print(tally)
    if options.games == 1:
        print(playback.game.board)


def _play_out(playback: Playback, seed: int) -> None:
    """Finish a game and print its row. Ctrl-C prints the score so far."""

    def row(outcome: str) -> str:
        game = playback.game
        return _ROW.format(
            playback.number + 1, seed, f"{game.pieces:,}", f"{game.lines:,}", outcome
        )

    try:
        while not playback.ended:
            _show_status(row("playing" if playback.total_pieces else "compiling"))
            playback.advance()
    except KeyboardInterrupt:
        _show_status("")
        print(row("interrupted"))
        raise
    finally:
        _show_status("")
    print(row(playback.outcome), flush=True)


def _show_status(text: str) -> None:
    """Overwrite the terminal's last line."""
    if sys.stderr.isatty():
        print(_ERASE_LINE + text, end="", file=sys.stderr, flush=True)


@dataclass
class _Tally:
    games: int = 0
    lost: int = 0
    lines: int = 0
    squares: int = 0

    def add(self, lines: int, lost: bool) -> None:
        self.games += 1
        self.lost += lost
        self.lines += lines
        self.squares += lines**2

    def __str__(self) -> str:
        n = self.games
        error = math.sqrt((n * self.squares - self.lines**2) / (n - 1)) / n
        text = f"mean of {n:,} games: {self.lines / n:,.1f} lines, standard error {error:,.1f}"
        return text if self.lost == n else f"{text} ({n - self.lost:,} ended before they were lost)"
