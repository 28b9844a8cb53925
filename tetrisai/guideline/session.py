"""Games: the pieces that are dealt, the garbage that comes in, and the turns of a duel.

Pieces, holes and attacks each have a stream of random numbers, so that players with one seed get
the same of each. Only `Random.random` is used, whose numbers every Python keeps the same.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import cycle, islice
from random import Random
from typing import Protocol

from tetrisai.board import Board
from tetrisai.errors import InputError
from tetrisai.guideline.picture import cells_of, stacked
from tetrisai.guideline.rules import PIECES, PREVIEWS, WIDTH
from tetrisai.guideline.state import Move, State
from tetrisai.inputs import as_count, as_integer, as_number

# Garbage is as in Cold Clear's battles: the most rows that enter at once, and the chance that a
# row draws a new hole.
_CAP, _MESSINESS = 10, 0.3
ROWS_IN_A_VOLLEY = 4  # what a `garbage_rate` sends at a time

# Digging is as in blockfish. The garbage on the board is topped up to so many rows after each move.
DIG_ROWS = 100
_DIG_DEPTH, _DIG_DEPTH_AFTER_CLEAR = 9, 4

_TRAIL = 128  # moves


class Bot(Protocol):
    def choose(self, state: State) -> Move | None:
        """A legal move, or None if it has lost."""


@dataclass(frozen=True)
class Game:
    """A game so far. `attack` includes what cancelled garbage, and `over` means that it is lost."""

    pieces: int
    lines: int
    attack: int
    points: int
    over: bool
    state: State = field(repr=False)


class Session:
    """One player's game in progress, from `Player.start`."""

    def __init__(
        self, bot: Bot, seed: int = 0, board: Board | None = None, garbage_rate: float = 0.0
    ) -> None:
        seed, self._rate = as_integer(seed, ("seed",)), as_number(garbage_rate, ("garbage_rate",))
        if not 0 <= self._rate <= ROWS_IN_A_VOLLEY:
            limits = f"from 0 to {ROWS_IN_A_VOLLEY} rows a piece"
            raise InputError(f"a garbage rate is {limits}, not {self._rate:g}", ("garbage_rate",))
        self._bot = bot
        self._bags, self._holes, self._volleys = (
            Random(f"{stream} {seed}") for stream in ("bags", "holes", "volleys")
        )
        self._bag: list[str] = []
        self.pieces = self.lines = self.attack = self.points = 0
        self.over = False
        self.waiting = 0  # rows of garbage, which enter after the next move unless it cancels them
        self.sent = 0  # by the last move, after cancelling
        self.last_move: Move | None = None
        self.last_garbage: list[int] = []  # the holes of the rows that entered after it
        board = Board() if board is None else board
        self.state = self._dealt(State(board, ""))
        self._drawn = stacked(board.letters)
        self._undrawn: deque[tuple[State, Move, list[int]]] = deque(maxlen=_TRAIL)

    @property
    def game(self) -> Game:
        return Game(self.pieces, self.lines, self.attack, self.points, self.over, self.state)

    @property
    def board(self) -> Board:
        """The state's, with the letters of its latest pieces. Only those who look pay for them."""
        if len(self._undrawn) == _TRAIL:
            self._drawn = self._undrawn[0][0].board
        while self._undrawn:
            _, move, holes = self._undrawn.popleft()
            self._drawn = stacked(self._drawn.after(cells_of(move), move.piece).letters, holes)
        return self._drawn

    @property
    def finished(self) -> bool:
        return self.over

    def advance(self, pieces: int | None = 1) -> None:
        """Play up to that many more pieces, or with None to the end of the game."""
        end = None if pieces is None else self.pieces + as_count(pieces, "pieces", 0)
        while not self.finished and self.pieces != end:
            self.step()

    def step(self) -> None:
        """Play one piece, or find that the game is lost."""
        move = None if self.state.topped_out else self._bot.choose(self.state)
        if move is None:
            self.over, self.sent = True, 0
            return
        attack = move.attack
        self.pieces += 1
        self.lines += move.lines
        self.attack += attack
        self.points += move.points
        self.sent, self.waiting = max(attack - self.waiting, 0), max(self.waiting - attack, 0)
        self.last_move, self.last_garbage = move, self._garbage_after(move)
        self._undrawn.append((self.state, move, self.last_garbage))
        self.state = self._dealt(move.state)
        if self.last_garbage:
            self.state = self.state.with_garbage(self.last_garbage)
            self.over = self.state.topped_out
        if self._volleys.random() * ROWS_IN_A_VOLLEY < self._rate:
            self.waiting += ROWS_IN_A_VOLLEY

    def _garbage_after(self, move: Move) -> list[int]:
        if not self.waiting:
            return []
        rows, holes, hole = min(self.waiting, _CAP), [], _below(WIDTH, self._holes)
        self.waiting -= rows
        for _ in range(rows):
            if self._holes.random() < _MESSINESS:
                hole = _below(WIDTH, self._holes)
            holes.append(hole)
        return holes

    def _dealt(self, state: State) -> State:
        more = ""
        for _ in range(1 + PREVIEWS - len(state.queue)):
            self._bag = self._bag or list(PIECES)
            more += self._bag.pop(_below(len(self._bag), self._bags))
        return state.with_queue(more)


class Dig(Session):
    """A race to clear 100 rows of garbage, no two neighbours of which share their hole."""

    def __init__(self, bot: Bot, seed: int = 0) -> None:
        super().__init__(bot, seed)
        self.left = DIG_ROWS  # to clear
        self._on_board = 0
        self._hole = _below(WIDTH, self._holes)
        self.state = self.state.with_garbage(self._top_up(_DIG_DEPTH))
        self._drawn = self.state.board

    @property
    def finished(self) -> bool:
        return self.over or not self.left

    def _garbage_after(self, move: Move) -> list[int]:
        dug = sum(y < self._on_board for y in move.cleared)
        self.left -= dug
        self._on_board -= dug
        return self._top_up(_DIG_DEPTH_AFTER_CLEAR if move.lines else _DIG_DEPTH)

    def _top_up(self, depth: int) -> list[int]:
        holes = []
        while self._on_board < min(depth, self.left):
            self._hole = (self._hole + 1 + _below(WIDTH - 1, self._holes)) % WIDTH
            self._on_board += 1
            holes.append(self._hole)
        return holes


def turns(*sides: Session) -> Iterator[None]:
    """Plays a game, and yields before each turn and at the end. There is no clock.

    Two sides take turns, and each gets what the other sends.
    """
    for mover, other in cycle(zip(sides, sides[::-1], strict=True)):
        yield
        if mover.finished or other.finished:
            return
        mover.step()
        other.waiting += mover.sent if other is not mover else 0


def duel(first: Session, second: Session, max_pieces: int) -> int:
    """1 if the first player wins, -1 if the second does, and 0 if both place `max_pieces`."""
    for _ in islice(turns(first, second), 1 + 2 * max_pieces):
        pass
    return second.over - first.over


def _below(count: int, chance: Random) -> int:
    return int(chance.random() * count)
