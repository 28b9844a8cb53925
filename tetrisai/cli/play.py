"""Play games and print their scores."""

import argparse
import math
import statistics
import sys
from functools import partial

from tetrisai import Session
from tetrisai.cli import guideline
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
    guideline.add_options(parser)


def run(options: argparse.Namespace) -> None:
    if guideline.is_meant(options):
        return guideline.play(options)
    player = shared.make_player(options)
    board = shared.read_board(options.board, player)
    playback = Playback(partial(shared.start_game, player, board, options), options.max_pieces)
    print(shared.heading(options.evaluator, player, board))
    print(_ROW.format("game", "seed", "pieces", "lines", "outcome"), flush=True)
    lines, lost = [], 0
    try:
        for number in range(options.games):
            if number:
                playback.next_game()
            _play_out(playback, options.seed)
            lines.append(playback.game.lines)
            lost += playback.game.over
            print(_row(playback, options.seed, playback.outcome), flush=True)
    finally:
        if len(lines) > 1:
            print(_summary(lines, lost))
    if options.games == 1:
        print(playback.game.board)
    if lost and sum(lines) < lost * board.height:
        from tetrisai.engine.advice import poor_play_remark

        if remark := poor_play_remark(player.strategy, board.width, board.height):
            print(remark, file=sys.stderr)


def _play_out(playback: Playback[Session], first_seed: int) -> None:
    """Finish a game. Ctrl-C prints its score so far."""
    try:
        while not playback.ended:
            state = "playing" if playback.total_pieces else "compiling"
            _show_status(_row(playback, first_seed, state))
            playback.advance()
    except KeyboardInterrupt:
        _show_status("")
        print(_row(playback, first_seed, "interrupted"))
        raise
    finally:
        _show_status("")


def _row(playback: Playback[Session], first_seed: int, state: str) -> str:
    number, game = playback.number, playback.game
    return _ROW.format(
        number + 1, first_seed + number, f"{game.pieces:,}", f"{game.lines:,}", state
    )


def _show_status(text: str) -> None:
    """Overwrite the terminal's last line."""
    if sys.stderr.isatty():
        print(_ERASE_LINE + text, end="", file=sys.stderr, flush=True)


def _summary(lines: list[int], lost: int) -> str:
    games = len(lines)
    mean, error = statistics.fmean(lines), statistics.stdev(lines) / math.sqrt(games)
    text = f"mean of {games:,} games: {mean:,.1f} lines, standard error {error:,.1f}"
    return text if lost == games else f"{text} ({games - lost:,} ended before they were lost)"
