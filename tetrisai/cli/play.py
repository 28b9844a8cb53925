"""Play games and print their scores."""

import argparse
import math
import statistics
import sys
from collections.abc import Sequence
from typing import Any

from tetrisai.cli.options import add_options, count
from tetrisai.cli.scenes import ClassicScene, Scene, scene_of

_ERASE_LINE = "\r\x1b[K"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    games = "play N games, each with the next seed (default: 1, with its final board)"
    parser.add_argument("--games", type=count, default=1, metavar="N", help=games)
    add_options(parser)


def run(options: argparse.Namespace) -> None:
    scene = scene_of(options.evaluator, options)
    scene.begin(options.seed, options.max_pieces or scene.usual_pieces)
    print(scene.heading, _row("game", "seed", scene.columns, "outcome"), sep="\n", flush=True)
    games: list[Any] = []
    try:
        for number in range(options.games):
            if number:
                scene.next_game()
            _play_out(scene, games)
    finally:
        if len(games) > 1:
            print(_summary(games, scene.averaged))
    if options.games == 1:
        print("\n".join(scene.rows()))
    lost, lines = sum(game.over for game in games), sum(game.lines for game in games)
    if isinstance(scene, ClassicScene) and lines < lost * scene.board.height:
        from tetrisai.engine.advice import poor_play_remark

        if remark := poor_play_remark(scene.player.strategy, scene.board.width, scene.board.height):
            print(remark, file=sys.stderr)


def _play_out(scene: Scene, games: list[Any]) -> None:
    """Finish a game, and add it to `games` before it is printed. Ctrl-C prints the score so far."""

    def row(state: str) -> str:
        return _row(scene.number + 1, scene.seed, scene.scores(), state)

    try:
        while not scene.ended:
            _show_status(row("playing" if scene.total_pieces else "compiling"))
            scene.advance()
        games.append(scene.game)
    finally:
        _show_status("")
        print(row(scene.outcome if scene.ended else "interrupted"), flush=True)


def _row(number: object, seed: object, scores: Sequence[str], state: str) -> str:
    width = 14 if len(scores) <= 2 else 9  # so that a row fits 80 columns
    return "  ".join([f"{number:>6}", f"{seed:>8}", *(each.rjust(width) for each in scores), state])


def _show_status(text: str) -> None:
    """Overwrite the terminal's last line."""
    if sys.stderr.isatty():
        print(_ERASE_LINE + text, end="", file=sys.stderr, flush=True)


def _summary(games: Sequence[Any], columns: Sequence[str]) -> str:
    means = []
    for column in columns:
        values = [getattr(game, column) for game in games]
        error = statistics.stdev(values) / math.sqrt(len(values))
        means.append(f"{statistics.fmean(values):,.1f} {column}, standard error {error:,.1f}")
    text, cut = f"mean of {len(games):,} games: {'; '.join(means)}", sum(not g.over for g in games)
    return f"{text} ({cut:,} ended before they were lost)" if cut else text
