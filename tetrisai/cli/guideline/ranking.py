"""`rank`, in the modern game."""

import argparse

from tetrisai.cli import options as shared
from tetrisai.cli.guideline import options as modern
from tetrisai.errors import InputError
from tetrisai.guideline import Ranked, State
from tetrisai.guideline.picture import Picture, pieces_in_words, walled


def rank(options: argparse.Namespace) -> None:
    player, board = modern.make_player(options), modern.read_board(options.board)
    state = State(
        board, options.pieces, options.held, options.combo or 0, bool(options.back_to_back)
    )
    if not state.queue:
        raise InputError("--pieces needs at least the piece to place")
    ranked = player.rank(state)
    print(modern.heading(player))
    print(pieces_in_words(state, player.strategy.previews))
    if not ranked:
        print("The piece has no move: the game is lost.")
        return
    titles = [
        "piece",
        "hold",
        "cells (y from the floor)",
        "spin",
        "lines",
        "attack",
        "depth",
        "score",
    ]
    print(shared.table([titles, *map(_row, ranked[: options.top])]))
    best = ranked[0].move
    features = player.features(state, best).items()
    print("\nThe best move, in lower case:")
    print("\n".join(walled(Picture(board).rows(best), trimmed=True)))
    print(", ".join(f"{name} {count}" for name, count in features if count))


def _row(entry: Ranked) -> list[str]:
    move = entry.move
    cells = " ".join(f"{x},{y}" for x, y in move.cells)
    counts = map(str, (move.lines, move.attack, entry.depth))
    return [
        move.piece,
        "yes" if move.holds else "no",
        cells,
        move.spin,
        *counts,
        f"{entry.score:z.2f}",
    ]
