"""A game between two named players, with all its actions so far."""

from dataclasses import dataclass, replace
from typing import Any

from experiments.duels.engines.position import Position, legal_moves
from experiments.duels.games import BoardGame
from experiments.duels.players import Computer
from tetrisai.errors import InputError
from tetrisai.inputs import printable

HUMAN = "human"
RESIGN = "resign"
LONGEST_NAME = 40


@dataclass(frozen=True)
class Seat:
    name: str
    level: str  # HUMAN, a level, or the file that the computer was read from
    computer: Computer | None
    points: float = 0.0  # from the match's earlier games


@dataclass(frozen=True)
class Turn:
    """An action, and the position that it was taken in."""

    position: Position
    action: str
    move: int  # 0 for a resignation


class Duel:
    """Sides alternate strictly, so the length of the history says whose turn it is."""

    def __init__(self, game: BoardGame[Any], seats: tuple[Seat, Seat]) -> None:
        self.game = game
        self.seats = seats  # the first mover's first
        self.position: Position = game.start
        self.turns: list[Turn] = []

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
            self.turns.append(Turn(self.position, RESIGN, 0))
        else:
            self.make(self.game.read_move(self.position, action))

    def make(self, move: int) -> None:
        self.turns.append(Turn(self.position, self.game.write_move(self.position, move), move))
        self.position = self.position.after(move)

    def undo(self) -> int:
        """Go back to the last turn at which a human had a choice. Returns the actions undone."""
        for number, turn in reversed(list(enumerate(self.turns))):
            if self.seats[number % 2].computer is None and turn.action != "pass":
                undone = len(self.turns) - number
                self.position, self.turns = turn.position, self.turns[:number]
                return undone
        raise InputError("there is no move of yours to undo")

    def rematch(self) -> "Duel":
        first, second = (replace(self.seats[side], points=self.points(side)) for side in (1, 0))
        return Duel(self.game, (first, second))


def usual_name(number: int, computer: Computer | None) -> str:
    return f"{'Computer' if computer else 'Player'} {number}"


def read_name(text: str) -> str:
    if not 1 <= len(name := text.strip()) <= LONGEST_NAME:
        raise InputError(f"a name has 1 to {LONGEST_NAME} characters")
    return name


def result(duel: Duel) -> str:
    names = [printable(seat.name) for seat in duel.seats]
    reason = f"{names[duel.side]} resigned" if duel.resigned else duel.game.ending(duel.position)
    if duel.winner is None:
        return f"The game is drawn: {reason}."
    return f"{names[duel.winner]} won as {duel.game.sides[duel.winner]}: {reason}."
