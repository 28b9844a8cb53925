"""List the moves of a piece, best first, with the terms of their equity."""

import argparse
from collections.abc import Sequence

from tetrisai import Move
from tetrisai.cli import guideline
from tetrisai.cli import options as shared


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_evaluator(parser)
    parser.add_argument(
        "--pieces",
        "--piece",
        required=True,
        metavar="LETTERS",
        help="the piece to place, then any that are known to follow, such as S or SL",
    )
    shared.add_board(parser, default=shared.STANDARD_INPUT)
    parser.add_argument("--top", type=shared.count, metavar="N", help="list only the best N moves")
    shared.add_player_options(parser)
    guideline.add_options(parser, position=True)


def run(options: argparse.Namespace) -> None:
    if guideline.is_meant(options):
        return guideline.rank(options)
    player = shared.make_player(options)
    board = shared.read_board(options.board, player)
    moves = player.rank(board, options.pieces)
    print(shared.heading(options.evaluator, player, board))
    if moves:
        print(_table(moves[: options.top]))
        print(f"\nAfter the best move:\n{moves[0].board}")
    else:
        print("The piece has no move: the game is lost.")


def _table(moves: Sequence[Move]) -> str:
    terms = list(dict.fromkeys(term for move in moves for term in move.terms))
    # "cleared", because a linear evaluator may have a term called "lines".
    rows = [["rotation", "x", "y", "cleared", "equity", *terms]]
    for move in moves:
        values = [move.equity, *(move.terms.get(term, 0.0) for term in terms)]
        place = [move.rotation, move.x, move.y, move.lines]
        rows.append([*map(str, place), *(f"{value:z.3f}" for value in values)])
    return shared.table(rows)
