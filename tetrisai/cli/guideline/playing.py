"""`play`, in the modern game."""

import argparse
import math
import statistics
from functools import partial

from tetrisai.cli.guideline import options as modern
from tetrisai.cli.playback import Playback
from tetrisai.guideline import Game
from tetrisai.guideline.picture import walled

_USUAL_PIECES = 1000  # without garbage a good player never loses
_ROW = "{:>6}  {:>8}  {:>10}  {:>10}  {:>10}  {:>9}  {:>12}  {}"


def play(options: argparse.Namespace) -> None:
    player, board = modern.make_player(options), modern.read_board(options.board)
    most = options.max_pieces or (None if options.garbage_rate else _USUAL_PIECES)
    playback = Playback(partial(modern.start_game, player, board, options), most)
    print(modern.heading(player))
    titles = "game", "seed", "pieces", "lines", "attack", "per piece", "points", "outcome"
    print(_ROW.format(*titles), flush=True)
    games: list[Game] = []
    try:
        for number in range(options.games):
            if number:
                playback.next_game()
            outcome = "interrupted"
            try:
                while not playback.ended:
                    playback.advance()
                games.append(playback.game)
                outcome = playback.outcome
            finally:
                print(_row(number, options.seed, playback.game, outcome), flush=True)
    finally:
        if len(games) > 1:
            means = "; ".join(_mean(games, column) for column in ("pieces", "attack"))
            print(f"mean of {len(games):,} games: {means}")
    if options.games == 1:
        print("\n".join(walled(playback.session.picture.rows())))


def _row(number: int, first_seed: int, game: Game, outcome: str) -> str:
    counts = [f"{count:,}" for count in (game.pieces, game.lines, game.attack)]
    rate = f"{game.attack / max(game.pieces, 1):.3f}"
    return _ROW.format(number + 1, first_seed + number, *counts, rate, f"{game.points:,}", outcome)


def _mean(games: list[Game], column: str) -> str:
    values = [getattr(game, column) for game in games]
    error = statistics.stdev(values) / math.sqrt(len(values))
    return f"{statistics.fmean(values):,.1f} {column}, standard error {error:,.1f}"
