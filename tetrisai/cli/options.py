"""The options that commands share."""

import argparse
import re
import sys
from collections.abc import Callable
from functools import cached_property, partial

from tetrisai.board import Board
from tetrisai.cli.command import argument_type
from tetrisai.errors import InputError, match_name
from tetrisai.guideline.fumen import fumens_in
from tetrisai.guideline.strategy import GAME, USUAL_PRESET
from tetrisai.inputs import (
    as_board_size,
    as_integer,
    as_number,
    as_number_or_switch,
    as_path,
    describe,
    read_text,
)
from tetrisai.inputs.text import MOST_BYTES, decode
from tetrisai.pieces import GENERATORS
from tetrisai.rules import RULE_SETS, TURNINGS

DEFAULT_EVALUATOR = "tengstrand-1.4.1"
EVALUATOR_HELP = "a preset, the best.yaml of a run, a file of weights, or FILE.py:FUNCTION"

_STANDARD_INPUT = "-"
_SWITCH = argparse.BooleanOptionalAction


class GivenBoard:
    """The value of --board. A file is read only once the rest is known to be right."""

    def __init__(self, argument: str) -> None:
        self.argument, self.is_fumen = argument, bool(fumens_in(argument))

    def read(self, from_text: Callable[[str], Board]) -> Board:
        if re.fullmatch(r"[\d\s]+([xX×*,][\d\s]*)?", self.argument):
            return Board(*as_board_size(self.argument))
        source, text = self._source_and_text
        try:
            return from_text(text)
        except InputError as error:
            raise InputError(f"{source}: {error}") from None

    @cached_property
    def _source_and_text(self) -> tuple[str, str]:
        if self.is_fumen:
            return "--board", self.argument
        if self.argument != _STANDARD_INPUT:
            return self.argument, read_text(as_path(self.argument))
        if sys.stdin.isatty():
            print("Paste a board, then press Ctrl-D on an empty line.", file=sys.stderr)
        return "standard input", decode(sys.stdin.buffer.read(MOST_BYTES + 1), "standard input")


def add_options(parser: argparse.ArgumentParser, *, position: bool = False) -> None:
    """For a command that plays games, or else for one that is given a `position`."""
    add = parser.add_argument
    add("evaluator", nargs="?", help=f"{EVALUATOR_HELP} (default: {DEFAULT_EVALUATOR})")
    games = ("tetris", GAME)
    game = argument_type(lambda name: match_name(name, games, "game"))
    add("--game", type=game, help=f"{' or '.join(games)} (default: the evaluator's)")
    add_modern = add_player_options(parser, _STANDARD_INPUT if position else None).add_argument
    if position:
        add_modern("--held", metavar="LETTER", help="the piece in hold")
        add_modern("--combo", type=_integer, metavar="N", help="the last moves that all cleared")
        add_modern("--back-to-back", action="store_true", default=None, help="after a hard clear")
        return
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--generator", help=f"{', '.join(GENERATORS)} (default: uniform)")
    source.add_argument("--sequence", metavar="LETTERS", help="exactly these pieces, such as OLIZT")
    add("--seed", type=_integer, default=0, metavar="N", help="(default: 0)")
    add("--max-pieces", type=count, metavar="N", help="end a game after so many")
    rate = argument_type(as_number)
    add_modern("--garbage-rate", type=rate, metavar="R", help="rows sent a piece, such as 0.5")


def add_player_options(
    parser: argparse.ArgumentParser, board: str | None = None
) -> argparse._ArgumentGroup:
    """Those of both games. Returns the modern game's group."""
    usual = board or "10x20, or the size that fitted tables are for"
    forms = f"WIDTHxHEIGHT, a text file, - for standard input, or a fumen (default: {usual})"
    parser.add_argument("--board", type=GivenBoard, default=board, help=forms)
    add = parser.add_argument_group(
        "the classic game", "The defaults are the evaluator's own."
    ).add_argument
    add("--rules", help=", ".join(RULE_SETS))
    add("--sliding", action=_SWITCH, help="let a piece move and turn on its way down")
    add("--turning", help=" or ".join(TURNINGS))
    add("--known-pieces", type=count, metavar="N", help="pieces seen, the current one included")
    add("--depth", type=count, metavar="N", help="pieces searched, from 1 to 3")
    add("--before-clearing", action=_SWITCH, help="score a board with its full rows still on it")
    add("--better", help="higher, for a function that gives rewards; lower, for linear costs")
    return add_modern_player_options(parser)


def add_modern_player_options(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    parser.add_argument(
        "--weight",
        type=_weight,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="change a weight; may be repeated",
    )
    group = parser.add_argument_group("the modern game", f"For a player such as {USUAL_PRESET}.")
    add = group.add_argument
    add("--beam", type=_integer, metavar="N", help="positions kept at each depth (default: 16)")
    add("--previews", type=_integer, metavar="N", help="pieces seen ahead (default: 5)")
    add("--hold", action=_SWITCH, help="let the player hold (the default)")
    return group


def _above_zero(read: Callable[[str], float], text: str) -> float:
    if (value := read(text)) <= 0:
        raise InputError(f"expected a number above 0, not {describe(text)}")
    return value


_integer = argument_type(as_integer)
count = argument_type(partial(_above_zero, as_integer))
amount = argument_type(partial(_above_zero, as_number))


@argument_type
def _weight(text: str) -> tuple[str, float]:
    name, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"expected NAME=VALUE, such as holes=-4, not {describe(text)}")
    return name, as_number_or_switch(value)
