"""The modern game's options, and how a command tells that this game is meant."""

import argparse
import re
from urllib.parse import unquote

from tetrisai.board import EMPTY, Board
from tetrisai.cli import options as shared
from tetrisai.cli.command import argument_type
from tetrisai.errors import InputError, match_name
from tetrisai.guideline import Player, Session
from tetrisai.guideline.picture import GARBAGE
from tetrisai.guideline.rules import HEIGHT, PIECES, WIDTH
from tetrisai.guideline.strategy import GAME, USUAL_PRESET, names_a_player
from tetrisai.inputs import as_board_size, as_integer, as_number, printable

_CLASSIC = "tetris"
_CLASSIC_OPTIONS = (
    "rules",
    "sliding",
    "turning",
    "known_pieces",
    "depth",
    "before_clearing",
    "better",
    "generator",
    "sequence",
)
_OWN_OPTIONS = ("beam", "previews", "hold", "garbage_rate", "held", "combo", "back_to_back")
_FUMEN = re.compile(r"[vmd]1\d\d@[\w+/?\s]*", re.ASCII)  # alone, or at the end of an address
_FUMEN_ROWS = 23

_integer = argument_type(as_integer)


def add_player_options(group: argparse._ActionsContainer) -> None:
    add = group.add_argument
    add("--beam", type=_integer, metavar="N", help="positions kept at each depth (default: 16)")
    add("--previews", type=_integer, metavar="N", help="pieces seen ahead (default: 5)")
    add("--hold", action=argparse.BooleanOptionalAction, help="let the player hold (the default)")


def add_options(parser: argparse.ArgumentParser, *, position: bool = False) -> None:
    """For a command that plays games, or else for one that is given a `position`."""
    about = f"A player of this game, such as {USUAL_PRESET}, chooses it. --board may be a fumen."
    group = parser.add_argument_group("the modern game", about)
    add = group.add_argument
    game = argument_type(lambda name: match_name(name, (_CLASSIC, GAME), "game"))
    add("--game", type=game, help=f"{_CLASSIC} or {GAME} (default: the evaluator's)")
    add_player_options(group)
    if position:
        add("--held", metavar="LETTER", help="the piece in hold")
        add("--combo", type=_integer, metavar="N", help="the moves in a row that have just cleared")
        add("--back-to-back", action="store_true", default=None, help="the last clear was hard")
    else:
        rate = argument_type(as_number)
        add("--garbage-rate", type=rate, metavar="R", help="rows sent for each piece, such as 0.5")


def is_meant(options: argparse.Namespace) -> bool:
    """Whether the command is about this game. The other game's options are refused."""
    is_fumen = bool(_FUMEN.search(unquote(options.board or "")))
    is_open = options.evaluator == shared.DEFAULT_EVALUATOR
    if options.game:
        meant: bool = options.game == GAME
    else:
        meant = is_fumen if is_open else names_a_player(options.evaluator)
    _refuse_the_other_game(options, meant)
    if is_fumen and not meant:
        options.refuse(f"a fumen is only for the {GAME} game, and a player such as {USUAL_PRESET}")
    if meant and is_open:
        options.evaluator = USUAL_PRESET
    return meant


def all_are_meant(options: argparse.Namespace) -> bool:
    """`is_meant`, for a command that takes several evaluators."""
    meant = bool(options.evaluators) and all(map(names_a_player, options.evaluators))
    _refuse_the_other_game(options, meant)
    return meant


def _refuse_the_other_game(options: argparse.Namespace, meant: bool) -> None:
    for name in _CLASSIC_OPTIONS if meant else _OWN_OPTIONS:
        if vars(options).get(name) is not None:
            game = (
                "the classic game"
                if meant
                else f"the {GAME} game, and a player such as {USUAL_PRESET}"
            )
            options.refuse(f"--{name.replace('_', '-')} is only for {game}")


def make_player(options: argparse.Namespace, evaluator: str | None = None) -> Player:
    search = {name: vars(options)[name] for name in ("beam", "previews", "hold")}
    return Player(evaluator or options.evaluator, weights=dict(options.weight), **search)


def start_game(player: Player, board: Board, options: argparse.Namespace, number: int) -> Session:
    return player.start(board, seed=options.seed + number, garbage_rate=options.garbage_rate or 0)


def heading(player: Player) -> str:
    strategy = player.strategy
    search = (
        f"beam {strategy.beam}, {strategy.previews} previews{', no hold' * (not strategy.hold)}"
    )
    return f"{printable(strategy.name)}, {GAME} rules, {search}"


def read_board(argument: str | None) -> Board:
    """A size, a fumen, or a file with a fumen or with the rows of the stack."""
    if argument is None or shared.is_size(argument):
        return Board(*as_board_size(argument or "10x20"))
    is_fumen = _FUMEN.search(unquote(argument))
    source, text = ("--board", argument) if is_fumen else shared.read_board_text(argument)
    try:
        return stack_from_text(text, HEIGHT)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def stack_from_text(text: str, least_height: int) -> Board:
    """A fumen, or rows that lie on the floor."""
    fumen = _FUMEN.search(unquote(text))
    return _from_fumen(fumen[0]) if fumen else Board.from_text(text, least_height=least_height)


def _from_fumen(text: str) -> Board:
    """The board of its first page."""
    try:
        from py_fumen_py import decode
    except ImportError:
        raise InputError("to read a fumen, install its library: pip install py-fumen-py") from None
    try:
        field = decode("".join(text.split()))[0].field
    except Exception:  # the library has no error of its own
        raise InputError("this fumen is damaged, or not of version 115") from None
    letters = {"_": EMPTY, **{piece: piece for piece in PIECES}}
    return Board.from_text(
        "".join(letters.get(field.at(x, y).name, GARBAGE) for x in range(WIDTH))
        for y in reversed(range(_FUMEN_ROWS))
    )
