"""A position of the guideline game as a value, and the moves that lead on from it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import and_
from typing import Any

from tetrisai.board import Board, as_board
from tetrisai.errors import InputError, under
from tetrisai.guideline import rules
from tetrisai.guideline.rules import HEIGHT, PIECES, WIDTH, Cells, Placement, bag_after
from tetrisai.inputs import as_boolean, as_count, as_integer, describe
from tetrisai.pieces import piece_letters

LONGEST_COMBO = 10**6
_DEEPEST_UNBROKEN_PERFT = 5  # it takes under a second, and then Ctrl-C is heard
_DEEPEST_PERFT = 100


@dataclass(frozen=True, init=False, repr=False)
class State:
    """A board, the pieces to come, and what the last moves have left. It never changes.

    >>> board = Board.from_text(["----------", "XX--------", "X---XXXXXX", "XX-XXXXXXX"])
    >>> best = max(State(board, "T").moves(), key=lambda move: move.attack)
    >>> best.cells, best.spin, best.lines, best.attack
    (((1, 1), (2, 0), (2, 1), (3, 1)), 'full', 2, 4)

    Args:
        board: Any `Board` that is 10 wide. It lies on the floor of the game's 40 rows.
        queue: The letters of the current piece and of those after it.
        held: The letter of the piece in hold.
        combo: How many moves in a row have just cleared rows.
        back_to_back: Whether the last clear was of four rows or had a spin.
        bag: What the present bag had left before the queue was drawn; by default a whole bag.
            It tells a player how soon a T will come.
    """

    columns: tuple[int, ...]  # bit y of each is the cell y rows above the floor
    queue: str
    held: str | None
    combo: int
    back_to_back: bool
    bag: str

    def __init__(
        self,
        board: Board,
        queue: str | Sequence[str],
        held: str | None = None,
        combo: int = 0,
        back_to_back: bool = False,
        bag: str | Sequence[str] = PIECES,
    ) -> None:
        held_letters, left = _letters(held or "", "held"), _letters(bag, "bag")
        if len(held_letters) > 1:
            raise InputError(f"hold takes one piece, not {describe(held)}", ("held",))
        if len(set(left)) < len(left):
            raise InputError(f"a bag has each piece once, unlike {describe(left)}", ("bag",))
        vars(self).update(
            columns=_columns(board),
            queue=_letters(queue, "queue"),
            held=held_letters or None,
            combo=as_count(combo, "combo", 0, LONGEST_COMBO),
            back_to_back=as_boolean(back_to_back, ("back_to_back",)),
            bag="".join(sorted(left, key=PIECES.index)) or PIECES,
        )

    @property
    def board(self) -> Board:
        """All 40 rows. As on any `Board`, its first row is the top one."""
        return Board.from_columns(self.columns, HEIGHT)

    @property
    def topped_out(self) -> bool:
        """Whether garbage has pushed a cell out of the board, which loses."""
        return max(self.columns) >> HEIGHT != 0

    @property
    def full_rows(self) -> int:
        """A bit for each. Only another program's position has any."""
        return reduce(and_, self.columns)

    def without_full_rows(self) -> "State":
        return self._with(columns=self.board.after(()).columns) if self.full_rows else self

    def moves(self, hold: bool = True) -> list["Move"]:
        """Every legal move. If the queue has a piece and there is none, the game is lost.

        With `hold`, the moves that use it are listed too. There are none if the held piece is like
        the current one, since holding would change nothing, or if the queue is too short.
        """
        if not self.queue or self.topped_out or not self._can_spawn(self.queue[0]):
            return []
        from tetrisai.guideline.engine import placements

        moves = [self.move(placement) for placement in placements(self.columns, self.queue[0])]
        if hold and self.held != self.queue[0] and (other := self.held or self.queue[1:2]):
            moves += [self.move(placement, True) for placement in placements(self.columns, other)]
        return moves

    def move(self, placement: Placement, holds: bool = False) -> "Move":
        """The move that makes a placement, which is trusted to be legal."""
        piece, cells, spin = placement
        columns = list(self.columns)
        for x, y in cells:
            columns[x] |= 1 << y
        full = reduce(and_, columns)
        cleared = tuple(y for y in range(full.bit_length()) if (full >> y) & 1)
        for y in reversed(cleared):
            below = (1 << y) - 1
            columns = [(column & below) | ((column >> 1) & ~below) for column in columns]

        lines = len(cleared)
        hard = lines == 4 or (lines > 0 and spin != "none")
        combo = self.combo + 1 if lines else 0
        drawn = 2 if holds and not self.held else 1
        state = self._with(
            columns=tuple(columns),
            queue=self.queue[drawn:],
            held=self.queue[0] if holds else self.held,
            combo=combo,
            back_to_back=hard if lines else self.back_to_back,
            bag=bag_after(self.bag, self.queue[:drawn]),
        )
        return Move(piece, cells, spin, holds, cleared, hard and self.back_to_back, state)

    def with_garbage(self, holes: Iterable[int]) -> "State":
        """The state after garbage has entered: the column of each row's hole, highest row first."""
        if isinstance(holes, str) or not isinstance(holes, Iterable):
            raise InputError(f"garbage is a list of its rows' holes, not {describe(holes)}")
        columns = self.columns
        for given in holes:
            if not 0 <= (hole := as_integer(given)) < WIDTH:
                raise InputError(f"a hole is in a column from 0 to {WIDTH - 1}, not {hole}")
            if not max(columns) >> HEIGHT:  # else the game is lost already
                columns = tuple((column << 1) | (x != hole) for x, column in enumerate(columns))
        return self._with(columns=columns)

    def with_queue(self, more: str | Sequence[str]) -> "State":
        """The state with more pieces at the end of its queue."""
        known = isinstance(more, str) and not more.strip(PIECES)  # as at each move of a game
        return self._with(queue=self.queue + (str(more) if known else _letters(more, "queue")))

    def seen(self, previews: int) -> "State":
        """The state as a player knows it who sees so many pieces after the current one."""
        return self._with(queue=self.queue[: 1 + previews])

    def __repr__(self) -> str:
        return (
            f"<State queue={self.queue!r} held={self.held!r} combo={self.combo} "
            f"back_to_back={self.back_to_back} height={max(self.columns).bit_length()}>"
        )

    def _can_spawn(self, piece: str) -> bool:
        cells = rules.cells_at(piece, 0, *rules.SPAWN)
        return any(all(not (self.columns[x] >> (y + up)) & 1 for x, y in cells) for up in (0, 1))

    def _with(self, **changes: Any) -> "State":
        state = object.__new__(State)
        vars(state).update(vars(self), **changes)
        return state


@dataclass(frozen=True, slots=True)
class Move:
    """A placement and what comes of it. Its `cells` are (x, y), before any row is cleared."""

    piece: str
    cells: Cells
    spin: str  # "none", "mini" or "full"
    holds: bool
    cleared: tuple[int, ...]  # the y of each row that it fills
    back_to_back_clear: bool
    state: State = field(repr=False)  # after the move

    @property
    def placement(self) -> Placement:
        return Placement(self.piece, self.cells, self.spin)

    @property
    def lines(self) -> int:
        return len(self.cleared)

    @property
    def perfect_clear(self) -> bool:
        return not any(self.state.columns)

    @property
    def attack(self) -> int:
        """The rows of garbage that it cancels or sends."""
        if self.perfect_clear:
            return rules.PERFECT_CLEAR_ATTACK
        combo = rules.COMBO_ATTACK[min(self.state.combo, len(rules.COMBO_ATTACK) - 1)]
        back_to_back = self.back_to_back_clear * rules.BACK_TO_BACK_ATTACK
        return rules.ATTACK[self.spin][self.lines] + back_to_back + combo

    @property
    def points(self) -> int:
        """At level 1, with nothing for drops."""
        total = rules.POINTS[self.spin][self.lines]
        if self.back_to_back_clear:
            total += total // 2
        if self.perfect_clear and self.back_to_back_clear and self.lines == 4:
            total += rules.BACK_TO_BACK_PERFECT_FOUR_POINTS
        elif self.perfect_clear:
            total += rules.PERFECT_CLEAR_POINTS[self.lines]
        return total + rules.COMBO_POINTS * max(self.state.combo - 1, 0)


def perft(board: Board, queue: str | Sequence[str]) -> int:
    """The number of ways to place all of `queue` in order, without hold: a check of the moves.

    >>> perft(Board(), "IOL")
    5266
    """
    state = State(board, queue)
    if len(state.queue) > _DEEPEST_PERFT:
        raise InputError(f"perft takes at most {_DEEPEST_PERFT} pieces", ("queue",))
    return _paths(state)


def _paths(state: State) -> int:
    from tetrisai.guideline.engine import count_paths

    if len(state.queue) > _DEEPEST_UNBROKEN_PERFT:
        return sum(_paths(move.state) for move in state.moves(hold=False))
    return count_paths(state.columns, state.queue) if state.queue else 1


def _letters(given: object, key: str) -> str:
    with under(key):
        return piece_letters(given)


def _columns(board: object) -> tuple[int, ...]:
    columns = as_board(board).columns
    if len(columns) != WIDTH:
        raise InputError(f"the guideline game is {WIDTH} wide, and this board is {len(columns)}")
    if max(columns) >> HEIGHT:
        raise InputError(f"the guideline game is {HEIGHT} high, and this stack is higher")
    return columns
