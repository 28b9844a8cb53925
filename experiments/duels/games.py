"""Each game as people meet it: its levels and weights, its notation, and how its board looks."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import reduce
from operator import or_
from random import Random
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from experiments.duels.engines import connect_four, ywf
from experiments.duels.engines.position import Position, count, legal_moves
from tetrisai.errors import InputError, KeyPath, match_name
from tetrisai.inputs import describe

P = TypeVar("P", bound=Position)

STONES = "XO"  # of the first mover, and of the second
GREY, EMPTY = "=", "."


class Weight(NamedTuple):
    guess: float
    step: float  # a change that matters


class Level(NamedTuple):
    search: str
    depth: int


class BoardGame(ABC, Generic[P]):
    """A `side` is 0 for the first mover and 1 for the second."""

    name: ClassVar[str]
    title: ClassVar[str]
    sides: ClassVar[tuple[str, str]]
    sides_in_colour: ClassVar[tuple[str, str]]  # where no stone is a letter
    weights: ClassVar[Mapping[str, Weight]]  # in the order of the position's features
    levels: ClassVar[Mapping[str, Level]]
    deepest: ClassVar[int]  # a search cannot be interrupted, and this one takes seconds
    squares: ClassVar[list[list[int]]]  # the bit of each, top row first
    row_labels: ClassVar[str]
    column_labels: ClassVar[str]
    colours: ClassVar[Mapping[str, str]]
    how_to_move: ClassVar[str]
    start: P

    @abstractmethod
    def write_move(self, position: P, move: int) -> str:
        """The words that `read_move` reads as this move."""

    @abstractmethod
    def read_move(self, position: P, text: str) -> int:
        """The legal move that `text` names. An `InputError` says why there is none."""

    @abstractmethod
    def ending(self, position: P) -> str:
        """What decided a finished game."""

    def opening(self, plies: int, chance: Random) -> tuple[list[int], P]:
        """So many random moves, after which the game is on and no one move can end it."""
        while True:
            moves, position = list[int](), self.start
            while len(moves) < plies and position.moves():
                moves.append(chance.choice([*legal_moves(position)]))
                position = position.after(moves[-1])
            if position.moves() and all(position.after(m).moves() for m in legal_moves(position)):
                return moves, position

    def move_at(self, position: P, square: int) -> int:
        """The legal move that pointing at a square means, or 0."""
        return position.moves() & square

    def winning_squares(self, position: P) -> int:
        """Those that have just ended the game, if it is won by a pattern."""
        return 0

    def token_place(self, position: P, side: int) -> int | None:
        """0 with the first mover, 1 in the centre and 2 with the second, if there is a token."""
        return None

    def score_lines(self, position: P, side: int) -> list[str]:
        """What players must know that the board does not show, with `side` to move."""
        return []

    def cell(self, position: P, side: int, square: int) -> str:
        if square & position.mine:
            return STONES[side]
        return STONES[1 - side] if square & position.theirs else EMPTY

    def rows(self, position: P, side: int) -> list[str]:
        return ["".join(self.cell(position, side, bit) for bit in row) for row in self.squares]


class ConnectFourGame(BoardGame[connect_four.ConnectFour]):
    name = "connect-four"
    title = "Connect Four"
    sides, sides_in_colour = ("X", "O"), ("Red", "Yellow")
    start = connect_four.START
    # The blog's guesses. It has no `centre` and no `parity`.
    weights: ClassVar = {
        "one": Weight(0, 20),
        "two": Weight(1, 60),
        "three": Weight(500, 200),
        "centre": Weight(0, 100),
        "parity": Weight(0, 200),
    }
    levels: ClassVar = {
        "easy": Level("random", 0),
        "normal": Level("alpha-beta", 6),
        "hard": Level("alpha-beta", 10),
        "blog": Level("blog", 5),
        "blog-corrected": Level("blog-corrected", 5),
    }
    deepest = 14
    squares: ClassVar = [
        [1 << (connect_four.STRIDE * column + row) for column in range(connect_four.WIDTH)]
        for row in reversed(range(connect_four.HEIGHT))
    ]
    row_labels = " " * connect_four.HEIGHT
    column_labels = "0123456"
    colours: ClassVar = {"X": "#ff5f5f", "O": "#ffc53d", EMPTY: "#10247c"}
    how_to_move = "Type a column, from 0 to 6. A + marks where a coin would land."

    def write_move(self, position: connect_four.ConnectFour, move: int) -> str:
        return str((move.bit_length() - 1) // connect_four.STRIDE)

    def read_move(self, position: connect_four.ConnectFour, text: str) -> int:
        words = _tidy(text)
        if words == "pass":
            raise InputError("there is no passing in Connect Four")
        if words not in set(self.column_labels):
            raise InputError(f"{describe(text)} is not a column; they are numbered 0 to 6")
        if move := position.moves() & connect_four.COLUMNS[int(words)]:
            return move
        raise InputError(f"column {words} is full")

    def move_at(self, position: connect_four.ConnectFour, square: int) -> int:
        return position.moves() & next(each for each in connect_four.COLUMNS if each & square)

    def winning_squares(self, position: connect_four.ConnectFour) -> int:
        lines = (sum(1 << step * cell for cell in range(4)) for step in connect_four.STEPS)
        fours = (line << start for line in lines for start in range(position.theirs.bit_length()))
        return reduce(or_, (four for four in fours if four & position.theirs == four), 0)

    def ending(self, position: connect_four.ConnectFour) -> str:
        return "four in a row" if position.outcome() else "the board is full"


class YwfGame(BoardGame[ywf.Ywf]):
    name = "ywf"
    title = "YWF"
    sides = sides_in_colour = ("Bad", "Good")
    start = ywf.START
    # Guessed from the rules of thumb of Othello.
    weights: ClassVar = {
        "stones": Weight(1, 0.5),
        "late_stones": Weight(2, 1.5),
        "mobility": Weight(2, 1),
        "frontier": Weight(-1, 1),
        "corners": Weight(25, 12),
        "edges": Weight(3, 1.5),
        "x_squares": Weight(-10, 6),
        "c_squares": Weight(-4, 4),
        "token": Weight(3, 5),
    }
    levels: ClassVar = {
        "easy": Level("random", 0),
        "normal": Level("alpha-beta", 3),
        "hard": Level("alpha-beta", 5),
    }
    deepest = 7
    squares: ClassVar = [
        [ywf.square(row, column) for column in range(1, 10)] for row in range(1, 10)
    ]
    row_labels = column_labels = "123456789"
    colours: ClassVar = {"X": "#000000", "O": "#ffffff", GREY: "#a0a0a0", EMPTY: "#1f7a45"}
    how_to_move = (
        "Type a row and a column, such as 3 6: a + to Play there, or a grey stone in ( ) to Change."
    )

    _ACTION = re.compile(r"(play|change|p|c)?[ (]*(?:(\d)(\d)|(\d{1,3})[ ,;.-]+(\d{1,3}))[ )]*")

    def write_move(self, position: ywf.Ywf, move: int) -> str:
        if move == ywf.PASS:
            return "pass"
        row, column = divmod(move.bit_length() - 1, ywf.STRIDE)
        return f"{'change' if move & position.grey else 'play'} {row + 1} {column + 1}"

    def read_move(self, position: ywf.Ywf, text: str) -> int:
        words = _tidy(text)
        if words == "pass":
            if position.moves() != ywf.PASS:
                raise InputError("you may pass only when you can neither Play nor Change")
            return ywf.PASS
        if not (action := self._ACTION.fullmatch(words)):
            raise InputError(f"{describe(text)} is not a row and a column, such as 3 6")
        row, column = (int(number) for number in action.groups()[1:] if number)
        if not (1 <= row <= ywf.SIZE and 1 <= column <= ywf.SIZE):
            raise InputError("rows and columns are numbered 1 to 9")
        move = ywf.square(row, column)
        if objection := self._objection(position, move, (action[1] or "")[:1]):
            raise InputError(f"row {row}, column {column} {objection}")
        return move

    def _objection(self, position: ywf.Ywf, move: int, verb: str) -> str | None:
        if move & (position.mine | position.theirs):
            return "is taken; Play on an empty square, or Change a grey stone"
        if move & position.grey:
            if verb == "p":
                return "holds a grey stone, and a Play needs an empty square"
            if position.token < 0:
                return "is grey, and you may not Change while your opponent has the token"
        elif verb == "c":
            return "is empty, and only a grey stone can be Changed"
        elif not move & position.moves():
            return "brackets nothing: a line of other stones must lead from it to one of yours"
        return None

    def ending(self, position: ywf.Ywf) -> str:
        fewer, more = sorted((count(position.mine), count(position.theirs)))
        if more > fewer:
            return f"{more} stones to {fewer}"
        return f"{more} stones each, and {'fewer' if position.token else 'as many'} Changes"

    def token_place(self, position: ywf.Ywf, side: int) -> int:
        return 1 + (position.token if side else -position.token)

    def score_lines(self, position: ywf.Ywf, side: int) -> list[str]:
        cells = "".join(self.rows(position, side))
        bad, good, grey = (cells.count(stone) for stone in (*STONES, GREY))
        holder = self.sides[side if position.token > 0 else 1 - side]
        token = f"with {holder}, who alone" if position.token else "in the centre, so either side"
        return [f"Stones: Bad {bad}, Good {good}, grey {grey}", f"Token: {token} may Change"]

    def cell(self, position: ywf.Ywf, side: int, square: int) -> str:
        return GREY if square & position.grey else super().cell(position, side, square)


CONNECT_FOUR, YWF = ConnectFourGame(), YwfGame()
GAMES: Mapping[str, BoardGame[Any]] = {game.name: game for game in (CONNECT_FOUR, YWF)}


def find_game(name: str, key: KeyPath = ()) -> BoardGame[Any]:
    return GAMES[match_name(name, GAMES, "game", key)]


def _tidy(text: str) -> str:
    """Lower case, single spaces, and ASCII for the wide digits of a Japanese keyboard."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
