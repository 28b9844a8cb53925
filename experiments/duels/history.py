"""A game between two named players, with all its actions so far."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from experiments.core.files import short_hash
from experiments.core.formatting import count
from experiments.duels.engines.position import Position, legal_moves
from experiments.duels.games import BoardGame
from experiments.duels.players import Computer, load_computer, names_file
from tetrisai.errors import InputError, match_name
from tetrisai.inputs import printable

HUMAN = "human"
RESIGN, UNDO, REDO, REMATCH = "resign", "undo", "redo", "rematch"
FIRST_MOVERS = {"1": [0], "2": [1], "random": [0, 1]}  # the seats from which the starter is drawn
LONGEST_NAME = 40
USUAL_NAME = re.compile(r"(?:Player|Computer) (\d)")  # as `seated` gives it


class Seat(NamedTuple):
    name: str
    level: str  # HUMAN, a level, or the file that the computer was read from
    computer: Computer | None
    points: float = 0.0  # from the match's earlier games

    def __str__(self) -> str:
        return printable(f"{self.name} ({self.level})")

    def named(self, text: str) -> "Seat":
        return self._replace(name=read_name(text))


class Turn(NamedTuple):
    """An action, and the position that it was taken in."""

    position: Position
    action: str
    move: int  # 0 for a resignation


class Square(NamedTuple):
    cell: str
    action: str = ""  # what pointing at it means, if anything
    is_legal: bool = False
    is_last: bool = False
    is_winning: bool = False


class Duel:
    """Sides alternate strictly, so the length of the history says whose turn it is."""

    def __init__(self, game: BoardGame[Any], seats: Sequence[Seat], starter: int = 0) -> None:
        self.game = game
        self.seats = seats[starter], seats[1 - starter]  # the first mover's first
        self.position: Position = game.start
        self.turns: list[Turn] = []
        self.undone: list[list[str]] = []  # the actions of each undo that can be redone

    @property
    def mover(self) -> Seat:
        return self.seats[self.side]

    @property
    def has_human(self) -> bool:
        return any(seat.computer is None for seat in self.seats)

    @property
    def stamp(self) -> str:
        """It changes whenever the game does."""
        seats = [(seat.name, seat.level, seat.points) for seat in self.seats]
        return short_hash(self.game.name, seats, [turn.action for turn in self.turns])

    @property
    def resigned(self) -> bool:
        return bool(self.turns) and self.turns[-1].action == RESIGN

    @property
    def side(self) -> int:
        """The side that `position` is seen by: the one to move, or the one that has resigned."""
        return (len(self.turns) - self.resigned) % 2

    @property
    def over(self) -> bool:
        return self.resigned or not self.position.moves()

    @property
    def must_pass(self) -> bool:
        """In a game that is not over: whether the side to move has no choice but to pass."""
        return self.game.write_move(self.position, next(legal_moves(self.position))) == "pass"

    @property
    def passes(self) -> list[str]:
        """What the board does not show of the last action of each side."""
        recent = [*enumerate(self.turns)][-2:]
        passers = [self.seats[number % 2] for number, turn in recent if turn.action == "pass"]
        return [f"{seat.name} had no move, and passed." for seat in passers]

    @property
    def winner(self) -> int | None:
        """The side that won a finished game, or None for a draw."""
        outcome = -1 if self.resigned else self.position.outcome()
        return {1: self.side, -1: 1 - self.side}.get(outcome)

    def points(self, side: int) -> float:
        """A side's points in the match, with those of this game if it is over."""
        earned = {side: 1.0, None: 0.5}.get(self.winner, 0.0) if self.over else 0.0
        return self.seats[side].points + earned

    def act(self, action: str) -> None:
        """Take an action given in words. An `InputError` says why it is illegal."""
        if self.over:
            raise InputError("the game is over")
        if action == RESIGN:
            self._take(Turn(self.position, RESIGN, 0))
        else:
            self.make(self.game.read_move(self.position, action))

    def make(self, move: int) -> None:
        self._take(Turn(self.position, self.game.write_move(self.position, move), move))
        self.position = self.position.after(move)

    def _take(self, turn: Turn) -> None:
        self.turns.append(turn)
        self.undone = []

    def obey(self, words: str) -> str:
        """An action, `UNDO`, `REDO` or `REMATCH`. Returns what the board will not show of it."""
        if words == UNDO:
            return f"Took back {count(self._undo(), 'actions')}."
        if words == REDO:
            return f"Made {count(self._redo(), 'actions')} again."
        if words == REMATCH and self.over:
            first, second = (self.seats[side]._replace(points=self.points(side)) for side in (1, 0))
            self.seats, self.position = (first, second), self.game.start
            self.turns, self.undone = [], []
            return ""
        self.act(words)
        return self.passes[-1] if words == "pass" else ""

    def _undo(self) -> int:
        """Go back to the last turn at which a human had a choice. Returns the actions undone."""
        for number, turn in reversed(list(enumerate(self.turns))):
            if self.seats[number % 2].computer is None and turn.action != "pass":
                self.undone.append([later.action for later in self.turns[number:]])
                self.position, self.turns = turn.position, self.turns[:number]
                return len(self.undone[-1])
        raise InputError("there is no move of yours to undo")

    def _redo(self) -> int:
        if not self.undone:
            raise InputError("there is no undone move to make again")
        *earlier, actions = self.undone
        for action in actions:
            self.act(action)
        self.undone = earlier
        return len(actions)

    def squares(self) -> list[list[Square]]:
        game, position = self.game, self.position
        last = next((turn.move for turn in reversed(self.turns) if turn.move), 0)
        winning = game.winning_squares(position)

        def square(bit: int) -> Square:
            move = 0 if self.over else game.move_at(position, bit)
            action = game.write_move(position, move) if move else ""
            marks = bit == move, bit == last, bool(bit & winning)
            return Square(game.cell(position, self.side, bit), action, *marks)

        return [list(map(square, row)) for row in game.squares]


def seated(game: BoardGame[Any], number: int, who: str) -> Seat:
    """A human, a level or a player's file, under its usual name."""
    who = who.strip("'\"")  # a terminal quotes the path of a file that is dropped on it
    if not names_file(who) and (who := match_name(who, (HUMAN, *game.levels), "player")) == HUMAN:
        return Seat(f"Player {number}", who, None)
    return Seat(f"Computer {number}", who, load_computer(game, who))


def read_name(text: str) -> str:
    if not 1 <= len(name := text.strip()) <= LONGEST_NAME:
        raise InputError(f"a name has 1 to {LONGEST_NAME} characters")
    return name


def result(duel: Duel, sides: Sequence[str] = ()) -> str:
    names = [printable(seat.name) for seat in duel.seats]
    reason = f"{names[duel.side]} resigned" if duel.resigned else duel.game.ending(duel.position)
    if duel.winner is None:
        return f"The game is drawn: {reason}."
    return f"{names[duel.winner]} won as {(sides or duel.game.sides)[duel.winner]}: {reason}."
