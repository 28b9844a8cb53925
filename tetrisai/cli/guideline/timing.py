"""`bench`, in the modern game."""

import argparse
import time
from collections.abc import Callable
from itertools import count

from tetrisai.board import Board
from tetrisai.cli.guideline import options as modern
from tetrisai.guideline import Player, perft

_PERFT_QUEUE = "IOLJT"
_GAME_PIECES = 500


def bench(options: argparse.Namespace) -> None:
    players = [modern.make_player(options, evaluator) for evaluator in options.evaluators]
    rate, _ = _rate(lambda: perft(Board(), _PERFT_QUEUE), options.seconds)
    print(f"{rate:12,.0f}  placements/CPU s, at the last depth of perft {_PERFT_QUEUE}", flush=True)
    for player in players:
        _bench_player(player, options.seconds)


def _bench_player(player: Player, seconds: float) -> None:
    seeds = count()
    rate, pieces = _rate(
        lambda: player.play(seed=next(seeds), max_pieces=_GAME_PIECES).pieces, seconds
    )
    nodes = f"{player.nodes / pieces:,.0f} nodes a move"
    print(f"{rate:12,.0f}  pieces/CPU s, {nodes}: {modern.heading(player)}", flush=True)


def _rate(work: Callable[[], int], seconds: float) -> tuple[float, int]:
    """The work done in a CPU second, and in all. The first round compiles, and is not timed."""
    untimed, done, started = work(), 0, time.process_time()
    while (spent := time.process_time() - started) < seconds or not done:
        done += work()
    return done / spent, untimed + done
