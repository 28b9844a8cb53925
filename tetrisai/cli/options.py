"""The options that commands share, and the players, boards and games that they describe."""

import argparse
import re
import sys
from typing import Any

from tetrisai import Board, InputError, Player, Session
from tetrisai.cli.command import argument_type
from tetrisai.generators import GENERATORS
from tetrisai.inputs import (
    as_board_size,
    as_integer,
    as_number,
    as_number_or_switch,
    as_path,
    describe,
    printable,
    read_text,
)
from tetrisai.inputs.text import MOST_BYTES, decode
from tetrisai.rules import RULE_SETS, TURNINGS
from tetrisai.strategy import Strategy

DEFAULT_EVALUATOR = "tengstrand-1.4.1"
EVALUATOR_HELP = "a preset, the best.yaml of a run, a file of weights, or FILE.py:FUNCTION"
STANDARD_INPUT = "-"


def add_evaluator(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "evaluator",
        nargs="?",
        default=DEFAULT_EVALUATOR,
        help=f"{EVALUATOR_HELP} (default: %(default)s)",
    )


def add_board(parser: argparse.ArgumentParser, default: str | None = None) -> None:
    usual = default or "10x20, or the size that fitted tables are for"
    parser.add_argument(
        "--board",
        default=default,
        help=f"WIDTHxHEIGHT, a text file, or - for standard input (default: {usual})",
    )


def add_player_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("player", "The defaults are the evaluator's own.")
    add, switch = group.add_argument, argparse.BooleanOptionalAction
    add("--rules", help=", ".join(RULE_SETS))
    add("--sliding", action=switch, help="let a piece move and turn on its way down")
    add("--turning", help=" or ".join(TURNINGS))
    add("--known-pieces", type=count, metavar="N", help="pieces seen, the current one included")
    add("--depth", type=count, metavar="N", help="pieces searched, from 1 to 3")
    add("--before-clearing", action=switch, help="score a board with its full rows still on it")
    add("--better", help="higher, for a function that gives rewards; lower, for linear costs")
    add_weight(group)


def add_weight(group: argparse._ActionsContainer) -> None:
    group.add_argument(
        "--weight",
        type=_weight,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="change a weight; may be repeated",
    )


def add_game_options(parser: argparse.ArgumentParser) -> None:
    add_board(parser)
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--generator", help=f"{', '.join(GENERATORS)} (default: uniform)")
    source.add_argument("--sequence", metavar="LETTERS", help="exactly these pieces, such as OLIZT")
    parser.add_argument("--seed", type=_integer, default=0, metavar="N", help="(default: 0)")
    parser.add_argument("--max-pieces", type=count, metavar="N", help="end a game after so many")


def player_settings(options: argparse.Namespace) -> dict[str, Any]:
    """The keywords of `Player`."""
    names = ("rules", "sliding", "turning", "known_pieces", "depth", "before_clearing", "better")
    return {name: vars(options)[name] for name in names} | {"weights": dict(options.weight)}


def make_player(options: argparse.Namespace) -> Player:
    return Player(options.evaluator, **player_settings(options))


def start_game(player: Player, board: Board, options: argparse.Namespace, number: int) -> Session:
    seed = options.seed + number
    return player.start(board, sequence=options.sequence, generator=options.generator, seed=seed)


def read_board(argument: str | None, player: Player | Strategy) -> Board:
    if argument is None:
        return Board(*player.evaluator.usual_size)
    if is_size(argument):
        return Board(*as_board_size(argument))
    source, text = read_board_text(argument)
    try:
        return Board.from_text(text)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def is_size(argument: str) -> bool:
    return bool(re.fullmatch(r"[\d\s]+([xX×*,][\d\s]*)?", argument))


def read_board_text(argument: str) -> tuple[str, str]:
    """What to call a board's source, and its text."""
    if argument != STANDARD_INPUT:
        return argument, read_text(as_path(argument))
    if sys.stdin.isatty():
        print("Paste a board, then press Ctrl-D on an empty line.", file=sys.stderr)
    return "standard input", decode(sys.stdin.buffer.read(MOST_BYTES + 1), "standard input")


def table(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.rjust, row, widths)) for row in rows)


def heading(evaluator: str, player: Player | Strategy, board: Board) -> str:
    """Who plays what, in one line."""
    parts = [printable(evaluator), f"{board.width}x{board.height}", f"{player.rules.name} rules"]
    if player.rules.sliding:
        parts.append("sliding")
    if player.depth > 1:
        parts.append(f"depth {player.depth} with {player.known_pieces} known")
    return ", ".join(parts)


def _positive(value: float, text: str) -> None:
    if value <= 0:
        raise InputError(f"expected a number above 0, not {describe(text)}")


_integer = argument_type(as_integer)


@argument_type
def count(text: str) -> int:
    _positive(value := as_integer(text), text)
    return value


@argument_type
def amount(text: str) -> float:
    _positive(value := as_number(text), text)
    return value


@argument_type
def _weight(text: str) -> tuple[str, float]:
    name, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"expected NAME=VALUE, such as holes=-4, not {describe(text)}")
    return name, as_number_or_switch(value)
